"""Keeps the guard on the exit hooks and finalizers that guarded code leaves behind."""

from __future__ import annotations

import atexit
import sys
import weakref
from collections.abc import Iterator
from types import CodeType
from typing import Any

from ...runtime.authorship import is_standard, is_users_file
from ...runtime.wrapping import Function
from ..rules import scope
from ..rules.judge import bequest
from .events import on_event
from .threads import Carried
from .wrap import around


def install() -> None:
    around(atexit, "register", _register)
    around(weakref.finalize, "__init__", _finalize)
    on_event("exec", _note_finalizers)


def _register(register: Function, hook: Function, /, *args: Any, **kwargs: Any) -> Any:
    # The standard library's hooks serve all code, and not only the cell that first imported it.
    is_shared = is_standard(sys._getframe(2).f_code.co_filename)
    if is_shared or scope.origin() is None or not callable(hook):
        return register(hook, *args, **kwargs)
    register(Carried(hook), *args, **kwargs)
    return hook


def _finalize(
    initialise: Function, finalizer: Any, owner: Any, hook: Function, /, *args: Any, **kwargs: Any
) -> None:
    hook = hook if scope.origin() is None else Carried(hook)
    initialise(finalizer, owner, hook, *args, **kwargs)


def _note_finalizers(event: str, args: tuple[Any, ...]) -> None:
    code = args[0]
    if isinstance(code, CodeType) and is_users_file(code.co_filename):
        for finalizer in _finalizers_in(code):
            if (inherited := bequest()).watch is not None:
                scope.finalizers[id(finalizer)] = (finalizer, inherited)


def _finalizers_in(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from [constant] if constant.co_name == "__del__" else _finalizers_in(constant)
