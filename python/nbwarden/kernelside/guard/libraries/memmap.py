"""An assignment to a `numpy.memmap` changes its file, with no call that an audit event shows."""

from __future__ import annotations

import weakref
from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function
from ..hooks.wrap import around
from ..rules import scope
from ..rules.judge import judge_of

_CHANGERS = """
    __setitem__ __iadd__ __isub__ __imul__ __itruediv__ __ifloordiv__ __imod__ __ipow__ __iand__
    __ior__ __ixor__ __ilshift__ __irshift__ fill put sort partition
"""

# The maps that guarded code was allowed to open, which serve later cells as an open file does.
_approved: weakref.WeakSet[Any] = weakref.WeakSet()
# For each other map, the cell that may write it throughout.
_cleared: weakref.WeakKeyDictionary[Any, scope.Watch] = weakref.WeakKeyDictionary()


def patch(numpy: ModuleType) -> None:
    around(numpy.memmap, "__new__", _open)
    for name in _CHANGERS.split():
        around(numpy.memmap, name, _change)


def _open(create: Function, /, *args: Any, **kwargs: Any) -> Any:
    array = create(*args, **kwargs)
    if array._mmap is not None and scope.guarded() is not None:
        _approved.add(array._mmap)
    return array


def _change(change: Function, array: Any, /, *args: Any, **kwargs: Any) -> Any:
    # A copy has no map. A view has that of its base.
    is_shared = array._mmap is not None and array.mode in ("r+", "w+") and array.filename
    if is_shared and array._mmap not in _approved:
        watch = scope.guarded()
        if watch is not None and _cleared.get(array._mmap) is not watch:
            path = judge_of(watch).write(array.filename)
            if path is not None and judge_of(watch).may_write_throughout(path):
                _cleared[array._mmap] = watch
    return change(array, *args, **kwargs)
