"""Asks the client's user about an effect, while the cell and its clock wait."""

from __future__ import annotations

import threading

from .limit import Limit
from .presence import POLL_SECONDS, Json, Presence

MESSAGE_TYPE = "nbwarden_question"


class Questions:
    def __init__(self, presence: Presence, request: Json, limit: Limit) -> None:
        self._presence = presence
        self._request = request
        self._limit = limit
        self._id = 0
        self._rights: list[Json] = []
        self._answered = threading.Event()
        self._closed = False

    def ask(self, block: Json) -> list[Json]:
        """The rights that the person adds; none for no, or if nobody answers. One at a time."""
        self._id += 1
        self._answered.clear()
        content = {"id": self._id, "block": block}
        is_attended = self._presence.call(self._request, MESSAGE_TYPE, content)
        self._limit.pause()
        try:
            while not self._closed and not self._limit.stopped and is_attended():
                if self._answered.wait(POLL_SECONDS):
                    return self._rights
            return []
        finally:
            if not self._closed:
                self._limit.resume()

    def answer(self, answer: Json) -> None:
        if answer["id"] == self._id:
            self._rights = answer["rights"]
            self._answered.set()

    def close(self) -> None:
        """Denies what a thread still asks when its cell ends."""
        self._closed = True
