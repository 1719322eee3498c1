"""Takes one object apart: a tag for what it holds itself, and the objects that it refers to."""

from __future__ import annotations

import collections
import copyreg
import functools
import gc
import io
import pickle
import re
import sys
import threading
import types
import weakref
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..runtime.authorship import is_users_file
from . import arrays, clocks, connections, unpicklable
from .buffers import BufferDigests, digest_of_text
from .names import globals_of
from .reasons import Unsupported

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes})
LOCKS = {type(threading.Lock()): threading.Lock, type(threading.RLock()): threading.RLock}
FILES = (io.TextIOWrapper, io.BufferedReader, io.BufferedWriter, io.BufferedRandom, io.FileIO)
CONTAINERS = (collections.OrderedDict, dict, list, set, collections.deque)
_HEAP_TYPE = 1 << 9
_MOST_TEXTS = 1000
_PICKLE_HOOKS = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__getnewargs__")
_DESCRIPTORS = (types.GetSetDescriptorType, types.MemberDescriptorType)
# Python and libraries fill these in as a class is used.
_CLASS_CACHES = (
    "_abc_impl",
    "__slotnames__",
    "__firstlineno__",
    "__signature__",
    "__pydantic_",
    "__annotations_cache__",
)
# Their objects never change, so it does not matter which of two equal ones a variable has.
_VALUE_MODULES = (
    "datetime",
    "decimal",
    "fractions",
    "pathlib",
    "zoneinfo",
    "uuid",
    "re.",
    "pandas._libs.tslibs",
    "pandas._libs.missing",
    "pandas.core.dtypes",
    "typing",
)
_VALUE_TYPES = (range, slice, types.GenericAlias, types.UnionType, types.MethodType)
# The libraries' own objects that a variable or a model often refers to.
_SHARED = {
    "sys": "stdout stderr stdin path modules argv",
    "os": "environ",
    "random": "_inst",
    "numpy.random.mtrand": "_rand",
    "matplotlib": "rcParams",
    "pandas": "options",
    "dataclasses": "MISSING KW_ONLY _FIELD _FIELD_CLASSVAR _FIELD_INITVAR _HAS_DEFAULT_FACTORY",
}


class Contents(NamedTuple):
    # How it is stored and changed in place. A `value` has no identity.
    kind: str
    tag: object
    children: Any = ()


def shared_objects() -> dict[int, tuple[str, str]]:
    spaces = {name: getattr(sys.modules.get(name), "__dict__", {}) for name in _SHARED}
    return {
        id(spaces[module][name]): (module, name)
        for module, names in _SHARED.items()
        for name in names.split()
        if spaces[module].get(name) is not None
    }


def is_users_module(name: object) -> bool:
    file = getattr(sys.modules.get(str(name)), "__dict__", {}).get("__file__")
    is_ours = str(name).startswith(("_nbwarden", "nbwarden"))
    return name == "__main__" or (isinstance(file, str) and is_users_file(file) and not is_ours)


def is_users(value: Any) -> bool:
    """Whether the notebook or the project defined it, or its class."""
    if type(value) is types.FunctionType:
        return is_users_module(value.__globals__.get("__name__"))
    kind = value if isinstance(value, type) else type(value)
    return bool(kind.__flags__ & _HEAP_TYPE) and is_users_module(kind.__module__)


def is_importable(value: Any) -> bool:
    found: Any = sys.modules.get(str(value.__module__))
    for name in value.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is value


def has_only_attributes(kind: type) -> bool:
    """Whether no compiled class keeps state in its instances."""
    return all(
        base.__flags__ & _HEAP_TYPE
        and not isinstance(vars(base).get("__new__"), types.BuiltinFunctionType)
        for base in kind.__mro__[:-1]
    )


def slots_of(value: Any) -> dict[tuple[type, str], Any]:
    found = {}
    for base in type(value).__mro__:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if isinstance(slot, types.MemberDescriptorType):
                try:
                    found[base, name] = slot.__get__(value)
                except AttributeError:
                    continue
    return found


def attributes_of(value: Any) -> dict[str, Any] | None:
    return object.__getattribute__(value, "__dict__") if type(value).__dictoffset__ else None


def members_of(kind: type) -> dict[str, Any]:
    return {
        name: member
        for name, member in vars(kind).items()
        if not isinstance(member, _DESCRIPTORS)
        and (not name.startswith(_CLASS_CACHES) or name == "__pydantic_fields__")
        and not (name == "__annotations__" and not member)
    }


def namespace_of(kind: type) -> dict[str, Any]:
    """The dictionary behind `vars`. Since Python 3.14, a class's annotations close over it."""
    namespace: dict[str, Any] = gc.get_referents(vars(kind))[0]
    return namespace


def items_of(container: Any) -> list[Any]:
    """Past any methods of a subclass. A dictionary gives its keys, and then its values."""
    base: Any = next(base for base in CONTAINERS if issubclass(type(container), base))
    if issubclass(base, dict):
        return [*base.keys(container), *base.values(container)]
    return list(base.__iter__(container))


def cell_contents(cell: Any) -> list[Any]:
    """Of a closure's cell, which may be empty."""
    return gc.get_referents(cell)


def own_globals(function: Any) -> dict[str, Any] | None:
    """The globals that it reads, if they are no module's, as for a named tuple's `__new__`."""
    space = function.__globals__
    if getattr(sys.modules.get(space.get("__name__")), "__dict__", None) is space:
        return None
    reads, binds = globals_of(function.__code__)
    if binds:
        raise Unsupported(function)
    return {name: space[name] for name in sorted(reads & space.keys())}


def reduction_of(value: Any) -> Any:
    """As pickle asks for it, with the items in lists."""
    kind: Any = type(value)
    reducer = copyreg.dispatch_table.get(kind)
    reduced = unpicklable.reduction_of(value) or (
        reducer(value) if reducer else kind.__reduce_ex__(value, 5)
    )
    if isinstance(reduced, str):
        return reduced
    maker, arguments, state, items, pairs, setter = (*reduced, *[None] * 4)[:6]
    return maker, arguments, state, items and list(items), pairs and list(pairs), setter


def _code_tag(code: types.CodeType) -> str:
    """Without its file and lines, which differ from kernel to kernel."""

    def text(constant: Any) -> str:
        if isinstance(constant, types.CodeType):
            return _code_tag(constant)
        return repr(sorted(map(repr, constant)) if type(constant) is frozenset else constant)

    names = (code.co_name, code.co_names, code.co_varnames, code.co_freevars, code.co_cellvars)
    counts = (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, code.co_flags)
    steps = (code.co_code, getattr(code, "co_exceptiontable", b""))
    return digest_of_text(repr((names, counts, steps, [text(it) for it in code.co_consts])))


def plain_pickle(atoms: Any) -> bytes:
    stream = io.BytesIO()
    pickler = pickle.Pickler(stream, 5)
    pickler.fast = True
    pickler.dump(atoms)
    return stream.getvalue()


def are_atoms(items: Iterable[Any]) -> bool:
    return ATOMS.issuperset(map(type, items))


class Inspector:
    """It keeps what it has found, so it must not outlive a change to any object."""

    def __init__(self, digests: BufferDigests, order_key: Any) -> None:
        self.digests = digests
        self.shared = shared_objects()
        self.addresses: dict[int, connections.Address] = {}
        # The modules that it has met, and those of the classes and functions.
        self.homes: set[object] = set()
        self.has_clock = False
        # By the id of its namespace, each of the user's classes.
        self.classes: dict[int, type] = {}
        self._order_key = order_key
        self._found: dict[int, tuple[Contents, Any]] = {}
        self._patches: dict[type, list[Any]] = {}

    def contents(self, value: Any) -> Contents:
        if id(value) not in self._found:
            try:
                self._found[id(value)] = self._contents(value), value
            except (
                TypeError,
                ValueError,
                AttributeError,
                RuntimeError,
                pickle.PickleError,
            ) as error:
                raise Unsupported(value) from error
        return self._found[id(value)][0]

    def texts(self) -> Iterator[str]:
        """Those in the short containers that it has met, which may be a notebook's queries."""
        for _, value in self._found.values():
            if type(value) in (list, tuple, dict) and len(value) <= _MOST_TEXTS:
                items = value.values() if type(value) is dict else value
                yield from (it for it in items if type(it) is str)

    def _of_items(self, kind: str, tag: object, items: Any, *others: Any) -> Contents:
        if len(items) > 4 and are_atoms(items):
            return Contents(
                kind, (tag, self.digests.of(plain_pickle(items), is_kept=False)), others
            )
        return Contents(kind, tag, [*others, *items])

    def _ordered(self, items: list[Any]) -> list[Any]:
        return sorted(items, key=repr if are_atoms(items) else self._order_key)

    def _contents(self, value: Any) -> Contents:
        kind = type(value)
        if kind in ATOMS:
            return Contents(
                "value", self.digests.of(value if kind is bytes else plain_pickle(value))
            )
        if kind is tuple:
            return self._of_items("value", "tuple", value)
        if kind is frozenset:
            return self._of_items("value", "frozenset", self._ordered(list(value)))
        if id(value) in self.shared:
            return Contents("value", self.shared[id(value)])
        if id(value) in self.classes:
            return Contents("value", "namespace", [self.classes[id(value)]])
        if issubclass(kind, CONTAINERS):
            return self._container(value)
        if kind is bytearray:
            return Contents("container", self.digests.of(bytes(value), is_kept=False))
        if kind is pickle.PickleBuffer:
            return Contents("value", self.digests.of(value.raw()))
        if arrays.is_array(value):
            return self._array(value)
        if issubclass(kind, types.ModuleType):
            return self._module(value)
        if issubclass(kind, type):
            return self._class(value)
        return self._of_code(value) or self._of_library(value) or self._instance(value)

    def _container(self, value: Any) -> Contents:
        kind, items = type(value), items_of(value)
        items = self._ordered(items) if issubclass(kind, set) else items
        if kind in (list, dict, set):
            return self._of_items("container", kind.__name__, items)
        extra = value.default_factory if issubclass(kind, collections.defaultdict) else None
        extra = value.maxlen if issubclass(kind, collections.deque) else extra
        return self._of_items("container", "subclass", items, kind, extra, attributes_of(value))

    def _array(self, array: Any) -> Contents:
        tag = (arrays.name_of(array.dtype), array.shape)
        if array.dtype.hasobject:
            return self._of_items("array", tag, array.ravel().tolist())
        sizes = [axis for axis in arrays.axis_order(array) if array.shape[axis] > 1]
        if arrays.has_padding(array):
            return Contents("array", (tag, sizes, self.digests.of_records(array)))
        digest = self.digests.of(arrays.bytes_of(array), is_kept=arrays.is_dense(array))
        return Contents("array", (tag, sizes, digest))

    def _module(self, module: Any) -> Contents:
        space = vars(module)
        name = space.get("__name__")
        if name == "__main__":
            raise Unsupported(module)
        self.homes.add(name)
        if is_users_module(name):
            own = {
                key: it
                for key, it in space.items()
                if not key.startswith("__") and sys.modules.get(f"{name}.{key}", space) is not it
            }
            return Contents("module", (name, list(own)), list(own.values()))
        # What a notebook may have put into a library.
        added: list[Any] = []
        for key, member in list(space.items()) if name not in ("sys", "builtins") else ():
            is_option = type(member) in (bool, int, float, str) and not key.startswith("_")
            if is_option or (type(member) is types.FunctionType and is_users(member)):
                added += key, member
            elif type(member) in (list, dict, set) and key[:1] != "_" and name != "warnings":
                added += key, len(member)
            elif issubclass(type(member), type) and member.__flags__ & _HEAP_TYPE:
                added += self._patches_in(member)
        return self._of_items("library", name, added)

    def _patches_in(self, kind: type) -> list[Any]:
        if kind not in self._patches:
            self._patches[kind] = [
                (name, member)
                for name, member in list(vars(kind).items())
                if _is_notebooks_method(member)
            ]
        return self._patches[kind]

    def _class(self, kind: type) -> Contents:
        name = (kind.__module__, kind.__qualname__)
        self.homes.update(str(base.__module__) for base in kind.__mro__)
        if not is_users(kind):
            patches = [it for base in kind.__mro__ for it in self._patches_in(base)]
            return Contents("library" if kind.__flags__ & _HEAP_TYPE else "value", name, patches)
        self.classes[id(namespace_of(kind))] = kind
        members = dict(sorted(members_of(kind).items()))
        home = None if kind.__module__ == "__main__" else sys.modules[kind.__module__]
        children = [home, type(kind), kind.__bases__, *members.values()]
        return Contents("class", (name, list(members)), children)

    def _of_code(self, value: Any) -> Contents | None:
        kind = type(value)
        if kind is types.FunctionType:
            home = value.__globals__.get("__name__")
            self.homes.update((home, str(value.__module__)))
            is_ours = str(home).startswith("_nbwarden")
            if is_ours or (
                not is_users(value) and is_importable(value) and not _wraps_users(value)
            ):
                return Contents("value", (value.__module__, value.__qualname__))
            module = sys.modules[home] if home != "__main__" and is_users(value) else None
            parts = (value.__defaults__, value.__kwdefaults__, value.__closure__, value.__dict__)
            tag = (
                value.__qualname__,
                value.__doc__,
                _annotations_of(value),
                _code_tag(value.__code__),
            )
            return Contents(
                "function", tag, [module, *parts, tuple((own_globals(value) or {}).items())]
            )
        if kind is types.CellType:
            return Contents("cell", "cell", cell_contents(value))
        if kind in (staticmethod, classmethod):
            return Contents("value", kind.__name__, [value.__func__])
        if kind is property:
            return Contents("value", "property", [value.fget, value.fset, value.fdel])
        if kind is types.MethodType:
            return Contents("value", "method", [value.__func__, value.__self__])
        if kind is types.MappingProxyType:
            return Contents("value", "mappingproxy", list(value.items()))
        if kind is functools._lru_cache_wrapper and is_users(value.__wrapped__):
            # What it remembers may have come from a file that this cell never opens.
            remembered = [it for it in gc.get_referents(value) if it is not value.__dict__]
            return Contents("fixed", "lru_cache", remembered)
        return None

    def _of_library(self, value: Any) -> Contents | None:
        kind, numpy = type(value), sys.modules.get("numpy")
        if kind in LOCKS:
            return Contents("fixed", (kind.__name__, "unlocked" in repr(value)))
        if parts := unpicklable.matrix_parts(value):
            return Contents("fixed", kind.__name__, parts)
        if kind in FILES and value.closed:
            return Contents("value", kind.__name__, [value.name, getattr(value, "mode", "r")])
        if kind is weakref.ref:
            return Contents("value", "weakref", [value()])
        if numpy and issubclass(kind, numpy.ndarray):
            own = {key: it for key, it in (attributes_of(value) or {}).items() if key != "_mmap"}
            return Contents(
                "subarray", "subarray", [numpy.ndarray.view(value, numpy.ndarray), kind, own]
            )
        if arrays.is_table(value):
            structure, parts = arrays.split_table(value, is_users)
            self.digests.refuse_secrets(structure)
            added = [(key, it) for key, it in vars(value).items() if not key.startswith("_")]
            added = added if hasattr(kind, "attrs") else []
            return Contents("table", structure, [kind, tuple(added), *parts])
        if address := connections.address_of(value):
            self.addresses[id(value)] = address
            return Contents("connection", "connection", [address.identity])
        return None

    def _instance(self, value: Any) -> Contents:
        kind, numpy = type(value), sys.modules.get("numpy")
        is_own = is_users(kind)
        # Holding or copying such an object would change when its `__del__` runs.
        if is_own and is_users(getattr(kind, "__del__", None)):
            raise Unsupported(value)
        is_plain = kind not in copyreg.dispatch_table and not any(
            hook in vars(base) for base in kind.__mro__[:-1] for hook in _PICKLE_HOOKS
        )
        is_plain = is_plain and not unpicklable.reduction_of(value)
        # A user's `__getstate__` may leave something out, so its attributes are taken as they are.
        if has_only_attributes(kind) and (is_own or is_plain):
            slots = slots_of(value)
            tag = [name for _, name in slots]
            return Contents("instance", tag, [kind, attributes_of(value), *slots.values()])
        if kind is types.BuiltinFunctionType:
            self.has_clock |= clocks.is_clock(value)
        reduced = reduction_of(value)
        if isinstance(reduced, str):
            self.homes.add(str(getattr(value, "__module__", "")))
            # What `np.frompyfunc` makes has a name, and yet calls the user's function.
            held = [it for it in gc.get_referents(value) if is_users(it)]
            return Contents("value", (str(getattr(value, "__module__", "")), reduced), held)
        is_value = not is_own and (
            issubclass(kind, (*_VALUE_TYPES, types.BuiltinFunctionType))
            or f"{kind.__module__}.".startswith(_VALUE_MODULES)
            or bool(numpy and issubclass(kind, (numpy.dtype, numpy.generic)))
        )
        own = dict(attributes_of(value) or {}) if is_own else None
        return Contents("value" if is_value else "reduced", "reduced", [*reduced, kind, own])


def _is_notebooks_method(member: Any) -> bool:
    if type(member) in (property, staticmethod, classmethod):
        member = member.fget if type(member) is property else member.__func__
    return type(member) is types.FunctionType and member.__globals__.get("__name__") == "__main__"


def _annotations_of(function: Any) -> str:
    try:
        return re.sub(r" at 0x\w+", "", repr(function.__annotations__))
    except Exception:
        # Since Python 3.14 they are evaluated only now.
        return ""


def _wraps_users(function: Any) -> bool:
    return is_users_module(function.__module__)
