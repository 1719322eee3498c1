"""Replaces library functions, whether the library is imported already or later."""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Container, Iterator, Sequence
from importlib.machinery import ModuleSpec
from types import FrameType, ModuleType
from typing import Any

from .authorship import is_users_file

Function = Callable[..., Any]

_CALL = compile("_nbwarden_call(*_nbwarden_args, **_nbwarden_kwargs)", "<nbwarden>", "eval")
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


def call_from(
    caller: FrameType, original: Function, args: Any, kwargs: Any, with_locals: bool = True
) -> Any:
    """For a library that looks at its caller: a warning names the line, and DuckDB finds `df`."""
    is_function = with_locals and caller.f_locals is not caller.f_globals
    names = dict(caller.f_locals) if is_function else {}
    names.update(_nbwarden_call=original, _nbwarden_args=args, _nbwarden_kwargs=kwargs)
    place = {"co_filename": caller.f_code.co_filename, "co_firstlineno": caller.f_lineno or 1}
    place["co_name"] = caller.f_code.co_name
    try:
        return eval(_CALL.replace(**place), caller.f_globals, names)  # type: ignore[arg-type]
    except BaseException as error:
        drop_frames(error, 2)
        raise


def drop_frames(error: BaseException, count: int) -> None:
    """The outermost so far. With a bare `raise`, the traceback is as it would be without them."""
    for _ in range(count):
        error.__traceback__ = error.__traceback__ and error.__traceback__.tb_next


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


class AfterImport:
    """From its making on, it calls `then` with each of these modules once that is imported."""

    def __init__(
        self,
        names: Container[str],
        then: Callable[[str, ModuleType], None],
        user_ns: dict[str, Any],
    ) -> None:
        global _user_ns
        _user_ns = user_ns
        self._names = names
        self._then = then
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self._names:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is not None:
                if hasattr(spec.loader, "exec_module"):
                    then = functools.partial(self._then, name)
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
