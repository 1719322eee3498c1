"""Blocks the effects that nobody approved, of a cell and of all that the cell starts."""

from __future__ import annotations

import os
import sys
from typing import Any

from . import libraries
from .hooks import cleanup, events, handles, sockets, threads, wrap
from .rules import scope
from .rules.judge import Judge
from .rules.scope import Ask, Block

# An older one hides its sqlite connections from the collector, through which they are found.
OLDEST_PYTHON = (3, 10)

# As `libraries.WRAPPERS`, for the standard library.
_HOOKS = {
    "events": "readline",
    "interpreters": "concurrent.interpreters",
    "sockets": "ssl http.client",
    "threads": "multiprocessing.process multiprocessing.pool concurrent.futures.process",
}

_finder: wrap.Finder | None = None


def arm(
    order: dict[str, Any],
    user_ns: dict[str, Any],
    start_dir: str,
    request_id: str = "",
    ask: Ask | None = None,
) -> None:
    """Guards the calling thread, and all that it starts, under `order`. Raises if it cannot.

    `ask` gets each effect that lacks a right, and returns the rights to add, or none to block it.
    """
    global _finder
    disarm()
    _finder = _finder or _install(user_ns)
    _finder.check_imported()
    watch = scope.Watch(order, user_ns, start_dir, request_id, ask)
    watch.judge = Judge(watch)
    handles.cover(watch)
    scope.begin(watch)


def disarm() -> list[Block]:
    """Ends the cell, and returns what was blocked in it. What it started stays guarded."""
    blocks = scope.end()
    handles.release()
    return blocks


def late_blocks() -> list[Block]:
    """New blocks of work that earlier cells left behind, each with its cell's `request`."""
    return scope.take_late_blocks()


def _install(user_ns: dict[str, Any]) -> wrap.Finder:
    if sys.version_info[:2] < OLDEST_PYTHON:
        raise RuntimeError(
            "safe mode needs Python {}.{} or later, and this kernel has {}.{}. "
            "Use a newer Python, or turn safe mode off".format(*OLDEST_PYTHON, *sys.version_info)
        )
    wrappers = {
        name: f"{__name__}.{folder}.{ours}"
        for folder, table in (("hooks", _HOOKS), ("libraries", libraries.WRAPPERS))
        for ours, names in table.items()
        for name in names.split()
    }
    finder = wrap.Finder(wrappers, user_ns)
    for hooks in (threads, cleanup, sockets, events):
        hooks.install()
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=scope.leave_in_fork)
    # A subinterpreter has no shell.
    if "IPython" in sys.modules and (shell := sys.modules["IPython"].get_ipython()):
        shell.events.register("pre_execute", _free_other_requests)
    return finder


def _free_other_requests() -> None:
    """A guarded task that used the kernel's sockets may have lent its context to their handler."""
    if scope.active is None:
        scope.task_origin.set(None)
