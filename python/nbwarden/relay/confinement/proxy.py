"""Makes a granted call that Landlock would refuse, with the result that the kernel would get."""

from __future__ import annotations

import errno
import os
import stat
import threading
from pathlib import Path
from typing import NamedTuple

from .calls import Call
from .listener import Listener
from .restrict import syscall


class _Made(NamedTuple):
    call: Call
    #: The call's result: for `open`, a descriptor of the relay's.
    value: int
    #: That descriptor's number in the caller, once it has it.
    handed: int | None = None


class Proxy:
    def __init__(self, listener: Listener) -> None:
        self._listener = listener
        self._own_umask = _umask("self")
        # Before Linux 5.19, a signal takes a thread away from a call that is being made for it.
        self._unanswered: dict[int, _Made] = {}

    def make(self, ticket: int, pid: int, call: Call) -> None:
        if call.action == "open" and Path(call.paths[0]).is_fifo():
            # It waits for a reader, who may have calls to make first.
            threading.Thread(target=self._make, args=[ticket, pid, call], daemon=True).start()
        else:
            self._make(ticket, pid, call)

    def repeat(self, ticket: int, pid: int, call: Call) -> bool:
        """Answers a call that starts again after it was made. False if this is no such call."""
        made = self._unanswered.pop(pid, None)
        if made and made.call[:4] == call[:4]:
            self._deliver(ticket, pid, made)
            return True
        if made and made.call.action == "open" and made.handed is None:
            os.close(made.value)
        return False

    def _make(self, ticket: int, pid: int, call: Call) -> None:
        try:
            value = self._under_callers_umask(pid, call)
        except OSError as failure:
            self._listener.answer(ticket, error=failure.errno or errno.EIO)
        else:
            self._deliver(ticket, pid, _Made(call, value))

    def _under_callers_umask(self, pid: int, call: Call) -> int:
        """A umask is the whole process's, so the relay cannot take on the caller's."""
        path, is_nameless = call.paths[-1], call.flags & os.O_TMPFILE == os.O_TMPFILE
        creates = is_nameless or (call.mode_position and not os.path.lexists(path))
        if not creates or _has_default_acl(path if is_nameless else os.path.dirname(path)):
            return syscall(*call.arguments)
        umask, arguments = _umask(pid), call.arguments.copy()
        arguments[call.mode_position] = int(arguments[call.mode_position]) & ~umask
        value = syscall(*arguments)
        if lost := call.mode & ~umask & self._own_umask:
            made = value if call.action == "open" else path
            try:
                os.chmod(made, stat.S_IMODE(os.stat(made).st_mode) | lost)
            except PermissionError:
                # Some file systems have no modes.
                return value
        return value

    def _deliver(self, ticket: int, pid: int, made: _Made) -> None:
        if made.call.action == "open" and made.handed is None:
            try:
                handed = self._listener.hand_over(
                    ticket, made.value, made.call.flags & os.O_CLOEXEC
                )
            except OSError as failure:
                if self._listener.answer(ticket, error=failure.errno or errno.EIO):
                    os.close(made.value)
                else:
                    self._unanswered[pid] = made
                return
            os.close(made.value)
            made = made._replace(value=handed, handed=handed)
        if not self._listener.answer(ticket, made.value):
            self._unanswered[pid] = made


def _umask(pid: int | str) -> int:
    with open(f"/proc/{pid}/status", "rb", buffering=0) as status:
        return int(status.read(256).partition(b"Umask:")[2].split()[0], 8)


def _has_default_acl(folder: str) -> bool:
    """It takes the place of the umask."""
    try:
        return bool(os.getxattr(folder, "system.posix_acl_default"))
    except OSError:
        return False
