"""Keeps what a cell prints within bounds, and with the cell that printed it."""

from __future__ import annotations

import select
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from .adjust import Warn
from .patching import override

#: A progress bar's line. Redrawing a longer one without end could fill the kernel's buffers.
LONGEST_REDRAW = 1000
#: ipykernel sends by the clock, and a tight loop puts tens of megabytes in one message.
LONGEST_MESSAGE = 50_000
DRAIN_SECONDS = 2.0
QUIET_SECONDS = 0.02


def cut_streams(undo: ExitStack, shell: Any, streams: list[Any], budget: int, warn: Warn) -> None:
    """Text that is cleared or drawn over costs nothing, so a long job's last words survive."""
    left = budget
    line = 0
    note = f"output cut after {budget:,} characters"

    def cutting(stream: Any) -> Callable[[str], Any]:
        write = stream.write
        unsent = 0

        def write_within_budget(text: str) -> Any:
            nonlocal left, line, unsent
            if not isinstance(text, str):
                return write(text)
            if "\r" in text and "\n" not in text and left >= 0:
                left += min(line, LONGEST_REDRAW)
                line = 0
            line = 0 if "\n" in text else line + len(text)
            room = left
            left -= len(text)
            if left >= 0:
                write(text)
                unsent += len(text)
                if unsent > LONGEST_MESSAGE:
                    unsent = 0
                    stream.flush()
            elif room >= 0:
                write(f"{text[:room]}\n[nbwarden: {note}]\n")
                warn(note)
            return len(text)

        return write_within_budget

    clear_output = shell.display_pub.clear_output

    def clear_and_refill(*args: Any, **kwargs: Any) -> None:
        nonlocal left
        left = max(left, budget)
        clear_output(*args, **kwargs)

    def lift() -> None:
        # The cell may have kept `sys.stdout.write` for later.
        nonlocal left
        left = sys.maxsize

    undo.callback(lift)
    override(undo, shell.display_pub, "clear_output", clear_and_refill)
    for stream in streams:
        override(undo, stream, "write", cutting(stream))


def drain_descriptors(streams: list[Any]) -> None:
    """Waits for ipykernel's threads to pass on what child processes and native code printed.

    They lag behind, and the rest would land in the next cell, or be lost after the last.
    """
    watched = [stream for stream in streams if getattr(stream, "_should_watch", False)]
    deadline = time.monotonic() + DRAIN_SECONDS
    while any(map(_is_behind, watched)) and time.monotonic() < deadline:
        time.sleep(QUIET_SECONDS)


def _is_behind(stream: Any) -> bool:
    if not stream.watch_fd_thread.is_alive():
        return False
    if select.select([stream._fid], [], [], 0)[0]:
        return True
    frame = sys._current_frames().get(stream.watch_fd_thread.ident)
    return frame is not None and frame.f_code.co_name != "_watch_pipe_fd"
