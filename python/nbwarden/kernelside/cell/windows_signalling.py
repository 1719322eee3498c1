"""Interrupts a cell on Windows, where Python sees a signal only once a blocking call returns.

So each kind of wait is ended in its own way, after the signal has been raised. The call returns
or fails, and the KeyboardInterrupt comes before the cell can act on that.
"""

from __future__ import annotations

import functools
import signal
import socket
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType
from typing import Any

from ..runtime import win32

# Code that runs, or sleeps, has taken the signal by then.
BLOCKED_SECONDS = 0.25
JOIN_SECONDS = 0.1


class WindowsSignaller:
    """Made on the thread that runs the cell."""

    def __init__(self, kernel: Any) -> None:
        _join_in_steps()
        self._thread = threading.get_ident()
        self._earlier = win32.own_job().members()
        self._signalled_at: float | None = None

    def begin(self, is_handled: bool) -> None:
        self._signalled_at = time.monotonic()
        # Without a handler, the signal would end the kernel.
        if callable(signal.getsignal(signal.SIGINT)):
            signal.raise_signal(signal.SIGINT)
        # Ctrl+C would reach all that share the console, the Jupyter server among them.
        with suppress(OSError):
            for pid in win32.own_job().members() - self._earlier:
                win32.own_job().end_member(pid)

    def repeat(self) -> None:
        # Unlike `interrupt_main`, this wakes `time.sleep` and the waits of multiprocessing.
        signal.raise_signal(signal.SIGINT)
        self._signalled_at = self._signalled_at or time.monotonic()
        if time.monotonic() - self._signalled_at > BLOCKED_SECONDS:
            win32.cancel_file_call(self._thread)
            if frame := sys._current_frames().get(self._thread):
                _end_wait_in(frame)


def _end_wait_in(frame: FrameType) -> None:
    if frame.f_code is threading.Condition.wait.__code__:
        # Events, queues, semaphores and futures all wait here, on a lock made for the purpose.
        with suppress(KeyError, RuntimeError):
            frame.f_locals["waiter"].release()
    for each in _sockets_of(frame):
        win32.cancel_socket_calls(each.fileno())


def _sockets_of(frame: FrameType) -> Iterator[socket.socket]:
    """Those that its code names, or that are one attribute or item away from such a name."""
    code, variables = frame.f_code, {**frame.f_globals, **frame.f_locals}
    for name in (*code.co_varnames, *code.co_freevars, *code.co_cellvars, *code.co_names):
        value: Any = variables.get(name)
        near: list[Any] = [value, *value] if type(value) in (list, tuple) else [value]
        with suppress(AttributeError):
            near += map(object.__getattribute__(value, "__dict__").get, code.co_names)
        yield from (each for each in near if issubclass(type(each), socket.socket))


@functools.cache
def _join_in_steps() -> None:
    """Only the thread's end releases what `join` waits on."""
    join = threading.Thread.join

    @functools.wraps(join)
    def join_in_steps(thread: threading.Thread, timeout: float | None = None) -> None:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        while True:
            join(thread, min(deadline - time.monotonic(), JOIN_SECONDS))
            if not thread.is_alive() or time.monotonic() >= deadline:
                return

    threading.Thread.join = join_in_steps  # type: ignore[assignment,method-assign]
