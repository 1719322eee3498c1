"""One cell's clock, and the interrupt that can hit no other cell.

A thread keeps the time and looks at the memory, which leaves SIGALRM to the user. It sends the
SIGINT that Jupyter would send, and the handler here decides where that may land.
"""

from __future__ import annotations

import asyncio
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from types import FrameType
from typing import Any

from ..memory.watch import MemoryWatch
from .signalling import Signaller, seconds_awake
from .timekeeper import watch_with

RETRY_SECONDS = 0.02
# For this long, an interrupt waits for the user's code rather than break IPython's own.
TACT_SECONDS = 1.0
# One stop is sent by two routes, and must not also break the cell's `finally` blocks.
ECHO_SECONDS = 1.0
# After native code has held the GIL, the control thread may have a longer limit to hand in.
CATCH_UP_SECONDS = 0.1
LONGEST_WAIT_SECONDS = 3600.0

# The IPython functions that call the user's code and expect it to raise.
USER_CODE_CALLERS = ("run_code", "trigger")


class Limit:
    def __init__(self, kernel: Any, seconds: float | None) -> None:
        self.seconds = seconds
        self.stopped: str | None = None
        """`limit`, `memory`, `stop`, or `interrupt` for one that came from outside."""
        self.memory: MemoryWatch | None = None
        self._kernel = kernel
        self._pid = os.getpid()
        # Seconds worked and the time since when more count: one value, as three threads read it.
        self._clock: tuple[float, float | None] = (0.0, None)
        # The clock runs while nothing holds it. At first, the cell's set-up does.
        self._pauses = 1
        self._pausing = threading.Lock()
        self._at_breakpoint: set[int] = set()
        self._owed_since: float | None = None
        self._landed_at: float | None = None
        self._task: asyncio.Future[Any] | None = None
        self._opener: FrameType | None = None
        self._closed = False
        self._is_handling = False
        self._closing = threading.Lock()
        self._news: SimpleQueue[None] = SimpleQueue()

    def open(self) -> None:
        """Takes over SIGINT. ipykernel takes it back once it has sent the reply."""
        signal.signal(signal.SIGINT, self._on_signal)
        self._signaller = Signaller(self._kernel)
        self._opener = sys._getframe(1)
        watch_with(self._watch)

    def close(self) -> None:
        signal.signal(signal.SIGINT, self._on_signal)
        self.pause()
        with self._closing:
            self._closed = True
        self._opener = None
        self._news.put(None)

    @property
    def elapsed(self) -> float:
        worked, since = self._clock
        return worked if since is None else worked + seconds_awake() - since

    @property
    def is_at_breakpoint(self) -> bool:
        return bool(self._at_breakpoint)

    def resume(self) -> None:
        """Ends one pause."""
        self._count_pauses(-1)
        self._news.put(None)

    def pause(self) -> None:
        self._count_pauses(1)

    @contextmanager
    def at_breakpoint(self) -> Iterator[None]:
        self.pause()
        self._at_breakpoint.add(threading.get_ident())
        try:
            yield
        finally:
            self._at_breakpoint.discard(threading.get_ident())
            self.resume()

    def change(self, seconds: float | None) -> None:
        self.seconds = seconds
        self._news.put(None)

    def stop(self, reason: str) -> None:
        with self._closing:
            if self._closed or (self.stopped and reason != "memory"):
                return
            # A cell that swallows an interrupt and grows on gets another.
            self.stopped, self._landed_at = self.stopped or reason, None
            self._owed_since = time.monotonic()
            if self._opener is None:
                return
            self._signaller.begin(self._owns_signal())
        self._news.put(None)

    @contextmanager
    def awaiting(self, task: asyncio.Future[Any]) -> Iterator[None]:
        """Stands in for ipykernel's handler, which cannot stop a cell between two awaits."""
        self._task = task
        yield

    def _count_pauses(self, change: int) -> None:
        with self._pausing:
            self._pauses += change
            self._clock = (self.elapsed, None if self._pauses else seconds_awake())

    def _owns_signal(self) -> bool:
        return signal.getsignal(signal.SIGINT) == self._on_signal

    def _is_over(self) -> bool:
        return self.seconds is not None and self.elapsed >= self.seconds

    def _next_look(self) -> float:
        if self._owed_since is not None:
            return RETRY_SECONDS
        if self._clock[1] is None:
            return LONGEST_WAIT_SECONDS
        seconds, pause = self.seconds, (self.memory and self.memory.pause) or LONGEST_WAIT_SECONDS
        if self.stopped or seconds is None:
            return pause
        return min(max(seconds - self.elapsed, 0), pause)

    def _has_grown_too_far(self) -> bool:
        try:
            return self.memory is not None and self.memory.look()
        except Exception:
            # A system that will not be measured must not cost the cell its time limit.
            return False

    def _watch(self) -> None:
        while not self._closed:
            with suppress(Empty):
                self._news.get(timeout=self._next_look())
                continue
            if self._owed_since is not None:
                self._repeat()
            elif self._has_grown_too_far():
                self.stop("memory")
            elif not self.stopped and self._is_over():
                if self.elapsed > (self.seconds or 0) + CATCH_UP_SECONDS:
                    time.sleep(CATCH_UP_SECONDS)
                if self._is_over():
                    self.stop("limit")

    def _repeat(self) -> None:
        with self._closing:
            if self._closed or self._owed_since is None or not self._owns_signal():
                return
            self._signaller.repeat()

    def _on_signal(self, number: int, frame: FrameType | None) -> None:
        if os.getpid() != self._pid:
            raise KeyboardInterrupt
        # The signal is repeated until it lands, so on a busy machine it can hit its own handler.
        if not self._is_handling:
            try:
                self._is_handling = True
                self._interrupt(frame)
            finally:
                self._is_handling = False

    def _interrupt(self, frame: FrameType | None) -> None:
        now = time.monotonic()
        if self._closed or (self._landed_at is not None and now - self._landed_at < ECHO_SECONDS):
            return
        if self._owed_since is None:
            self.stopped = self.stopped or ("limit" if self._is_over() else "interrupt")
            self._owed_since = now
            self._news.put(None)
        overdue = now - self._owed_since > TACT_SECONDS
        callers = _callers(frame, self._opener)
        if any(name in callers for name in USER_CODE_CALLERS) or (
            overdue and "run_cell_async" in callers
        ):
            self._land()
            raise KeyboardInterrupt
        if self._task is not None and not self._task.done():
            self._task.get_loop().call_soon_threadsafe(self._cancel, self._task)
            # Another task is hogging the loop. A KeyboardInterrupt there would end the kernel.
            if overdue and asyncio.current_task() is not None:
                self._owed_since = now
                raise asyncio.CancelledError

    def _cancel(self, task: asyncio.Future[Any]) -> None:
        if self._owed_since is not None:
            self._land()
            task.cancel()

    def _land(self) -> None:
        self._landed_at = time.monotonic()
        self._owed_since = None


def _callers(frame: FrameType | None, outermost: FrameType | None) -> set[str]:
    """The IPython functions that are waiting for this frame."""
    names = set()
    while frame is not None and frame is not outermost and (frame := frame.f_back) is not None:
        if str(frame.f_globals.get("__name__")).startswith("IPython.core."):
            names.add(frame.f_code.co_name)
    return names
