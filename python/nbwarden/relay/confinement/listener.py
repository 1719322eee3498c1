"""The supervisor's end of a seccomp filter. See seccomp_unotify(2)."""

from __future__ import annotations

import contextlib
import fcntl
import os
import select
import struct
from collections.abc import Iterator

# From linux/seccomp.h.
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION = struct.Struct("=QIIiIQ6q")
_RESPONSE = struct.Struct("=QqiI")
_DESCRIPTOR = struct.Struct("=QIIII")
_CONTINUE = 1
_SET_FLAGS, _SYNC_WAKE_UP = 0x40082104, 1


class Listener:
    """Each call has a ticket, and waits until that is answered."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        # From Linux 6.6, this makes each call several times faster.
        with contextlib.suppress(OSError):
            fcntl.ioctl(descriptor, _SET_FLAGS, _SYNC_WAKE_UP)

    def close(self) -> None:
        """From then on, every call that would wait for it fails."""
        os.close(self._descriptor)

    def calls(self) -> Iterator[tuple[int, int, int, tuple[int, ...]]]:
        """The ticket, thread, number and registers of each, until the last process has gone."""
        waiting = select.poll()
        waiting.register(self._descriptor, select.POLLIN)
        while waiting.poll()[0][1] != select.POLLHUP:
            notification = bytearray(_NOTIFICATION.size)
            try:
                fcntl.ioctl(self._descriptor, _RECEIVE, notification)
            except OSError:
                # The caller was interrupted or killed.
                continue
            fields = _NOTIFICATION.unpack(notification)
            yield fields[0], fields[1], fields[3], fields[6:]

    def let_through(self, ticket: int) -> None:
        self.answer(ticket, flags=_CONTINUE)

    def answer(self, ticket: int, value: int = 0, error: int = 0, flags: int = 0) -> bool:
        """False if the caller no longer waits."""
        try:
            fcntl.ioctl(self._descriptor, _SEND, _RESPONSE.pack(ticket, value, -error, flags))
        except OSError:
            return False
        return True

    def hand_over(self, ticket: int, descriptor: int, flags: int) -> int:
        """Returns the descriptor's number in the caller."""
        request = bytearray(_DESCRIPTOR.pack(ticket, 0, descriptor, 0, flags))
        return int(fcntl.ioctl(self._descriptor, _ADD_DESCRIPTOR, request))
