"""The thread that watches each cell's limit. One for each cell would cost more than many cells."""

from __future__ import annotations

import _thread
import functools
import inspect
from collections.abc import Callable
from contextlib import suppress
from queue import SimpleQueue
from time import sleep

# After a cell. Those that begin and end meanwhile do not wake the thread.
REST_SECONDS = 0.004

Watch = Callable[[], None]


def watch_with(watch: Watch) -> None:
    """`watch` returns when its cell has ended."""
    _watches().put(watch)


@functools.cache
def _watches() -> SimpleQueue[Watch]:
    watches: SimpleQueue[Watch] = SimpleQueue()
    # The guard's wrapper would take this for a thread of the cell's.
    inspect.unwrap(_thread.start_new_thread)(_serve, (watches, sleep))
    return watches


def _serve(watches: SimpleQueue[Watch], rest: Callable[[float], None]) -> None:
    while True:
        # One cell's fault must not cost the others their limits.
        with suppress(Exception):
            watches.get()()
        if watches.empty():
            rest(REST_SECONDS)
