"""Runs in a supervised Python kernel, so that a signal does not fail a call on a file.

A call that waits for the supervisor can be interrupted, which `mkdir` or `stat` otherwise never is.
Handlers therefore get `SA_RESTART`, under which it starts again, whichever code made it. So does a
call that blocks, such as `read`, which Python counts on being interrupted in order to run the
handler. A thread hears of each signal, and interrupts such a call with a signal of its own.

This file is loaded by its text, on a Python where nbwarden may not be installed.
"""

from __future__ import annotations

import _thread
import contextlib
import functools
import os
import select
import signal
import sys
import time
from typing import Any

WAKE_UP: Any = signal.SIGRTMAX - 2
FIRST_WAIT_MS, LONGEST_WAIT_MS = 1, 1000
# What `SA_RESTART` resumes: read, write, ioctl, readv, writev, accept, sendto, recvfrom, sendmsg,
# recvmsg, wait4, fcntl, flock, futex, waitid and accept4. Then open, openat and connect, which
# wait for the supervisor too, but not for long.
BLOCKING, SUPERVISED = {
    "x86_64": ({0, 1, 16, 19, 20, 43, 44, 45, 46, 47, 61, 72, 73, 202, 247, 288}, {2, 257, 42}),
    "aarch64": ({63, 64, 29, 65, 66, 202, 206, 207, 211, 212, 260, 25, 32, 98, 95, 242}, {56, 203}),
}[os.uname().machine]
SUPERVISED_WAIT_MS = 100

builtin: Any = sys.modules["_signal"]
set_handler, set_wakeup_fd = builtin.signal, builtin.set_wakeup_fd
# Taken before the guard wraps it, which would make the thread one that `threading` lists.
start_thread = _thread.start_new_thread


class Waker:
    """Made on the main thread, which alone runs Python's handlers."""

    def __init__(self) -> None:
        self._thread, self._task = _thread.get_ident(), _thread.get_native_id()
        self._signals, ours = os.pipe()
        os.set_blocking(ours, False)
        #: The descriptor that other code, such as asyncio, wants to hear of signals on.
        self.wakeup_fd: int = set_wakeup_fd(ours, warn_on_full_buffer=False)
        # Empty once Python has run its handlers. No other thread can run in the midst of `pop`.
        self._owed: dict[int, Any] = {}
        set_handler(WAKE_UP, self._owed.pop)
        start_thread(self._watch, ())

    def _watch(self) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        waiting = select.poll()
        waiting.register(self._signals, select.POLLIN)
        wait, due, earlier = FIRST_WAIT_MS, 0.0, b""
        while True:
            timeout = max(0, due - time.monotonic()) * 1000 if self._owed else None
            if waiting.poll(timeout) and self._pass_on():
                if not self._owed:
                    wait, due, earlier = FIRST_WAIT_MS, 0.0, b""
                self._owed[WAKE_UP] = True
                # Sends no signal. Its handler runs when Python gets round to the others.
                _thread.interrupt_main(WAKE_UP)
            if self._owed and time.monotonic() >= due:
                # A call that is about to return must be left alone: the next may be on a file.
                call = self._present_call()
                if call == earlier and is_resumed(call, wait) and self._owed:
                    signal.pthread_kill(self._thread, WAKE_UP)
                earlier = call
                wait, due = min(2 * wait, LONGEST_WAIT_MS), time.monotonic() + wait / 1000

    def _pass_on(self) -> bool:
        """Whether any signal has come, other than its own."""
        numbers = os.read(self._signals, 1 << 16).replace(bytes([WAKE_UP]), b"")
        if numbers and self.wakeup_fd >= 0:
            with contextlib.suppress(OSError):
                os.write(self.wakeup_fd, numbers)
        return bool(numbers)

    def _present_call(self) -> bytes:
        """Its number and arguments."""
        with (
            contextlib.suppress(OSError),
            open(f"/proc/self/task/{self._task}/syscall", "rb", buffering=0) as file,
        ):
            return file.read(256)
        return b""


def is_resumed(call: bytes, wait: int) -> bool:
    word = call.partition(b" ")[0]
    number = int(word) if word.isdigit() else None
    return number in BLOCKING or (number in SUPERVISED and wait > SUPERVISED_WAIT_MS)


waker: Waker | None = None


@functools.wraps(set_handler)
def restarting_signal(number: int, handler: Any, /) -> Any:
    global waker
    earlier = set_handler(number, handler)
    # An interrupt ends the cell, and must not wait for a thread that needs the GIL.
    if callable(handler) and number != signal.SIGINT:
        signal.siginterrupt(number, False)
        waker = waker or Waker()
    return earlier


@functools.wraps(set_wakeup_fd)
def shared_wakeup_fd(descriptor: int, /, **options: Any) -> int:
    ours: int = set_wakeup_fd(descriptor, **options)
    if waker is None:
        return ours
    set_wakeup_fd(ours, warn_on_full_buffer=False)
    earlier, waker.wakeup_fd = waker.wakeup_fd, descriptor
    return earlier


def renew_in_fork() -> None:
    global waker
    if waker is not None:
        set_wakeup_fd(waker.wakeup_fd)
        waker = Waker()


def start() -> None:
    builtin.signal = restarting_signal
    builtin.set_wakeup_fd = vars(signal)["set_wakeup_fd"] = shared_wakeup_fd
    os.register_at_fork(after_in_child=renew_in_fork)
    for number in signal.valid_signals() - {WAKE_UP}:
        if callable(handler := builtin.getsignal(number)):
            restarting_signal(number, handler)


# `interrupt_main` takes no signal in an older one, in which the guard does not run either.
if __name__ == "signals" and sys.version_info[:2] >= (3, 10):
    start()
