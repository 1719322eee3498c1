"""The relay's side of one request for a fork server with libraries."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any


class PreloadRequest:
    def __init__(self, on_answer: Callable[[dict[str, Any]], None]) -> None:
        #: The server writes its answer to the second, and closes it.
        self.descriptor, self.servers_end = os.pipe()
        os.set_blocking(self.descriptor, False)
        self._on_answer = on_answer
        self._received = b""

    def read(self) -> bool:
        """Whether it has been answered. A server that dies gives an empty answer."""
        try:
            while data := os.read(self.descriptor, 1 << 20):
                self._received += data
        except BlockingIOError:
            return False
        os.close(self.descriptor)
        try:
            answer = json.loads(self._received)
        except ValueError:
            answer = {}
        self._on_answer(answer)
        return True
