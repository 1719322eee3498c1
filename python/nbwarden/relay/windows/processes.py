"""Starts each kernel in a job object, so that it and all that it starts end with the relay."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import threading
from collections.abc import Callable
from typing import Any

from jupyter_client.launcher import launch_kernel
from jupyter_client.win_interrupt import send_interrupt

from ...kernelside.runtime.win32 import KILL_ON_CLOSE, JobObject, close_handle, resume
from ..log_tail import LogTail

# Suspended, it starts nothing before it is in its job. With its own console, it gets no Ctrl+C.
CREATE_SUSPENDED, CREATE_NO_WINDOW = 0x4, 0x08000000
#: For an ended job's processes to let go of their files.
LEAVING_SECONDS = 2
# From ntstatus.h.
CRASHES = {0xC0000005: "access violation", 0xC00000FD: "stack overflow", 0xC0000409: "abort"}


class Process:
    """A kernel, and its job object."""

    def __init__(
        self, argv: list[str], cwd: str, env: dict[str, str], on_end: Callable[[], None]
    ) -> None:
        #: The exit code.
        self.status: int | None = None
        self._log_tail = LogTail()
        env = {**os.environ, **{name.upper(): value for name, value in env.items()}}
        self._popen: Any = launch_kernel(
            argv,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=env,
            cwd=cwd,
            creationflags=CREATE_SUSPENDED | CREATE_NO_WINDOW,
        )
        self.pid: int | None = self._popen.pid
        # The kernel has its own copy of this handle on the relay.
        close_handle(int(env["JPY_PARENT_PID"]))
        try:
            self._job = JobObject(KILL_ON_CLOSE)
            self._job.add(self._popen.pid)
        except OSError:
            self._popen.kill()
            raise
        resume(self._popen.pid)
        threading.Thread(target=self._follow, args=(on_end,), daemon=True).start()

    @property
    def ending(self) -> str:
        status = self.status or 0
        return CRASHES.get(status) or f"exit code {status:{'#x' if status >> 31 else 'd'}}"

    def readers(self) -> dict[int, Callable[[], None]]:
        """None, since a thread reads the log."""
        return {}

    def interrupt(self) -> None:
        send_interrupt(self._popen.win32_interrupt_event)

    def kill_group(self) -> None:
        with contextlib.suppress(OSError):
            self._job.end_all()

    def close_log(self) -> str:
        """The last call, once it has ended."""
        self._job.close()
        close_handle(self._popen.win32_interrupt_event)
        return str(self._log_tail)

    def _follow(self, on_end: Callable[[], None]) -> None:
        reader = threading.Thread(target=self._read_log, daemon=True)
        reader.start()
        status = self._popen.wait()
        self.kill_group()
        reader.join(LEAVING_SECONDS)
        self.status = status
        on_end()

    def _read_log(self) -> None:
        with self._popen.stdout as log:
            while data := log.read1():
                self._log_tail.add(data)


class Processes:
    def __init__(self) -> None:
        self._endings, self._wake = socket.socketpair()
        self._endings.setblocking(False)
        # For a kernel that is not yet in its own job when the relay is killed.
        JobObject(KILL_ON_CLOSE).add_this_process()

    def __enter__(self) -> Processes:
        return self

    def __exit__(self, *_: object) -> None:
        """The relay's end closes every job."""

    def warm_up(self, python: str) -> None:
        """Windows cannot fork, so nothing is loaded ahead."""

    def start_python(
        self, python: str, arguments: list[str], cwd: str, env: dict[str, str], supervisor: None
    ) -> Process:
        return self.start([python, "-m", "ipykernel_launcher", *arguments], cwd, env, supervisor)

    def start(self, argv: list[str], cwd: str, env: dict[str, str], supervisor: None) -> Process:
        return Process(argv, cwd, env, lambda: self._wake.sendall(b"\0"))

    def awaited(self) -> list[int]:
        """Readable when a process has its `status`."""
        return [self._endings.fileno()]

    def collect(self) -> None:
        with contextlib.suppress(BlockingIOError):
            self._endings.recv(1 << 12)

    def sweep(self) -> None:
        """Nothing can leave a kernel's job."""
