"""The memory behind NumPy arrays, and the arrays inside pandas objects."""

from __future__ import annotations

import functools
import io
import mmap
import pickle
import sys
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

from .reasons import Outdated, Unsupported

Array = Any

# A smaller array is copied out of its entry, so that it owns its memory as a new one does.
_OWNING_BYTES = 64 << 10


def is_array(value: object) -> bool:
    numpy = sys.modules.get("numpy")
    return numpy is not None and type(value) is numpy.ndarray


def root_of(array: Array) -> Array:
    """The array whose memory this one shows."""
    root, base = array, array.base
    while base is not None:
        root = base if isinstance(base, sys.modules["numpy"].ndarray) else root
        base = base.base if base is root else getattr(base, "__dict__", {}).get("base")
    return root


def address_of(array: Array) -> int:
    return int(array.__array_interface__["data"][0])


def strides_of(array: Array) -> list[int]:
    """Without those that no element depends on."""
    pairs = zip(array.shape, array.strides, strict=True)
    return [stride if size > 1 and array.size else 0 for size, stride in pairs]


def covers(array: Array, view: Array) -> bool:
    def bounds(each: Array) -> tuple[int, int]:
        steps = [(size - 1) * step for size, step in zip(each.shape, each.strides, strict=True)]
        start = address_of(each)
        low, high = (sum(it for it in steps if it * sign > 0) for sign in (-1, 1))
        return start + low, start + high + each.itemsize

    (low, high), (first, last) = bounds(array), bounds(view)
    return low <= first and last <= high


def axis_order(array: Array) -> list[int]:
    strides = strides_of(array)
    return sorted(range(array.ndim), key=lambda axis: -abs(strides[axis]))


def is_dense(array: Array) -> bool:
    return bool(array.transpose(axis_order(array)).flags.c_contiguous)


def bytes_of(array: Array) -> memoryview:
    """In the order of its memory, and with no copy unless it has gaps."""
    if not array.nbytes:
        return memoryview(b"")
    ordered = sys.modules["numpy"].ascontiguousarray(array.transpose(axis_order(array)))
    return memoryview(ordered.reshape(-1).view("u1"))


def are_equal(one: memoryview, other: memoryview) -> bool:
    numpy, unit = sys.modules["numpy"], "u1" if len(one) % 8 else "u8"
    return bool(numpy.array_equal(numpy.frombuffer(one, unit), numpy.frombuffer(other, unit)))


def name_of(dtype: Any) -> str:
    return _name_of(dtype, dtype.isalignedstruct, dtype.type)


@functools.lru_cache(maxsize=256)
def _name_of(dtype: Any, *_: object) -> str:
    """NumPy takes long over that of a record."""
    return repr(dtype)


def has_padding(array: Array) -> bool:
    """Whether its records have bytes that belong to no field, and may hold anything."""
    dtype = array.dtype
    return bool(dtype.names) and sum(dtype[it].itemsize for it in dtype.names) < dtype.itemsize


def without_padding(array: Array) -> Array:
    """Fields that touch are copied as one, which is several times quicker."""
    runs: list[list[int]] = []
    for kind, start, *_ in sorted(array.dtype.fields.values(), key=lambda it: it[1]):
        if runs and runs[-1][1] == start:
            runs[-1][1] += kind.itemsize
        else:
            runs.append([start, start + kind.itemsize])
    names, formats = [f"f{at}" for at in range(len(runs))], [f"V{b - a}" for a, b in runs]
    packed = {"names": names, "formats": formats}
    spread = {**packed, "offsets": [start for start, _ in runs], "itemsize": array.itemsize}
    dtype = sys.modules["numpy"].dtype
    return array.view(dtype(spread)).astype(dtype(packed))


def from_bytes(buffer: Any, dtype: Any, shape: Any, order: list[int], is_writeable: bool) -> Array:
    import numpy

    strides, step = [0] * len(shape), dtype.itemsize
    for axis in reversed(order):
        strides[axis], step = step, step * max(shape[axis], 1)
    if not step or not all(shape):
        array = numpy.empty(shape, dtype)
    else:
        array = numpy.ndarray(shape, dtype, buffer, strides=strides)
    if array.nbytes < _OWNING_BYTES or (is_writeable and not array.flags.writeable):
        array = array.copy("K")
    array.flags.writeable = is_writeable
    return array


def unmap(array: Array) -> None:
    """Frees the pages of an array that nothing has written to. A read brings them back."""
    memory = getattr(array.base, "obj", array.base)
    if type(memory) is mmap.mmap and hasattr(mmap, "MADV_DONTNEED"):
        start = address_of(array) - address_of(sys.modules["numpy"].frombuffer(memory, "u1"))
        first = start + -start % mmap.PAGESIZE
        length = (start + array.nbytes - first) // mmap.PAGESIZE * mmap.PAGESIZE
        if length > 0:
            memory.madvise(mmap.MADV_DONTNEED, first, length)


def view_of(
    base: Array, base_strides: list[int], offset: int, dtype: Any, shape: Any, strides: Any, w: bool
) -> Array:
    import numpy

    if strides_of(base) != base_strides:
        raise Outdated("damaged")
    if base.flags.forc and not dtype.hasobject and (base.flags.writeable or not w):
        view = numpy.ndarray(shape, dtype, base, offset, strides)
    else:
        typestr = "|O" if dtype.hasobject else f"|V{dtype.itemsize}"
        data = (address_of(base) + offset, False)
        terms = {"version": 3, "typestr": typestr, "data": data, "shape": shape, "strides": strides}
        view = numpy.asarray(SimpleNamespace(__array_interface__=terms, base=base)).view(dtype)
    view.flags.writeable = w
    return view


def as_subclass(array: Array, kind: type, attributes: dict[str, Any]) -> Array:
    view = array.view(kind)
    getattr(view, "__dict__", {}).update(attributes)
    return view


def is_table(value: object) -> bool:
    """A pandas object that holds arrays. Of its inner objects, only its axes have an identity."""
    pandas = sys.modules.get("pandas")
    return hasattr(pandas, "Series") and issubclass(
        type(value),
        (pandas.DataFrame, pandas.Series, pandas.Index, pandas.api.extensions.ExtensionArray),  # type: ignore[union-attr]
    )


def is_index(table: Any) -> bool:
    return isinstance(table, sys.modules["pandas"].Index)


def owner_of(column: Any) -> tuple[Any, Any]:
    """Before pandas 3, `df['a']` passes its changes on to `df`. Returns `df` and `'a'`."""
    label, reference = vars(column).get("_cacher") or (None, lambda: None)
    return reference(), label


def is_cached(column: Any, owner: Any, label: Any) -> bool:
    """Whether `owner[label]` gives this very Series."""
    if owner._item_cache.get(label) is not column:
        return False
    if column.index is not owner.index or (column.name, column.attrs) != (label, owner.attrs):
        raise Unsupported(column)
    return True


def set_owner(column: Any, state: tuple[Any, Any]) -> None:
    owner, label = state
    column._set_as_cached(label, owner)


def copies_on_write() -> bool:
    """Whether tables that share memory behave as if they did not."""
    pandas = sys.modules["pandas"]
    return int(pandas.__version__.split(".")[0]) >= 3 or (
        getattr(pandas.options.mode, "copy_on_write", False) is True
    )


class _Splitter(pickle.Pickler):
    def __init__(self, stream: io.BytesIO, table: Any, is_users: Callable[[Any], bool]) -> None:
        super().__init__(stream, 5)
        # With no memo, equal tables give equal bytes.
        self.fast = True
        self.parts: list[Any] = []
        self._table = table
        self._axes = {id(it) for it in table.axes} if hasattr(type(table), "axes") else ()
        self._is_users = is_users

    def persistent_id(self, value: Any) -> int | None:
        is_part = is_array(value) or type(value) is pickle.PickleBuffer or self._is_users(value)
        if not (is_part or id(value) in self._axes) or value is self._table:
            return None
        self.parts.append(value)
        return len(self.parts) - 1

    def reducer_override(self, value: Any) -> Any:
        """Leaves out what pandas has only cached, so that reading a table does not change it."""
        if not (is_table(value) and "_cache" in vars(value)):
            return NotImplemented
        maker, arguments, *rest = value.__reduce_ex__(5)
        return maker, arguments, *map(_without_cache, rest)


def _without_cache(state: Any) -> Any:
    if type(state) is tuple and state and type(state[-1]) is dict:
        rest = _without_cache(state[-1])
        return (*state[:-1], rest) if rest else state[:-1]
    return (
        {key: it for key, it in state.items() if key != "_cache"} if type(state) is dict else state
    )


class _Joiner(pickle.Unpickler):
    parts: list[Any]

    def persistent_load(self, index: int) -> Any:
        return self.parts[index]


def split_table(table: Any, is_users: Callable[[Any], bool]) -> tuple[bytes, list[Any]]:
    """A pickle of its structure, and the arrays, axes and foreign objects that this refers to."""
    stream = io.BytesIO()
    splitter = _Splitter(stream, table, is_users)
    splitter.dump(table)
    return stream.getvalue(), splitter.parts


def join_table(structure: bytes, parts: list[Any]) -> Any:
    joiner = _Joiner(io.BytesIO(structure))
    joiner.parts = parts
    return joiner.load()
