"""Walks all that some variables lead to, and gives each variable a digest.

Two kernels whose digests agree have the same objects, shared in the same way. So an object's
place in the walk names it on both.
"""

from __future__ import annotations

import copy
import hashlib
import types
from collections.abc import Iterator
from functools import partial
from typing import Any, NamedTuple

from . import arrays
from .buffers import BufferDigests
from .contents import ATOMS, Contents, Inspector

# A variable's name, and how many objects its walk had met before.
Place = tuple[str, int]

_LONG_TEXT = 1000
_BATCH = 256
# Each is a plan to read files, which compiled code carries out.
_LAZY = ("polars.lazyframe", "pyarrow._dataset", "dask", "xarray.backends", "zarr")
# They keep addresses and caches in their state, so no two copies look the same.
_UNSTABLE = ("matplotlib.", "mpl_toolkits.")


class Node(NamedTuple):
    value: Any
    place: Place
    contents: Contents
    # The project's module or the table through which the walk came.
    module: str | None
    table: Any


class Graph:
    def __init__(self, digests: BufferDigests, known: dict[int, Node] | None = None) -> None:
        """The walk stops at the objects in `known`."""
        self.inspector = Inspector(digests, partial(_order_key, digests))
        self.known = known or {}
        self.nodes: dict[int, Node] = {}
        self.digests: dict[str, str] = {}
        # By the id of their root, each array with the table that holds it, if any.
        self.memory: dict[int, list[tuple[Any, Any]]] = {}
        # By its id, whether each array outside a table could be written to.
        self.writeable: dict[int, bool] = {}
        self.functions: list[types.FunctionType] = []
        self.is_lazy = False
        # Whether any variable leads to an object of another, or to a known one.
        self.is_linked = False
        self.unstable: set[str] = set()
        self._name = ""
        self._count = 0
        self._hash = hashlib.sha256()
        self._unhashed: list[object] = []

    def fork(self) -> Graph:
        other = copy.copy(self)
        other.nodes, other.digests = dict(self.nodes), dict(self.digests)
        other.memory = {root: list(users) for root, users in self.memory.items()}
        other.functions = list(self.functions)
        return other

    def look_afresh(self, digests: BufferDigests) -> None:
        """For a walk that goes on after code has run."""
        earlier, self.inspector = self.inspector, Inspector(digests, partial(_order_key, digests))
        self.inspector.addresses, self.inspector.homes = earlier.addresses, earlier.homes
        self.inspector.has_clock = earlier.has_clock

    def add(self, name: str, value: Any) -> str:
        self._name, self._count, self._hash = name, 0, hashlib.sha256()
        self._unhashed = []
        self._visit(value, None, None)
        self._flush()
        self.digests[name] = self._hash.hexdigest()[:32]
        return self.digests[name]

    def of_kind(self, *kinds: str) -> Iterator[Node]:
        return (node for node in self.nodes.values() if node.contents.kind in kinds)

    def _write(self, *parts: object) -> None:
        self._unhashed.append(parts)
        if len(self._unhashed) >= _BATCH:
            self._flush()

    def _flush(self) -> None:
        self._hash.update(repr(self._unhashed).encode(errors="backslashreplace"))
        self._unhashed = []

    def _refer(self, place: Place, *details: object) -> None:
        self.is_linked |= place[0] != self._name
        if place[0] in self.unstable:
            self.unstable.add(self._name)
        self._write("same", place, *details)

    def _visit(self, value: Any, module: str | None, table: Any) -> None:
        kind = type(value)
        if kind in ATOMS and not (kind in (str, bytes) and len(value) > _LONG_TEXT):
            if kind in (str, bytes):
                data = value.encode(errors="replace") if kind is str else value
                self.inspector.digests.refuse_secrets(data)
            return self._write(hex(value) if kind is int else value, kind.__name__)
        if table is not None and arrays.is_array(value):
            return self._visit_column(value, module, table)
        met = self.nodes.get(id(value)) or self.known.get(id(value))
        if met and met.contents.kind != "library" and met.table is None:
            self.is_linked |= id(value) in self.known
            return self._refer(met.place, id(value) in self.known)
        contents = self.inspector.contents(value)
        self._write(contents.kind, contents.tag, len(contents.children))
        if contents.kind == "library":
            # It takes no place, so that a digest is the same whichever variable met it first.
            self.nodes.setdefault(id(value), Node(value, (self._name, -1), contents, None, None))
        elif contents.kind != "value":
            module = value.__name__ if contents.kind == "module" else module
            self._note(value, contents, module, None)
        if contents.kind == "array":
            self._note_memory(value)
        for child in contents.children:
            self._visit(child, module, value if contents.kind == "table" else None)
        return None

    def _visit_column(self, array: Any, module: str | None, table: Any) -> None:
        """An array in a table counts by its values alone."""
        contents = self.inspector.contents(array)
        self._write(contents.tag)
        if id(array) in self.nodes:
            self._count += 1
        else:
            self._note(array, contents, module, table)
        self.memory.setdefault(id(arrays.root_of(array)), []).append((array, table))
        for child in contents.children:
            self._visit(child, module, None)

    def _note(self, value: Any, contents: Contents, module: str | None, table: Any) -> None:
        self.nodes[id(value)] = Node(value, (self._name, self._count), contents, module, table)
        self._count += 1
        home = str(type(value).__module__)
        self.is_lazy |= home.startswith(_LAZY)
        if home.startswith(_UNSTABLE):
            self.unstable.add(self._name)
        if contents.kind == "function":
            self.functions.append(value)

    def _note_memory(self, array: Any) -> None:
        self._write(arrays.strides_of(array), array.flags.writeable)
        self.writeable[id(array)] = array.flags.writeable
        users = self.memory.setdefault(id(arrays.root_of(array)), [])
        first = next((other for other, table in users if table is None and other.size), None)
        if first is not None and array.size:
            offset = arrays.address_of(array) - arrays.address_of(first)
            self._refer(self.nodes[id(first)].place, offset)
        users.append((array, None))


def _order_key(digests: BufferDigests, item: Any) -> str:
    """For a set, whose order differs from kernel to kernel."""
    graph = Graph(digests)
    if type(item) not in (tuple, frozenset):
        # The item may lead back to the set.
        graph.inspector = Inspector(digests, lambda _: "")
    return graph.add("", item)
