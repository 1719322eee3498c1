"""Whether this system can confine a kernel, or trace one."""

from __future__ import annotations

import contextlib
import functools
import os
import re
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


def on_own_thread(work: Callable[[], T]) -> T:
    """Restrictions bind the thread that takes them on, and end with it."""
    outcome: dict[str, Any] = {}

    def run() -> None:
        try:
            outcome["value"] = work()
        except Exception as error:
            outcome["error"] = error

    thread = threading.Thread(target=run)
    thread.start()
    thread.join()
    if "error" in outcome:
        raise outcome["error"]
    value: T = outcome["value"]
    return value


@functools.cache
def obstacle() -> str | None:
    """Why it cannot, in words that follow "Landlock is off:"."""
    return on_own_thread(_try_out) if sys.platform == "linux" else "it needs Linux"


@functools.cache
def tracing_obstacle() -> str | None:
    """Why it cannot, in words that follow "The cache is off:"."""
    if sys.platform != "linux":
        return "it needs Linux"
    # Earlier ones do not tell a supervisor that its last process has gone.
    if [int(part) for part in re.findall(r"\d+", os.uname().release)[:2]] < [5, 8]:
        return "it needs Linux 5.8 or later"
    return on_own_thread(_try_filter)


def _try_out() -> str | None:
    try:
        from .openings import Openings
        from .restrict import apply_landlock

        apply_landlock(Openings({}).ruleset)
    except (ImportError, OSError):
        return "this system lacks it"
    return _try_filter()


def _try_filter() -> str | None:
    try:
        from . import restrict
    except ImportError:
        return "this Python lacks ctypes"
    if os.uname().machine not in restrict.MACHINES or sys.maxsize < 2**32:
        return "nbwarden uses it only on x86-64 and ARM64"
    with contextlib.suppress(OSError), open("/proc/sys/kernel/yama/ptrace_scope") as scope:
        if int(scope.read()) > 1:
            return "this system's ptrace_scope is above 1"
    try:
        os.close(restrict.apply_filter(traces=False))
    except OSError:
        return "this system does not allow seccomp notifications"
    return None
