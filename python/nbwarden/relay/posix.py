"""The relay's own process on Linux and macOS. Its kernels' processes are in processes.py."""

import os
import signal

#: For a kernel that is known to speak it.
TRANSPORT = "ipc"
# A socket's path holds about 100 bytes.
LONGEST_TEMPORARY_FOLDER = 60


def detach(pipe: int) -> int:
    """Leaves the terminal, and keeps the pipe from kernels. Returns the pipe."""
    if os.getsid(0) != os.getpid():
        # Ctrl+C at the terminal is for the command line alone.
        os.setsid()
    os.set_inheritable(pipe, False)
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    return pipe


def folder_for_sockets(temporary: str) -> str:
    return temporary if len(os.fsencode(temporary)) <= LONGEST_TEMPORARY_FOLDER else "/tmp"


class Signals:
    """Makes `descriptor` readable when a child has ended, or the relay is told to end."""

    def __init__(self) -> None:
        self.descriptor, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake, warn_on_full_buffer=False)
        for number in (signal.SIGCHLD, signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
            signal.signal(number, lambda *_: None)

    def take(self) -> bool:
        """Whether one of those that have come tells the relay to end."""
        return bool(set(os.read(self.descriptor, 1 << 12)) - {signal.SIGCHLD})
