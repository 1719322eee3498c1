"""Blocks the effects of a cell that nobody approved. Inert except between `arm` and `disarm`."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from typing import Any

from . import libraries
from .hooks import events, handles, sockets, threads, wrap
from .rules import scope

# An older one hides its sqlite connections from the collector, through which they are found.
OLDEST_PYTHON = (3, 10)

_installed = False


def arm(
    order: dict[str, Any],
    user_ns: dict[str, Any],
    start_dir: str,
    request_id: str = "",
    ask: Callable[[dict[str, Any]], list[dict[str, Any]]] | None = None,
) -> None:
    """Guard the calling thread, and the threads that guarded code starts, under `order`."""
    disarm()
    if not _installed:
        _install(user_ns)
    watch = scope.Watch(order, user_ns, start_dir)
    handles.cover(watch)
    scope.begin(watch)


def disarm() -> list[dict[str, Any]]:
    """Stop guarding, and return what was blocked since `arm`."""
    watch = scope.end()
    handles.release()
    return list(watch.blocks.copy().values()) if watch else []


def late_blocks() -> list[dict[str, Any]]:
    """What was blocked after its cell had ended, since the last call."""
    return []


def _install(user_ns: dict[str, Any]) -> None:
    global _installed
    if sys.version_info[:2] < OLDEST_PYTHON:
        raise RuntimeError(
            "safe mode needs Python {}.{} or later, and this kernel has {}.{}. "
            "Use a newer Python, or turn safe mode off".format(*OLDEST_PYTHON, *sys.version_info)
        )
    wrappers = {
        "multiprocessing.pool": threads.__name__,
        "multiprocessing.process": threads.__name__,
        "ssl": sockets.__name__,
    }
    for ours, names in libraries.WRAPPERS.items():
        wrappers.update(dict.fromkeys(names.split(), f"{libraries.__name__}.{ours}"))
    wrap.install(wrappers, user_ns)
    threads.install()
    sockets.install()
    events.install()
    if hasattr(os, "register_at_fork"):
        # A forked worker outlives the cell, and would go on blocking for unguarded ones.
        os.register_at_fork(after_in_child=scope.end)
    _installed = True
