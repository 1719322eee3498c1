"""Tells whether the client that sent a request is still there to answer."""

from __future__ import annotations

import math
import time
from collections.abc import Callable
from typing import Any

Json = dict[str, Any]

WAITING_TYPE = "nbwarden_waiting"
# A server may drop a message, and a connection the response.
REPEAT_SECONDS = 1.0
# As long as a client waits for a dropped connection.
SILENCE_SECONDS = 60.0
# For a client that has been silent before.
SHORT_SILENCE_SECONDS = 3.0
# Short, so that an interrupt lands on every system.
POLL_SECONDS = 0.05


class Presence:
    def __init__(self, kernel: Any) -> None:
        self.is_absent = False
        self._kernel = kernel
        self._heard_at = 0.0
        self._has_left = False

    def hear(self, leaves: bool = False) -> None:
        self._heard_at = time.monotonic()
        self.is_absent = self._has_left = leaves

    def call(
        self, request: Json, kind: str, content: Json, silence: float = SILENCE_SECONDS
    ) -> Callable[[], bool]:
        """Gives a function to poll: it repeats the message, and says if a client may yet answer."""
        started = time.monotonic()
        due = -math.inf

        def is_attended() -> bool:
            nonlocal due
            now = time.monotonic()
            if now >= due:
                due = now + REPEAT_SECONDS
                self._kernel.session.send(self._kernel.iopub_socket, kind, content, request)
            longest = min(silence, SHORT_SILENCE_SECONDS) if self.is_absent else silence
            if self._has_left or now - max(started, self._heard_at) > longest:
                self.is_absent = True
                return False
            return True

        return is_attended
