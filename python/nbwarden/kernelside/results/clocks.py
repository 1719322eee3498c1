"""Sees a cell read the clock, or the system's source of randomness."""

from __future__ import annotations

import datetime
import importlib
import os
import random
import re
import sys
import time
import types
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from typing import Any

from ..guard.libraries.extension_types import replace_methods
from ..runtime.authorship import is_users, package_of, stack_from
from ..runtime.patching import override

_COUNTERS = ("time", "monotonic", "perf_counter", "process_time", "thread_time", "clock_gettime")
_FORMATTERS = ("localtime", "gmtime", "ctime", "asctime", "strftime")
_NAMES = (*_COUNTERS, *(f"{it}_ns" for it in _COUNTERS), *_FORMATTERS)
_SOURCES = {id(it): it for it in (os.urandom, *(vars(time).get(name) for name in _NAMES)) if it}
_METHODS = {datetime.datetime: ("now", "utcnow"), datetime.date: ("today",)}
# They hand what they read to their caller. Python's other modules only keep time-outs with it.
_GO_BETWEENS = {"os", "random", "secrets", "uuid", "timeit", "email"}
# Compiled code reads the clock for these.
_TEXTS = re.compile(r"^(now|today)$|'now'|\b(now\(\)|current_(date|time|timestamp)\b)", re.I)
_WORDS = {*_NAMES, "now", "utcnow", "today", "urandom", "uuid1", "uuid4"} - {"strftime"}


def is_clock(function: Any) -> bool:
    """Of a builtin, which may have been given another name before the cell."""
    owner = function.__self__
    is_date = isinstance(owner, type) and issubclass(owner, datetime.date)
    return id(function) in _SOURCES or (is_date and function.__name__ in _WORDS)


def is_named_in(texts: Iterable[str], words: Iterable[str]) -> bool:
    """For where no read can be seen."""
    return any(map(_TEXTS.search, texts)) or not _WORDS.isdisjoint(words)


class _Noting:
    """Takes a look-up for a call. Handing out the function itself keeps it fit for pickling."""

    def __init__(self, clocks: Clocks, look_up: Callable[[Any, Any], Any]) -> None:
        self._clocks = clocks
        self._look_up = look_up

    def __get__(self, owner: Any, kind: Any = None) -> Any:
        self._clocks.note(sys._getframe().f_back)
        return self._look_up(owner, kind)


class _NotingGlobal(_Noting):
    def __init__(self, clocks: Clocks, name: str) -> None:
        super().__init__(clocks, lambda module, _: self if module is None else vars(module)[name])
        self._name = name

    def __set__(self, module: Any, value: Any) -> None:
        vars(module)[self._name] = value

    def __delete__(self, module: Any) -> None:
        del vars(module)[self._name]


class _StandIn:
    """For a library that has said `from time import time`."""

    def __init__(self, clocks: Clocks, original: Any) -> None:
        self.original = original
        self._clocks = clocks

    def __call__(self, *args: Any) -> Any:
        self._clocks.note(sys._getframe().f_back)
        return self.original(*args)

    def __getattr__(self, name: str) -> Any:
        return getattr(self.original, name)

    def __reduce__(self) -> Any:
        return next, (iter([self.original]),)


def without_stand_in(value: Any) -> Any:
    return value.original if type(value) is _StandIn else value


class _WatchedModule(types.ModuleType):
    def __getattr__(self, name: str) -> Any:
        """Without this, Python 3.14 reads a global past the class once a line has run often."""
        return super().__getattribute__(name)

    def __reduce__(self) -> Any:
        return importlib.import_module, (self.__name__,)


class Clocks:
    """Of one execution. A read counts if it is by the user's code, or by one of `libraries`."""

    def __init__(self, libraries: Callable[[], list[str]]) -> None:
        self.was_read = False
        self._libraries = libraries
        self._readers: set[str] = set()
        self._replaced = ExitStack()

    def watch(self, undo: ExitStack) -> None:
        undo.enter_context(self._replaced)
        for module, names in ((time, _NAMES), (os, ("urandom",))):
            members = {it: _NotingGlobal(self, it) for it in names if it in vars(module)}
            undo.callback(setattr, module, "__class__", type(module))
            module.__class__ = type("module", (_WatchedModule, type(module)), members)
        for kind, names in _METHODS.items():
            undo.callback(replace_methods, kind, names, dict(vars(kind)).get)
            replace_methods(kind, names, lambda _, method: _Noting(self, method.__get__))
        self._replace_aliases(random)
        self.watch_libraries()

    def watch_libraries(self) -> None:
        """Also after an import, which may have brought more."""
        for name in set(self._libraries()) - self._readers:
            self._readers.add(name)
            self._replace_aliases(sys.modules[name])

    def note(self, frame: types.FrameType | None) -> None:
        if self.was_read:
            return
        caller = next((it for it in stack_from(frame) if package_of(it) not in _GO_BETWEENS), None)
        if caller and (caller.f_globals.get("__name__") in self._readers or is_users(caller)):
            # NumPy fills a RandomState from the system before it applies the seed.
            is_drawn = frame is not None and frame.f_code.co_name == "getrandbits"
            self.was_read |= not (is_drawn and "RandomState" in caller.f_code.co_names)

    def _replace_aliases(self, module: types.ModuleType) -> None:
        for name, value in list(vars(module).items()):
            if id(without_stand_in(value)) in _SOURCES:
                override(self._replaced, module, name, _StandIn(self, without_stand_in(value)))
