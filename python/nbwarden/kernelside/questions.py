"""Asks the client's user about an effect, while the cell and its clock wait."""

from __future__ import annotations

import threading
import time
from typing import Any

from .limit import Limit

Json = dict[str, Any]

MESSAGE_TYPE = "nbwarden_question"
# A server may drop the message, and a connection the answer.
REPEAT_SECONDS = 2.0
# A client responds to each repeat. One that is silent for this long has gone.
ABSENT_SECONDS = 60.0
# Short, so that an interrupt lands on every system.
POLL_SECONDS = 0.05


class Questions:
    def __init__(self, kernel: Any, request: Json, limit: Limit) -> None:
        self._kernel = kernel
        self._request = request
        self._limit = limit
        self._one_at_a_time = threading.RLock()
        self._id = 0
        self._rights: list[Json] | None = None
        self._answered = threading.Event()
        self._heard_at = 0.0
        self._closed = False

    def ask(self, block: Json) -> list[Json]:
        """The rights that the person adds; none for no, or if nobody answers."""
        with self._one_at_a_time:
            if self._closed or self._limit.stopped:
                return []
            self._id += 1
            self._rights = None
            self._answered.clear()
            self._limit.pause()
            try:
                return self._wait(block)
            finally:
                if not self._closed:
                    self._limit.resume()

    def hear(self, answer: Json | None) -> None:
        """Any word from the client shows that it is still there."""
        self._heard_at = time.monotonic()
        if answer and answer["id"] == self._id:
            self._rights = answer["rights"]
            self._answered.set()

    def close(self) -> None:
        """Denies what a thread still asks when its cell ends."""
        self._closed = True

    def _wait(self, block: Json) -> list[Json]:
        self._heard_at = due = time.monotonic()
        while not self._closed and not self._limit.stopped:
            now = time.monotonic()
            if now - self._heard_at > ABSENT_SECONDS:
                self._closed = True
                self._limit.resume()
            elif now >= due:
                due = now + REPEAT_SECONDS
                content = {"id": self._id, "block": block}
                kernel = self._kernel
                kernel.session.send(kernel.iopub_socket, MESSAGE_TYPE, content, self._request)
            if self._answered.wait(POLL_SECONDS):
                return self._rights or []
        return []
