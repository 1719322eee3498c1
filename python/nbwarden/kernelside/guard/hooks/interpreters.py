"""Guards a subinterpreter, which shares no audit hook, with a copy of the guard inside it."""

from __future__ import annotations

import sys
from types import ModuleType
from typing import Any

from ..rules import scope
from .wrap import Function, around

_GUARD = __name__.removesuffix(".hooks.interpreters")
_TOP = __name__.partition(".")[0]

_ARM = """
import importlib, sys
if top not in sys.modules:
    if sources:
        boot = {"__name__": "boot"}
        exec(sources["boot"], boot)
        sys.meta_path.append(boot["TextImporter"](top, sources))
    else:
        sys.path += [entry for entry in path if entry not in sys.path]
importlib.import_module(guard).arm(order, vars(sys.modules["__main__"]), start_dir)
"""
_DISARM = f"(guard := __import__('sys').modules[{_GUARD!r}]).disarm() + guard.late_blocks()"


def patch(module: ModuleType) -> None:
    call = module.Interpreter._call
    # The guard is sent once to each interpreter, by its id, which is never used again.
    loaded: set[int] = set()

    def run(original: Function, interpreter: Any, /, *args: Any, **kwargs: Any) -> Any:
        watch = scope.guarded()
        if watch is None:
            return original(interpreter, *args, **kwargs)
        rights = [right for permit in watch.judge.permits() for right in permit.rights]
        sources = getattr(sys.modules[_TOP].__loader__, "sources", None)
        names = {
            "top": _TOP,
            "guard": _GUARD,
            "sources": None if interpreter.id in loaded else sources,
            "path": sys.path,
            "order": {**watch.order, "grant": rights, "functions": {}},
            "start_dir": watch.start_dir,
        }
        call(interpreter, exec, (_ARM, names), {})
        loaded.add(interpreter.id)
        try:
            return original(interpreter, *args, **kwargs)
        finally:
            for block in call(interpreter, eval, (_DISARM, {}), {}):
                block.pop("request", None)
                scope.blamed(watch).record(block)

    around(module.Interpreter, "exec", run)
    around(module.Interpreter, "_call", run)
