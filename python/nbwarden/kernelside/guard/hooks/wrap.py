"""Puts checks in front of library functions, whether the library is imported already or later."""

from __future__ import annotations

import functools
import importlib
import sys
from types import ModuleType
from typing import Any

from ...runtime.authorship import is_users_file
from ...runtime.wrapping import AfterImport, Function, replace
from ..rules import scope
from ..rules.block import refuse
from ..rules.judge import judge_of


def around(owner: Any, name: str, handler: Function) -> None:
    """Route every call through `handler(original, *args, **kwargs)`."""

    def make(original: Function) -> Function:
        @functools.wraps(original)
        def stand_in(*args: Any, **kwargs: Any) -> Any:
            return handler(original, *args, **kwargs)

        return stand_in

    replace(owner, name, make)


def checked(original: Function, check: Function) -> Function:
    """`original`, with `check(judge, args, kwargs)` before each call from guarded code."""

    @functools.wraps(original)
    def stand_in(*args: Any, **kwargs: Any) -> Any:
        watch = scope.guarded()
        if watch is not None:
            check(judge_of(watch), args, kwargs)
        return original(*args, **kwargs)

    return stand_in


def before(owner: Any, names: str, check: Function) -> None:
    for name in names.split():
        replace(owner, name, lambda original: checked(original, check))


class Finder:
    """Wraps each library as it is imported. One that cannot be wrapped stops guarded code."""

    def __init__(self, wrappers: dict[str, str], user_ns: dict[str, Any]) -> None:
        """`wrappers` maps a library's module to the module of ours whose `patch` covers it."""
        self._wrappers = wrappers
        self._seen: set[str] = set()
        self._failures: dict[str, str] = {}
        AfterImport(wrappers, self._on_import, user_ns)

    def check_imported(self) -> None:
        """Wraps what came before the guard, or past it. Raises if a library stays unwrapped."""
        for name in self._wrappers:
            if name not in self._seen and sys.modules.get(name) is not None:
                self._patch(name, sys.modules[name])
        for name, failure in self._failures.items():
            if name in sys.modules:
                raise RuntimeError(failure)

    def _patch(self, name: str, module: ModuleType) -> None:
        self._seen.add(name)
        self._failures.pop(name, None)
        try:
            importlib.import_module(self._wrappers[name]).patch(module)
        except Exception as error:
            # A module of the user's may share a library's name, and must still import.
            if not is_users_file(getattr(module, "__file__", None) or ""):
                self._failures[name] = (
                    f"safe mode cannot guard this version of {name} "
                    f"({type(error).__name__}: {error}). Update nbwarden, or turn safe mode off"
                )

    def _on_import(self, name: str, module: ModuleType) -> None:
        self._patch(name, module)
        if name in self._failures and (watch := scope.guarded()) is not None:
            refuse(watch, "write", name, self._failures[name])
