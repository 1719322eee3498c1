"""Spares a confined kernel that works with many temporary files the supervisor's look at each.

That look costs as much as the call. The guard has judged the call already, so makes it in a way
that the seccomp filter lets pass. Landlock still holds.
"""

from __future__ import annotations

import builtins
import functools
import io
import os
import sys
import tempfile
from contextvars import ContextVar
from typing import Any

from ...runtime import confinement
from ...runtime.confinement import UNSUPERVISED
from ...runtime.wrapping import Function
from ..rules import temporary

# Until then Python's own functions stay in place, and most notebooks never get this far.
CALLS_BEFORE = 50

#: Whether the audit event that is being raised belongs to such a call.
is_under_way = ContextVar("nbwarden_unsupervised", default=False)

_calls = 0
_system: Any = sys.modules[os.name]
_PASS = {"dir_fd": UNSUPERVISED}


def count_call() -> None:
    global _calls
    _calls += 1
    if _calls == CALLS_BEFORE and confinement.is_confined():
        _install()


def _install() -> None:
    stand_in = _StandIn(io.open, _open_file)
    stand_in.__module__ = "io"
    vars(io)["open"] = stand_in
    # A cell's `open` is IPython's, which calls this one.
    shell = sys.modules.get("IPython.core.interactiveshell")
    for owner, name in ((builtins, "open"), (shell, "io_open")):
        if getattr(owner, name, None) is stand_in.original:
            setattr(owner, name, stand_in)
    for name, handler in (("open", _open), ("unlink", _remove), ("remove", _remove)):
        vars(os)[name] = stand_in = _StandIn(getattr(os, name), handler)
        stand_in.__module__ = "os"
        os.supports_dir_fd.add(stand_in)
    # What removes a `NamedTemporaryFile` has taken `os.unlink` as an argument's default.
    for method in vars(vars(tempfile)["_TemporaryFileCloser"]).values():
        if defaults := getattr(method, "__defaults__", None):
            method.__defaults__ = tuple(os.unlink if d is _system.unlink else d for d in defaults)


class _StandIn(functools.partial[Any]):
    """Like a built-in, and unlike a function, it does not become a method in a class."""

    def __new__(cls, original: Function, handler: Function) -> _StandIn:
        return super().__new__(cls, handler, original)

    def __init__(self, original: Function, _: Function) -> None:
        functools.update_wrapper(self, original)
        self.original = original

    def __get__(self, *_: object) -> _StandIn:
        return self

    def __reduce__(self) -> Any:
        return self.original.__name__


def _open_file(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    mode = args[1] if len(args) > 1 else kwargs.get("mode", "r")
    if mode not in ("r", "rb") and 0 < len(args) < 8 and "opener" not in kwargs:
        place = temporary.place_of(args[0], None)
        if place and (file := _attempt(original, args, {**kwargs, "opener": _opener})):
            _announce(place)
            return file[0]
    return original(*args, **kwargs)


def _opener(path: Any, flags: int, mode: int = 0o666) -> Any:
    """A link may lead anywhere, so it fails this, and the guard has its look after all."""
    return _system.open(path, flags | os.O_NOFOLLOW, mode, dir_fd=UNSUPERVISED)


def _open(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    if len(args) > 1 and not kwargs and not args[1] & os.O_PATH:
        place = temporary.place_of(args[0], None)
        if place and (descriptor := _attempt(_opener, (*args, 0o777)[:3], kwargs)):
            _announce(place)
            return descriptor[0]
    return original(*args, **kwargs)


def _remove(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    folder = kwargs.get("dir_fd")
    if len(args) == 1 and len(kwargs) == (folder is not None):
        place = temporary.place_of(args[0], folder)
        if place and _attempt(original, args if folder is None else (place,), _PASS):
            return None
    return original(*args, **kwargs)


def _announce(place: str) -> None:
    """The supervisor has seen every temporary folder made, but not a file that lies in none."""
    if temporary.is_outermost(place):
        confinement.announce_temporary(place)


def _attempt(call: Function, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[Any] | None:
    """None if it fails. The caller's own call then finds out why, or gets the relay's help."""
    token = is_under_way.set(True)
    try:
        return (call(*args, **kwargs),)
    except OSError as error:
        # One without a file is from a signal's handler.
        if error.filename is None:
            raise
        return None
    finally:
        is_under_way.reset(token)
