"""Guards a subinterpreter, which shares no audit hook, with a copy of the guard inside it."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function
from ..rules import scope
from .copies import ARM, GUARD, names_to_arm
from .wrap import around

_DISARM = f"(guard := __import__('sys').modules[{GUARD!r}]).disarm() + guard.late_blocks()"


def patch(module: ModuleType) -> None:
    call = module.Interpreter._call
    # The guard is sent once to each interpreter, by its id, which is never used again.
    loaded: set[int] = set()

    def run(original: Function, interpreter: Any, /, *args: Any, **kwargs: Any) -> Any:
        watch = scope.guarded()
        if watch is None:
            return original(interpreter, *args, **kwargs)
        names = names_to_arm(watch)
        if interpreter.id in loaded:
            names["sources"] = None
        call(interpreter, exec, (ARM, names), {})
        loaded.add(interpreter.id)
        try:
            return original(interpreter, *args, **kwargs)
        finally:
            for block in call(interpreter, eval, (_DISARM, {}), {}):
                block.pop("request", None)
                scope.blamed(watch).record(block)

    around(module.Interpreter, "exec", run)
    around(module.Interpreter, "_call", run)
