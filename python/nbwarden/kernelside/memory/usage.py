"""How much memory the kernel and the processes that it started hold.

Mapped files are left out, since the system can drop their pages at any time.
"""

from __future__ import annotations

import _thread
import importlib
import inspect
import os
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import NamedTuple, Protocol

from .counters import Counter, has_proc, read, total

# Measuring a process walks its pages, so it gets this share of the time at most.
CHILDREN_TIME_SHARE = 0.01
LEAST_CHILDREN_SECONDS = 0.05


class Sample(NamedTuple):
    size: int
    record: int
    """The most that the kernel's own process has ever had resident, mapped files included."""
    files: int
    """What it has resident of mapped files."""


class Usage(Protocol):
    def sample(self, waits: bool) -> Sample:
        """Unless it `waits`, what child processes hold may be from the last look."""


class Children:
    """Keeps the last measure of the child processes, and renews it when that is due."""

    def __init__(self, measure: Callable[[], int]) -> None:
        self._measure = measure
        self._size = 0
        self._due = 0.0

    def size(self, waits: bool) -> int:
        if not may_have_children():
            self._size = 0
        elif time.monotonic() >= self._due:
            self._due = float("inf")
            if waits:
                self._renew()
            else:
                # Its many system calls would keep the watch from a cell that holds the GIL.
                inspect.unwrap(_thread.start_new_thread)(self._renew, ())
        return self._size

    def _renew(self) -> None:
        began = time.thread_time()
        # The kernel's own memory is still measured, and no traceback gets into a cell's output.
        with suppress(Exception):
            self._size = self._measure()
        pause = (time.thread_time() - began) / CHILDREN_TIME_SHARE
        self._due = time.monotonic() + max(pause, LEAST_CHILDREN_SECONDS)


class LinuxUsage:
    def __init__(self) -> None:
        self._status = Counter("/proc/self/status")
        self._children = Children(_private_size_of_descendants)

    def sample(self, waits: bool) -> Sample:
        text = self._status.read()
        names = ("RssAnon", "RssShmem") if b"RssAnon" in text else ("VmRSS",)
        size = total(text, *names, "VmSwap") + self._children.size(waits)
        return Sample(size, total(text, "VmHWM"), total(text, "RssFile"))


class PsutilUsage:
    """For systems without /proc, where mapped files cannot be told apart."""

    def __init__(self) -> None:
        self._psutil = importlib.import_module("psutil")
        self._process = self._psutil.Process()
        self._children = Children(self._size_of_descendants)

    def sample(self, waits: bool) -> Sample:
        return Sample(self._process.memory_info().rss + self._children.size(waits), 0, 0)

    def _size_of_descendants(self) -> int:
        size = 0
        for child in self._process.children(recursive=True):
            with suppress(self._psutil.Error):
                size += child.memory_info().rss
        return size


@cache
def usage() -> Usage:
    return LinuxUsage() if has_proc() else PsutilUsage()


def may_have_children() -> bool:
    """Reaps none."""
    try:
        if hasattr(os, "waitid"):
            os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def _private_size_of_descendants() -> int:
    """Pages that a fork still shares with the kernel are counted there, and only there."""
    family = [os.getpid()]
    for pid in family:
        with suppress(OSError):
            for task in os.listdir(f"/proc/{pid}/task"):
                family.extend(map(int, read(f"/proc/{pid}/task/{task}/children").split()))
    return sum(total(read(f"/proc/{pid}/smaps_rollup"), "Private_Dirty") for pid in family[1:])
