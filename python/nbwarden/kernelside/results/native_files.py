"""Sees the files that compiled code uses, of which Python raises no audit event."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..executions.places import Places
from .fanotify import ACCESS, IS_FOLDER, MODIFY, OPEN, FileEvents

_TASKS = "/proc/self/task"
# What a file under /proc may hold, whose size says nothing.
_UNSIZED_BYTES = 1 << 20
# A thread is woken by reading this much from an eventfd.
_SIGNAL_BYTES = 8
_LONGEST_PATH = 1024


def _counters(thread: str) -> tuple[int, int, int]:
    """The bytes that it has read, its reads, and the bytes of this look."""
    descriptor = os.open(f"{_TASKS}/{thread}/io", os.O_RDONLY)
    try:
        text = os.read(descriptor, 1024)
    finally:
        os.close(descriptor)
    fields = text.split()
    return int(fields[1]), int(fields[5]), len(text)


class ReadCounter:
    """Counts what the cell's thread, and the threads of compiled code, read from anywhere."""

    def __init__(self) -> None:
        self.is_available = os.path.exists(f"{_TASKS}/{os.getpid()}/io")
        self.bytes = self.reads = 0
        self._own = str(threading.get_native_id())
        self._others = {str(it.native_id) for it in threading.enumerate()}
        self._before: dict[str, tuple[int, int]] | None = None

    def resume(self) -> None:
        if self.is_available:
            self._before = self._of_helpers()
            size, reads, look = _counters(self._own)
            self._before[self._own] = size + look, reads + 1

    def pause(self) -> None:
        before, self._before = self._before, None
        if before is not None:
            now = {self._own: _counters(self._own)[:2], **self._of_helpers()}
            for thread, (size, reads) in now.items():
                earlier = before.get(thread, (0, 0))
                self.bytes += size - earlier[0]
                self.reads += reads - earlier[1]

    @property
    def is_counting(self) -> bool:
        """For the thread that asks."""
        thread = str(threading.get_native_id())
        return self._before is not None and (thread == self._own or thread not in self._others)

    def _of_helpers(self) -> dict[str, tuple[int, int]]:
        found = {}
        for thread in set(os.listdir(_TASKS)) - self._others:
            with suppress(OSError, IndexError):
                if Path(_TASKS, thread, "comm").read_bytes().startswith(b"ZMQ"):
                    self._others.add(thread)
                else:
                    found[thread] = _counters(thread)[:2]
        return found


class NativeFiles:
    """Of one execution."""

    def __init__(self, events: FileEvents, places: Places) -> None:
        self.read: set[str] = set()
        self.written: set[str] = set()
        self.listed: set[str] = set()
        self.counter = ReadCounter()
        self._events = events
        self._places = places
        self._started = time.time_ns()
        self._by_python: set[str] = set()
        self._explained_bytes = 0

    def begin(self, texts: Iterable[str]) -> None:
        """A computed name most likely lies in the project, or in a folder that the code names."""
        paths = [os.path.expanduser(it) for it in texts if len(it) < _LONGEST_PATH]
        named = {it if os.path.isdir(it) else os.path.dirname(it) for it in paths if os.sep in it}
        folders = map(self._places.resolve, (self._places.folder, os.curdir, *named))
        self._events.begin(it for it in folders if it and it != os.sep and os.path.isdir(it))
        self._started = time.time_ns()

    def end(self) -> None:
        for path, mask in self._events.take().items():
            if mask & IS_FOLDER:
                self.listed.update([path] if mask & ACCESS and path not in self._by_python else [])
            elif mask & MODIFY:
                self.written.update([path] if mask & OPEN else [])
            elif mask & (OPEN | ACCESS):
                self.read.add(path)

    def note_python_use(self, given: Any, is_read: bool) -> None:
        """By any thread, nbwarden's own use included."""
        with suppress(OSError, TypeError, ValueError):
            path = os.path.abspath(os.fsdecode(os.curdir if given is None else given))
            self._by_python.add(path)
            if is_read and self.counter.is_counting and not path.startswith(_TASKS):
                is_unsized = path.startswith(("/proc/", "/sys/", "/dev/"))
                self._explained_bytes += _UNSIZED_BYTES if is_unsized else os.stat(path).st_size

    def is_pythons(self, path: str) -> bool:
        return path in self._by_python

    def has_changed(self, path: str) -> bool:
        return os.stat(path).st_ctime_ns > self._started

    def has_unexplained_reads(self, known: Iterable[str]) -> bool:
        """Whether more was read than the files hold that are known to have been opened."""
        rest = self.counter.bytes - self._explained_bytes
        for path in {*known, *self.read} - self._by_python:
            with suppress(OSError):
                rest -= os.stat(path).st_size if os.path.isfile(path) else 0
        are_signals = not rest % _SIGNAL_BYTES and rest <= _SIGNAL_BYTES * self.counter.reads
        return rest > 0 and not are_signals
