"""Compares what libraries keep in their modules, where no variable shows it."""

from __future__ import annotations

import collections
import contextvars
import dis
import functools
import hashlib
import importlib
import importlib.machinery
import re
import sys
import threading
import types
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from . import arrays, contents
from .buffers import digest_of, digest_of_text
from .clocks import without_stand_in
from .contents import ATOMS
from .libraries import KNOWN, is_library, is_standard, package_named
from .names import imports_of
from .reasons import NotSaved, Outdated
from .settings import deep_digest

_FOREIGN_CALLERS = {"ctypes", "_ctypes", "cffi", "_cffi_backend"}
_CODE = (type, types.FunctionType, types.BuiltinFunctionType, types.ModuleType)
# Their `repr` tells all that they hold.
_PLAIN = {"datetime", "decimal", "fractions", "pathlib", "re", "uuid", "array", "itertools"}
_HOLDERS = (types.SimpleNamespace, threading.local, collections.UserDict, collections.ChainMap)
# Python's own modules can be taken at their word.
_STANDARD_CACHES = re.compile(r"cache|_opener$")
_IGNORED = re.compile(r"__\w+__|_abc_impl|_value2member_map_")
_IMPORT = dis.opmap["IMPORT_NAME"]
_ADDRESSES = range(1 << 46, 1 << 47)


class State(NamedTuple):
    """Of one global."""

    # Equal in two kernels that keep the same.
    shared: str
    # With addresses and the positions of random generators, which tell only of a change.
    own: str


class Snapshot:
    def __init__(self) -> None:
        self.modules: dict[str, dict[str, State]] = {}
        # Those whose modules, classes or functions it has met.
        self.packages: set[str] = set()
        self._seen: dict[int, tuple[str, int, Any]] = {}
        self._shared: list[object] = []
        self._own: list[object] = []
        self._module = self._name = ""

    @classmethod
    def of(cls, packages: Iterable[str]) -> Snapshot:
        """With the other installed packages that these use."""
        snapshot, taken = cls(), set[str]()
        pending = set(packages) - KNOWN
        while pending:
            taken |= pending
            for name in sorted(it for it in list(sys.modules) if it.partition(".")[0] in pending):
                if is_library(name):
                    snapshot.add(name)
            pending = {it for it in snapshot.packages - taken - KNOWN if not is_standard(it)}
        return snapshot

    def add(self, module: str) -> None:
        self._module, found = module, dict[str, State]()
        is_trusted = is_standard(package_named(module))
        for name, value in sorted(self._members(vars(sys.modules[module]))):
            if is_trusted and _STANDARD_CACHES.search(name):
                continue
            self._name, self._shared, self._own = f"{module}.{name}", [], []
            self._walk(value)
            # A function or a class under its own name may be loaded on demand.
            if len(self._shared) > 1 or not _is_named(value, name):
                shared = repr(self._shared)
                found[name] = State(_short(shared), _short(shared + repr(self._own)))
        self.modules[module] = found

    def digest(self, module: str) -> str:
        return digest_of_text(
            repr([(name, it.shared) for name, it in self.modules[module].items()])
        )

    def _walk(self, root: Any) -> None:
        pending = [root]
        while pending:
            value = pending.pop()
            if type(value) in ATOMS:
                is_address = type(value) is int and value in _ADDRESSES
                (self._own if is_address else self._shared).append(_label(value))
            elif issubclass(type(value), _CODE) and not self._is_at_home(value):
                self._name_code(value)
            elif type(value) is not tuple and id(value) in self._seen:
                self._shared.append(self._seen[id(value)][:2])
            else:
                self._seen[id(value)] = self._name, len(self._shared), value
                self._shared.append(_label(value if type(value) is not tuple else tuple))
                pending += self._parts(value)

    def _is_at_home(self, code: Any) -> bool:
        if type(code) is types.FunctionType:
            return not contents.is_users(code) and _is_compared(code.__globals__.get("__name__"))
        return issubclass(type(code), type) and vars(code).get("__module__") == self._module

    def _name_code(self, code: Any) -> None:
        is_module = issubclass(type(code), types.ModuleType)
        home = _attributes(code).get("__name__") if is_module else getattr(code, "__module__", "")
        self.packages.add(package_named(home))
        is_users = not is_module and contents.is_users(code)
        self._shared += [_label(code), deep_digest(code)] if is_users else [_label(code)]

    def _parts(self, value: Any) -> list[Any]:
        kind = type(value)
        if kind is types.FunctionType:
            self.packages.add(package_named(value.__globals__.get("__name__")))
            self._note_imports(value)
            cells = [it for cell in value.__closure__ or () for it in contents.cell_contents(cell)]
            defaults = [*(value.__defaults__ or ()), *(value.__kwdefaults__ or {}).values()]
            held = [it for it in defaults if type(it) not in ATOMS]
            return [*cells, *held, *self._pairs(vars(value))]
        if issubclass(kind, type):
            for member in list(vars(value).values()):
                self._note_imports(member)
            return self._pairs({k: it for k, it in vars(value).items() if not _is_method(it)})
        if kind is types.MethodType:
            return [value.__func__, value.__self__]
        if kind is functools.partial:
            return [value.func, value.args, value.keywords]
        if kind is contextvars.ContextVar:
            with suppress(LookupError):
                return [value.get()]
        package = package_named(kind.__module__)
        self.packages.add(package)
        parts = self._items(value)
        if _is_compared(package) or package == package_named(self._module):
            slots = {name: it for (_, name), it in contents.slots_of(value).items()}
            return [*(parts or ()), *self._pairs({**_attributes(value), **slots})]
        if issubclass(kind, _HOLDERS):
            return self._pairs(_attributes(value))
        return self._of_known(value, package) if parts is None else parts

    def _note_imports(self, function: Any) -> None:
        is_installed = type(function) is types.FunctionType and _is_compared(self._module)
        if is_installed and _IMPORT in function.__code__.co_code[::2]:
            self.packages.update(map(package_named, imports_of(function.__code__)))

    def _items(self, value: Any) -> list[Any] | None:
        """The order of a set, and of a dictionary that was made from one, differs by kernel."""
        kind = type(value)
        if issubclass(kind, dict) or kind is types.MappingProxyType:
            pairs = list(dict.items(value) if issubclass(kind, dict) else value.items())
            labelled = [(_label(key), it) for key, it in pairs]
            self._own.append([label for label, _ in labelled])
            return [it for pair in sorted(labelled, key=lambda it: it[0]) for it in pair]
        if issubclass(kind, (set, frozenset)):
            return [_short(repr(sorted(map(_label, list(value)))))]
        if issubclass(kind, tuple):
            return list(tuple.__iter__(value))
        if issubclass(kind, (list, collections.deque)):
            return contents.items_of(value)
        if issubclass(kind, sys.modules["random"].Random) and kind.__name__ != "SystemRandom":
            self._own.append(hash(value.getstate()))
            return []
        return None

    def _of_known(self, value: Any, package: str) -> list[Any]:
        kind = type(value)
        if package in _PLAIN or kind in (bytearray, range):
            return [re.sub(r" at 0x\w+", "", repr(value))]
        if kind is types.GeneratorType:
            frame = value.gi_frame
            return [frame and frame.f_lasti, frame and dict(frame.f_locals)]
        if arrays.is_array(value) and not value.dtype.hasobject:
            return [value.shape, digest_of(arrays.bytes_of(value))]
        if kind.__module__.startswith("numpy.random"):
            self._own.append(deep_digest(value))
        elif package in ("numpy", "pandas", "polars", "scipy", "sklearn") and not callable(value):
            return [deep_digest(value)]
        return []

    def _pairs(self, space: dict[str, Any]) -> list[Any]:
        members = sorted(self._members(space))
        return [it for name, value in members for it in (name, value)]

    @staticmethod
    def _members(space: dict[str, Any]) -> Iterator[tuple[str, Any]]:
        for name, value in list(space.items()):
            if type(name) is str and not _IGNORED.fullmatch(name):
                yield name, without_stand_in(value)


def _is_compared(module: object) -> bool:
    package = package_named(module)
    return package not in KNOWN and not is_standard(package)


def _attributes(value: Any) -> dict[str, Any]:
    """Past any `__getattribute__`, with which a lazy object would load."""
    if issubclass(type(value), threading.local):
        return dict(threading.local.__getattribute__(value, "__dict__"))
    with suppress(AttributeError, TypeError):
        return dict(object.__getattribute__(value, "__dict__"))
    return {}


def _is_method(member: Any) -> bool:
    if type(member) is types.FunctionType:
        return not contents.is_users(member)
    return type(member).__module__ == "builtins" and hasattr(type(member), "__get__")


def _is_named(value: Any, name: str) -> bool:
    return issubclass(type(value), _CODE) and _label(value).rpartition(".")[2] == name


def _label(value: Any) -> str:
    kind = type(value)
    if kind is int:
        return hex(value)
    if kind in ATOMS:
        return repr(value)
    if kind is tuple:
        return repr([_label(it) for it in value])
    if issubclass(kind, types.ModuleType):
        return str(_attributes(value).get("__name__"))
    if issubclass(kind, _CODE):
        return f"{value.__module__}.{value.__name__}"
    return f"a {kind.__qualname__}"


def _short(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]


class LibraryState:
    """Of the libraries that one execution reaches."""

    def __init__(self, reached: Callable[[], set[str]]) -> None:
        self._reached = reached
        self._packages = reached()
        self._last = Snapshot.of(self._packages)

    @property
    def modules(self) -> list[str]:
        """Those of installed packages."""
        return [name for name in self._last.modules if not is_standard(package_named(name))]

    @property
    def packages(self) -> set[str]:
        return self._packages | self._last.packages

    def has_compiled_code(self) -> bool:
        suffixes = tuple(importlib.machinery.EXTENSION_SUFFIXES)
        files = (
            getattr(sys.modules.get(it), "__dict__", {}).get("__file__") for it in self.modules
        )
        return bool(self.packages & _FOREIGN_CALLERS) or any(
            str(file).endswith(suffixes) for file in files
        )

    def check_unchanged(self) -> None:
        before, self._last = self._last, Snapshot.of(self._packages)
        for module, earlier in before.modules.items():
            now = self._last.modules.get(module, earlier)
            if now != earlier:
                name = min(it for it in {*now, *earlier} if now.get(it) != earlier.get(it))
                raise NotSaved("module-state", name=f"{module}.{name}")

    def is_touched_by_import(self, name: str) -> bool:
        package = package_named(name)
        return package not in KNOWN and any(
            package_named(it) == package for it in self._last.modules
        )

    def after_import(self, name: str) -> None:
        """What an import sets, a restore sets too."""
        packages = self._reached()
        if self.is_touched_by_import(name):
            self._last = Snapshot.of(packages)
        elif packages - KNOWN != self._packages - KNOWN:
            # The cell may have changed the earlier ones by now, and nobody has looked.
            self.check_unchanged()
            self._last = Snapshot.of(packages)
        self._packages = packages

    def conditions(self) -> dict[str, str]:
        return {name: self._last.digest(name) for name, it in self._last.modules.items() if it}


def load(conditions: dict[str, str]) -> None:
    for name in conditions:
        if name not in sys.modules:
            try:
                importlib.import_module(name)
            except ImportError:
                raise Outdated("library-state", name=name) from None


def check(conditions: dict[str, str]) -> None:
    snapshot = Snapshot()
    for name, digest in conditions.items():
        snapshot.add(name)
        if snapshot.digest(name) != digest:
            raise Outdated("library-state", name=name)
