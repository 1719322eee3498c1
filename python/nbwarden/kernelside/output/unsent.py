"""Keeps a crash from taking along what a cell printed just before it.

ipykernel sends text up to 0.2 s late. Beside the connection file of a local kernel, the relay
offers a journal that it reads if the kernel dies (see relay/unsent.py for the format). Any other
kernel sends its lines at once, as long as they come slowly.
"""

from __future__ import annotations

import functools
import mmap
import os
import struct
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ..runtime.patching import override

#: Before each text: the time, the stream's number and the length in bytes.
RECORD_HEAD = struct.Struct("<dBI")
#: Of a longer text the end is kept. At four bytes a character, it fits in half of the journal.
KEPT = slice(-250_000, None)
#: Without a journal, lines are sent at once up to this rate, and this many in a burst.
LINES_A_SECOND = 20

Write = Callable[[str], Any]


class Journal:
    """Two halves of a mapped file, filled in turn. Writing there costs no system call."""

    def __init__(self, descriptor: int) -> None:
        size = os.fstat(descriptor).st_size // 2
        self._half, self._other = (mmap.mmap(descriptor, size, offset=at) for at in (0, size))
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._detach)

    def recording(self, stream: Any, number: int) -> Write:
        write, now, pack = stream.write, time.time, RECORD_HEAD.pack

        # This runs twice for each `print`, so all that is rare is left to exceptions.
        def record_and_write(text: str) -> Any:
            try:
                data = text[KEPT].encode()
                self._half.write(pack(now(), number, len(data)) + data)
            except (AttributeError, TypeError, LookupError, UnicodeError):
                pass  # It is no text that can be sent, and ipykernel deals with that.
            except ValueError:
                self._turn()
                return record_and_write(text)
            return write(text)

        return record_and_write

    def _turn(self) -> None:
        """Wipes the older half. A half holds more than ipykernel keeps back."""
        half = self._other
        half[:] = bytes(len(half))
        half.seek(0)
        self._half, self._other = half, self._half

    def _detach(self) -> None:
        """A forked child sends its text itself, and would write over ours."""
        self._half = self._other = mmap.mmap(-1, len(self._half))


@functools.cache
def _journal() -> Journal | None:
    from ipykernel.connect import get_connection_file

    try:
        with open(f"{get_connection_file()}.unsent", "r+b") as file:
            return Journal(file.fileno())
    except (OSError, RuntimeError):
        return None


def _sending_at_once(stream: Any) -> Write:
    write, now = stream.write, time.monotonic
    # When the lines sent so far would have been due, had they come at the highest rate.
    due = 0.0

    def write_and_send(text: str) -> Any:
        nonlocal due
        written = write(text)
        if "\n" in text and due < now() + 1:
            due = max(due, now()) + 1 / LINES_A_SECOND
            stream.flush()
            # The first only queues the message in ipykernel's thread.
            stream.flush()
        return written

    return write_and_send


def keep_unsent(undo: ExitStack, streams: list[Any]) -> None:
    """`streams` are the kernel's stdout and stderr."""
    journal = _journal()
    for number, stream in enumerate(streams):
        write = journal.recording(stream, number) if journal else _sending_at_once(stream)
        override(undo, stream, "write", write)
