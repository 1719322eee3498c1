"""Lets the main thread use another thread's sockets while that thread sleeps.

Waking it would cost more than the work, since the two pass the GIL back and forth at each frame.
"""

from __future__ import annotations

import _signal  # type: ignore[import-not-found]
import os
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any

import zmq

_MORE = int(zmq.SNDMORE)
_send: Any = zmq.backend.Socket.send
_MAIN = (threading.main_thread().ident, os.getpid())


def is_main_thread() -> bool:
    """Of the kernel, and not of a fork."""
    return (threading.get_ident(), os.getpid()) == _MAIN


class SleepingLoop:
    """An event loop's thread, which holds a lock at all times but while it waits for events."""

    def __init__(self, io_loop: Any) -> None:
        self._awake = threading.Lock()
        self._awake.acquire()
        self.is_awake = self._awake.locked
        selector = io_loop.asyncio_loop._selector
        select = selector.select

        def select_unlocked(timeout: float | None = None) -> Any:
            self._awake.release()
            try:
                return select(timeout)
            finally:
                self._awake.acquire()

        selector.select = select_unlocked
        # It is in the old `select` still, and has to come round.
        io_loop.add_callback(lambda: None)

    @staticmethod
    def fits(io_loop: Any) -> bool:
        return hasattr(getattr(io_loop, "asyncio_loop", None), "_selector")

    def stand_in(self, work: Callable[[], None], seconds: float) -> bool:
        """False if the thread has not gone to sleep in that time. For the main thread alone."""
        if sys.gettrace():
            # A debugger that stopped in here could not say so.
            return False
        interrupts: list[Any] = []
        handler = _signal.getsignal(_signal.SIGINT)
        # An interrupt between two frames would spoil this message and the next.
        if callable(handler):
            _signal.signal(_signal.SIGINT, lambda *signal: interrupts.append(signal))
        try:
            if not self._awake.acquire(timeout=seconds):
                return False
            try:
                work()
            finally:
                self._awake.release()
            return True
        finally:
            if callable(handler):
                _signal.signal(_signal.SIGINT, handler)
                if interrupts:
                    handler(*interrupts[0])


def send_frames(socket: Any, frames: Sequence[Any], copy: bool = True) -> None:
    """`send_multipart` without its checks, which take longer than the sending."""
    for frame in frames[:-1]:
        _send(socket, frame, _MORE, copy)
    _send(socket, frames[-1], 0, copy)
