"""Tells when a kernel is racing through a queue of quick cells.

Passing on each of their messages by itself wakes three processes, which costs more than the cell.
So the relay then lets a few cells' messages gather.
"""

from __future__ import annotations

import time

GATHER_SECONDS = 0.008
#: Replies that come closer together than this are of quick cells.
QUICK_SECONDS = 0.025
LEAST_QUICK_REPLIES = 4
#: With this many requests in its queue, the kernel does not run dry while the relay rests.
LEAST_QUEUED = 12


class Burst:
    def __init__(self) -> None:
        self._queued = 0
        self._quick_replies = 0
        self._replied_at = 0.0

    def note_request(self, header: bytes) -> None:
        self._queued += b'"execute_request"' in header

    def note_message(self, header: bytes) -> None:
        if b'"execute_reply"' in header:
            self._quick_replies = self._quick_replies + 1 if self._is_recent() else 0
            self._queued, self._replied_at = self._queued - 1, time.monotonic()
        elif b'"nbwarden_' in header:
            # The kernel waits for an answer.
            self._quick_replies = 0

    def is_on(self) -> bool:
        is_racing = self._quick_replies >= LEAST_QUICK_REPLIES and self._is_recent()
        return is_racing and self._queued >= LEAST_QUEUED

    def _is_recent(self) -> bool:
        return time.monotonic() - self._replied_at < QUICK_SECONDS
