"""Puts checks in front of library functions, whether the library is imported already or later."""

from __future__ import annotations

import functools
import importlib
import sys
from collections.abc import Callable, Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from ..rules import scope
from ..rules.block import refuse
from ..rules.stack import is_users_file

Function = Callable[..., Any]


_user_ns: dict[str, Any] = {}


def argument(args: Sequence[Any], kwargs: dict[str, Any], position: int, *names: str) -> Any:
    if position < len(args):
        return args[position]
    return next((kwargs[name] for name in names if name in kwargs), None)


def replace(owner: Any, name: str, make: Callable[[Any], Any], package_too: bool = True) -> None:
    """Swap an attribute, also where it was imported by name. Versions that lack it are left."""
    original = getattr(owner, name, None)
    if original is None:
        return
    replacement = make(original)
    setattr(owner, name, replacement)
    if isinstance(owner, ModuleType):
        for namespace in _importers(owner.__name__.partition(".")[0] if package_too else None):
            for key in [key for key, value in list(namespace.items()) if value is original]:
                namespace[key] = replacement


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
            check(watch.judge, args, kwargs)
        return original(*args, **kwargs)

    return stand_in


def before(owner: Any, names: str, check: Function) -> None:
    for name in names.split():
        replace(owner, name, lambda original: checked(original, check))


def install(wrappers: dict[str, str], user_ns: dict[str, Any]) -> Finder:
    """`wrappers` maps a library's module to the module of ours whose `patch` covers it."""
    global _user_ns
    _user_ns = user_ns
    finder = Finder(wrappers)
    sys.meta_path.insert(0, finder)
    return finder


def _importers(package: str | None) -> Iterator[dict[str, Any]]:
    yield _user_ns
    yield from _namespaces(package, len(sys.modules))


@functools.lru_cache(maxsize=1)
def _namespaces(package: str | None, module_count: int) -> list[dict[str, Any]]:
    """Those of the package's own modules, and of the user's."""
    family = (f"{package}.", f"_{package}.")
    own = [m for name, m in list(sys.modules.items()) if f"{name}.".startswith(family)]
    return [vars(m) for m in own if type(m) is ModuleType] + _local_namespaces(module_count)


@functools.lru_cache(maxsize=1)
def _local_namespaces(module_count: int) -> list[dict[str, Any]]:
    # A subclass of ModuleType may be a lazy module, which loads when it is looked at.
    spaces = [vars(module) for module in list(sys.modules.values()) if type(module) is ModuleType]
    return [space for space in spaces if (file := space.get("__file__")) and is_users_file(file)]


class Finder:
    """Wraps each library as it is imported. One that cannot be wrapped stops guarded code."""

    def __init__(self, wrappers: dict[str, str]) -> None:
        self._wrappers = wrappers
        self._seen: set[str] = set()
        self._failures: dict[str, str] = {}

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

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._wrappers:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    then = functools.partial(self._on_import, name)
                    spec.loader = _Loader(spec.loader, then)  # type: ignore[assignment]
                return spec
        return None


class _Loader:
    def __init__(self, loader: Any, then: Callable[[ModuleType], None]) -> None:
        self._loader = loader
        self._then = then

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._then(module)
