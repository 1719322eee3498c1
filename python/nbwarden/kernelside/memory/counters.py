"""Reads the files in which Linux counts memory."""

from __future__ import annotations

import os
import re
import sys
from functools import cache

LARGEST_FILE = 1 << 16


def has_proc() -> bool:
    """Wine and some other systems show a /proc that counts differently, or for another process."""
    return sys.platform == "linux" and os.path.exists("/proc/self/status")


@cache
def _pattern(name: str) -> re.Pattern[bytes]:
    return re.compile(rb"\n%b:?\s+(\d+)( kB)?" % re.escape(name.encode()))


def read(path: str) -> bytes:
    """Empty for a file that this system lacks, or whose process has ended."""
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            return os.read(descriptor, LARGEST_FILE)
        finally:
            os.close(descriptor)
    except OSError:
        return b""


def total(text: bytes, *names: str) -> int:
    """The sum of these lines' values in bytes. A line that is missing counts as 0."""
    matches = (_pattern(name).search(b"\n" + text) for name in names)
    return sum(int(match[1]) * (1024 if match[2] else 1) for match in matches if match)


class Counter:
    """A file that stays open: while a cell runs, each system call costs a wait for the GIL."""

    def __init__(self, path: str) -> None:
        try:
            self._descriptor: int | None = os.open(path, os.O_RDONLY)
        except OSError:
            self._descriptor = None

    def __bool__(self) -> bool:
        return self._descriptor is not None

    def read(self) -> bytes:
        try:
            return b"" if self._descriptor is None else os.pread(self._descriptor, LARGEST_FILE, 0)
        except OSError:
            return b""

    def number(self) -> int | None:
        """None for `max`, too."""
        text = self.read().strip()
        return int(text) if text.isdigit() else None
