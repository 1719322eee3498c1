"""Pickles what a cell made. An object that was there before it is named by its place instead."""

from __future__ import annotations

import abc
import functools
import importlib
import io
import linecache
import marshal
import operator
import os
import pickle
import sys
import types
import weakref
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from . import arrays, changes, contents
from .contents import ATOMS
from .graph import Graph, Place
from .reasons import NotSaved, Unsupported

# Memory that other objects than arrays can write to.
_FOREIGN_MEMORY = ("bytearray", "mmap", "array", "Tensor")
_OWN = str(__package__)
# Such as the type of functions, which `builtins` does not name.
_TYPES = {id(it): ("types", name) for name, it in vars(types).items() if type(it) is type}


class _Column:
    """An array in a table, which gets memory of its own."""

    def __init__(self, array: Any) -> None:
        self.array = array


class _Reference(NamedTuple):
    """To an array that was there before, even one in a table."""

    place: Place


class Pickled(NamedTuple):
    # The pickle itself comes first.
    buffers: list[memoryview]
    # The variables in which it names objects.
    refers_to: list[str]


def _new_function(code: bytes, home: Any, closure: Any, lines: list[str] | None) -> Any:
    """`home` is the name of its module, or else its globals."""
    loaded = marshal.loads(code)
    if lines:
        name = loaded.co_filename
        linecache.cache.setdefault(name, (sum(map(len, lines)), None, lines, name))
    space = vars(importlib.import_module(home)) if isinstance(home, str) else home
    return types.FunctionType(loaded, space, None, None, closure)


def _set_fields(target: Any, fields: dict[str, Any]) -> None:
    for name, value in fields.items():
        setattr(target, name, value)


def _new_class(meta: type, name: str, bases: tuple[type, ...], members: dict[str, Any]) -> Any:
    return meta(name, bases, members)


def _new_instance(kind: Any) -> Any:
    return object.__new__(kind)


def _new_cell() -> Any:
    return types.CellType()


def _new_method(function: Any, owner: Any) -> Any:
    return types.MethodType(function, owner)


def _new_proxy(mapping: Any) -> Any:
    return types.MappingProxyType(mapping)


def _new_lock(name: str) -> Any:
    return next(make for kind, make in contents.LOCKS.items() if kind.__name__ == name)()


def _closed_file(name: Any, mode: str, encoding: str | None) -> Any:
    """What `with open(...) as file` leaves."""
    with open(os.devnull, mode.replace("x", "w"), encoding=encoding) as file:
        getattr(file, "buffer", file).raw.name = name  # type: ignore[union-attr]
    return file


def _object_array(items: Any, shape: Any, is_fortran: bool) -> Any:
    import numpy

    array = numpy.empty(shape, object, "F" if is_fortran else "C")
    array[...] = numpy.fromiter(pickle.loads(items), object).reshape(shape)
    return array


class _Pickler(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, before: Graph, after: Graph, buffers: list[Any]) -> None:
        super().__init__(stream, 5, buffer_callback=lambda it: buffers.append(it.raw()))
        self.refers_to: set[str] = set()
        self.last: Any = None
        self._before, self._after = before, after
        self._globals = {**_TYPES, **after.inspector.shared}
        for node in (*before.of_kind("library"), *after.of_kind("library")):
            self._name_globals(node.value)

    def _name_globals(self, module: Any) -> None:
        for name, value in list(vars(module).items()) if type(module) is types.ModuleType else ():
            if not callable(value) and id(value) in self._after.nodes and name[:2] != "__":
                self._globals.setdefault(id(value), (module.__name__, name))

    def persistent_id(self, value: Any) -> Any:
        kind = type(value)
        if kind in ATOMS:
            return None
        node = self._before.nodes.get(id(value))
        if node and node.contents.kind != "library" and node.table is None:
            return self._place(node.place)
        if kind is object and id(value) not in self._globals:
            for module in list(sys.modules.values()):
                if getattr(module, "__dict__", {}).get("__name__") != "__main__":
                    self._name_globals(module)
        if id(value) in self._globals and not issubclass(kind, types.ModuleType):
            return "global {} {}".format(*self._globals[id(value)])
        # This package has another name in each version of nbwarden.
        if kind is types.FunctionType and value.__module__ in _OWN_MODULES:
            return f"own {value.__module__.rpartition('.')[2]} {value.__name__}"
        return self._place(value.place) if kind is _Reference else None

    def _place(self, place: Place) -> str:
        self.refers_to.add(place[0])
        return f"place {place[0]} {place[1]}"

    def reducer_override(self, value: Any) -> Any:
        self.last, kind = value, type(value)
        if kind is _Column:
            return self._column(value.array)
        if arrays.is_array(value):
            return self._array(value)
        if issubclass(kind, types.ModuleType):
            return importlib.import_module, (value.__name__,)
        # Its pickle leaves out its traceback, and the errors that led to it.
        if issubclass(kind, BaseException) and value.__traceback__:
            raise Unsupported(value)
        if kind in contents.LOCKS:
            return _new_lock, (kind.__name__,)
        if kind in contents.FILES and value.closed:
            return _closed_file, (value.name, value.mode, getattr(value, "encoding", None))
        if kind in (staticmethod, classmethod):
            return kind, (value.__func__,)
        if kind is property:
            return property, (value.fget, value.fset, value.fdel, value.__doc__)
        if kind is types.MappingProxyType:
            return _new_proxy, (dict(value),)
        if kind is types.MethodType and contents.is_users(value.__func__):
            return _new_method, (value.__func__, value.__self__)
        if kind is weakref.ref and value() is not None:
            return weakref.ref, (value(),)
        if kind is types.CellType:
            held = contents.cell_contents(value)
            if held and (owner := self._after.inspector.classes.get(id(held[0]))):
                return _new_cell, (), owner, None, None, _fill_with_namespace
            return _new_cell, (), (held,), None, None, _fill_cell
        node = self._after.nodes.get(id(value))
        return self._of_node(value, node.contents) if node else NotImplemented

    def _of_node(self, value: Any, found: contents.Contents) -> Any:
        kind = type(value)
        if found.kind == "function":
            return self._function(value)
        if found.kind == "class":
            return self._class(value)
        if found.kind == "connection" or kind is functools._lru_cache_wrapper:
            raise Unsupported(value)
        if found.kind == "instance":
            state = (contents.attributes_of(value), contents.slots_of(value))
            return _new_instance, (kind,), state, None, None, changes.set_attributes
        if found.kind == "table":
            return self._table(value, found)
        if found.kind == "subarray":
            if "_mmap" in getattr(value, "__dict__", ()):
                raise Unsupported(value)
            return arrays.as_subclass, tuple(found.children)
        if found.kind == "reduced":
            maker, arguments, state, items, pairs, setter = found.children[:6]
            is_compiled = not kind.__dictoffset__ and hasattr(kind, "__setstate__")
            if is_compiled and type(state) is dict and not setter:
                setter = _set_state_and_unmap
            return maker, arguments, state, items and iter(items), pairs and iter(pairs), setter
        return NotImplemented

    def _table(self, table: Any, found: contents.Contents) -> Any:
        parts = [_Column(it) if arrays.is_array(it) else it for it in found.children[2:]]
        joined = arrays.join_table, (found.tag, parts)
        owner, label = arrays.owner_of(table)
        if id(owner) not in self._before.nodes and id(owner) not in self._after.nodes:
            return joined
        if arrays.is_cached(table, owner, label):
            return operator.getitem, (owner, label)
        return *joined, (owner, label), None, None, arrays.set_owner

    def _function(self, function: Any) -> Any:
        space = contents.own_globals(function)
        home = function.__globals__["__name__"] if space is None else space
        code = function.__code__
        lines = linecache.getlines(code.co_filename) if home == "__main__" else None
        names = "__name__ __qualname__ __module__ __doc__ __dict__ __defaults__ __kwdefaults__"
        fields = {name: getattr(function, name) for name in (*names.split(), "__annotations__")}
        arguments = (marshal.dumps(code), home, function.__closure__, lines)
        return _new_function, arguments, fields, None, None, _set_fields

    def _class(self, kind: type) -> Any:
        """Only one whose making does nothing else."""
        hooks = [vars(base).get("__init_subclass__") for base in kind.__mro__[1:]]
        if type(kind) not in (type, abc.ABCMeta) or any(
            contents.is_users(getattr(hook, "__func__", None)) for hook in hooks
        ):
            raise Unsupported(kind)
        members = contents.members_of(kind)
        early = ("__module__", "__doc__", "__slots__", "__orig_bases__")
        first = {name: members[name] for name in early if name in members}
        first["__qualname__"] = kind.__qualname__
        arguments = (type(kind), kind.__name__, kind.__bases__, first)
        return _new_class, arguments, members, None, None, changes.set_members

    def _array(self, array: Any) -> Any:
        root = arrays.root_of(array)
        earlier = self._before.memory.get(id(root))
        if not array.size:
            return self._values(array, array.flags.writeable)
        if earlier:
            base = next((it for it, _ in earlier if arrays.covers(it, array)), None)
            if base is None:
                raise Unsupported(array)
            node = self._before.nodes[id(base)]
            return self._view(array, base, _Reference(node.place))
        if type(root.base).__name__ in _FOREIGN_MEMORY:
            raise Unsupported(root.base)
        is_whole = arrays.is_array(root) and (root.flags.forc or not root.dtype.hasobject)
        if root is array or not (is_whole and arrays.is_dense(root)):
            return self._values(array, array.flags.writeable)
        return self._view(array, root, root)

    def _column(self, array: Any) -> Any:
        root = id(arrays.root_of(array))
        earlier, later = self._before.memory.get(root, []), self._after.memory.get(root, [])
        tables = {id(table) for _, table in (*earlier, *later) if table is not None}
        is_exposed = any(table is None for _, table in (*earlier, *later))
        if not arrays.copies_on_write() or (is_exposed and len(tables) == 1):
            return _identity, (array,)
        if any(table is None and other.flags.writeable for other, table in (*earlier, *later)):
            raise Unsupported(array)
        return self._values(array, True)

    def _view(self, array: Any, base: Any, stored: Any) -> Any:
        offset = arrays.address_of(array) - arrays.address_of(base)
        layout = (array.dtype, array.shape, array.strides, array.flags.writeable)
        return arrays.view_of, (stored, arrays.strides_of(base), offset, *layout)

    def _values(self, array: Any, is_writeable: bool) -> Any:
        if array.dtype.hasobject:
            items = array.ravel().tolist()
            if array.dtype == object and is_writeable and contents.are_atoms(items):
                is_fortran = not array.flags.c_contiguous and array.flags.f_contiguous
                data = pickle.PickleBuffer(pickle.dumps(items, 5))
                return _object_array, (data, array.shape, is_fortran)
            return array.__reduce__()
        data = pickle.PickleBuffer(arrays.bytes_of(array))
        layout = (array.dtype, array.shape, arrays.axis_order(array), is_writeable)
        return arrays.from_bytes, (data, *layout)


def _fill_cell(cell: Any, state: tuple[list[Any]]) -> None:
    changes.set_cell(cell, state[0])


def _fill_with_namespace(cell: Any, kind: type) -> None:
    cell.cell_contents = contents.namespace_of(kind)


def _set_state_and_unmap(target: Any, state: dict[str, Any]) -> None:
    """A compiled object such as a tree copies its arrays, whose pages would stay until the end."""
    held = [it for it in state.values() if arrays.is_array(it)]
    before = list(map(sys.getrefcount, held))
    target.__setstate__(state)
    for array, is_kept in zip(
        held, map(int.__ne__, before, list(map(sys.getrefcount, held))), strict=True
    ):
        if not is_kept:
            arrays.unmap(array)


def _identity(value: Any) -> Any:
    return value


_OWN_MODULES = {__name__, arrays.__name__, changes.__name__}


def dump(values: Mapping[str, Any], before: Graph, after: Graph) -> Pickled:
    stream, buffers = io.BytesIO(), list[memoryview]()
    pickler = _Pickler(stream, before, after, buffers)
    for name, value in values.items():
        try:
            pickler.dump((name, value))
        except Exception as error:
            fault = error if isinstance(error, Unsupported) else Unsupported(pickler.last)
            raise NotSaved("value", name=name, type=fault.kind) from error
    return Pickled([stream.getbuffer(), *buffers], sorted(pickler.refers_to))


class _Unpickler(pickle.Unpickler):
    places: dict[Place, Any]

    def persistent_load(self, name: str) -> Any:
        kind, owner, key = name.split(" ")
        if kind == "place":
            return self.places[owner, int(key)]
        return getattr(importlib.import_module(f"{_OWN}.{owner}" if kind == "own" else owner), key)


def load(buffers: list[memoryview], count: int, before: Graph | None) -> Iterator[tuple[str, Any]]:
    unpickler = _Unpickler(io.BytesIO(buffers[0]), buffers=buffers[1:])
    unpickler.places = {node.place: node.value for node in before.nodes.values()} if before else {}
    return (unpickler.load() for _ in range(count))
