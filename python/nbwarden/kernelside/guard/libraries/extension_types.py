"""Puts checks on classes that are written in C, whose attributes cannot be set."""

from __future__ import annotations

import gc
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function, replace
from ..hooks.wrap import checked


def replace_methods(kind: type, names: Iterable[str], make: Callable[[str, Any], Any]) -> None:
    """Covers older instances and those that compiled code makes, which a subclass would not."""
    import ctypes

    (members,) = gc.get_referents(kind.__dict__)
    for name in members.keys() & names:
        members[name] = make(name, members[name])
    ctypes.pythonapi.PyType_Modified(ctypes.py_object(kind))


def before_methods(kind: type, checks: dict[str, Function]) -> None:
    replace_methods(kind, checks, lambda name, method: checked(method, checks[name]))


def before_creation(module: ModuleType, name: str, method: str, check: Function) -> None:
    """C calls `__new__` and `__init__` directly, so a subclass takes the class's name."""

    def make(original: type) -> type:
        class StandIn(type):
            def __instancecheck__(cls, instance: Any) -> bool:
                return type.__instancecheck__(original if cls is stand_in else cls, instance)

        about = {"__module__": module.__name__, "__doc__": original.__doc__}
        members = {method: checked(getattr(original, method), check), **about}
        stand_in = StandIn(name, (original,), members)
        return stand_in

    replace(module, name, make, package_too=False)
