"""Keeps what a cell prints within bounds, and with the cell that printed it."""

from __future__ import annotations

import select
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ..runtime.ipython import Warn, watched_descriptor
from ..runtime.patching import override

#: A progress bar's line. Redrawing a longer one without end could fill the kernel's buffers.
LONGEST_REDRAW = 1000
#: ipykernel sends by the clock, and a tight loop puts tens of megabytes in one message.
LONGEST_MESSAGE = 50_000
#: Characters kept from the end of a text that is cut, or a tenth of the budget if that is less.
LONGEST_END = 100_000
DRAIN_SECONDS = 2.0
QUIET_SECONDS = 0.02


class TextEnd:
    """The last characters that were written past the budget, each with its stream's `write`."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._pieces: deque[tuple[Callable[[str], Any], str]] = deque()
        self._length = 0

    def add(self, write: Callable[[str], Any], text: str) -> None:
        if text:
            self._pieces.append((write, text[-self._size :]))
            self._length += min(len(text), self._size)
        if self._length > 2 * self._size:
            kept = self.take()
            self._pieces.extendleft(reversed(kept))
            self._length = self._size

    def take(self) -> list[tuple[Callable[[str], Any], str]]:
        # Other threads may go on writing, so this works on a copy.
        pieces, self._pieces, self._length = self._pieces.copy(), deque(), 0
        kept, room = [], self._size
        while pieces and room > 0:
            write, text = pieces.pop()
            kept.append((write, text[-room:]))
            room -= len(text)
        return kept[::-1]

    def send(self) -> None:
        for write, text in self.take():
            write(text)


def cut_streams(undo: ExitStack, shell: Any, streams: list[Any], budget: int, warn: Warn) -> None:
    """Leaves out the middle of too long a text. What is cleared or drawn over does not count."""
    left = budget
    line = 0
    end = TextEnd(min(LONGEST_END, budget // 10))
    note = f"output cut after {budget:,} characters"

    def cutting(stream: Any) -> Callable[[str], Any]:
        write = stream.write
        unsent = 0

        def write_within_budget(text: str) -> Any:
            nonlocal left, line, unsent
            if not isinstance(text, str):
                return write(text)
            length = len(text)
            if "\n" in text:
                line = 0
            elif "\r" in text and left >= 0:
                left += min(line, LONGEST_REDRAW)
                line = length
            else:
                line += length
            room = left
            left -= length
            if left >= 0:
                write(text)
                unsent += length
                if unsent > LONGEST_MESSAGE:
                    unsent = 0
                    stream.flush()
            elif room >= 0:
                write(f"{text[:room]}\n[nbwarden: {note}]\n")
                warn("output-cut", characters=budget)
                end.add(write, text[room:])
            else:
                end.add(write, text)
            return length

        return write_within_budget

    clear_output = shell.display_pub.clear_output

    def clear_and_refill(*args: Any, **kwargs: Any) -> None:
        nonlocal left
        left = max(left, budget)
        end.take()
        clear_output(*args, **kwargs)

    def lift() -> None:
        # The cell may have kept `sys.stdout.write` for later.
        nonlocal left
        left = sys.maxsize
        end.send()

    def send_end_before(owner: Any, name: str) -> None:
        show = getattr(owner, name)

        def show_after_end(*args: Any, **kwargs: Any) -> Any:
            end.send()
            return show(*args, **kwargs)

        override(undo, owner, name, show_after_end)

    undo.callback(lift)
    send_end_before(shell.displayhook, "start_displayhook")
    send_end_before(shell, "showtraceback")
    override(undo, shell.display_pub, "clear_output", clear_and_refill)
    for stream in streams:
        override(undo, stream, "write", cutting(stream))


def drain_descriptors(streams: list[Any]) -> None:
    """Waits for ipykernel's threads to pass on what child processes and native code printed.

    They lag behind, and the rest would land in the next cell, or be lost after the last.
    """
    deadline = time.monotonic() + DRAIN_SECONDS
    while any(map(is_behind, streams)) and time.monotonic() < deadline:
        time.sleep(QUIET_SECONDS)


def is_behind(stream: Any) -> bool:
    descriptor = watched_descriptor(stream)
    if descriptor is None or not stream.watch_fd_thread.is_alive():
        return False
    if select.select([descriptor], [], [], 0)[0]:
        return True
    frame = sys._current_frames().get(stream.watch_fd_thread.ident)
    return frame is not None and frame.f_code.co_name != "_watch_pipe_fd"
