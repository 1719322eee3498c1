"""The pipe to Node.

A frame is its length and a kernel's number, 32 bits each, then a message in the layout of
Jupyter's `v1.kernel.websocket.jupyter.org`: a count, offsets, a channel's name and the parts.
Orders and events use the same layout, with their name as the channel and one JSON part.
"""

from __future__ import annotations

import json
import os
import struct
from collections import deque
from itertools import accumulate, pairwise
from typing import NamedTuple

HEAD = struct.Struct("<II")


class Frame(NamedTuple):
    kernel: int
    channel: str
    parts: list[bytes]


class Pipe:
    """Never blocks: a relay that waited for Node would stop reading its kernels."""

    def __init__(self, descriptor: int) -> None:
        self.descriptor = descriptor
        self._unblock()
        self.closed = False
        #: In bytes.
        self.unsent = 0
        self._backlog: deque[memoryview] = deque()
        self._unread = bytearray()

    def send(self, kernel: int, channel: str, parts: list[bytes]) -> None:
        parts = [channel.encode(), *parts]
        offsets = list(accumulate(map(len, parts), initial=8 * (len(parts) + 2)))
        table = struct.pack(f"<{len(offsets) + 1}Q", len(offsets), *offsets)
        self._backlog.append(memoryview(b"".join([HEAD.pack(offsets[-1], kernel), table, *parts])))
        self.unsent += len(self._backlog[-1])

    def tell(self, kernel: int, event: str, details: object) -> None:
        self.send(kernel, event, [json.dumps(details).encode()])

    def flush(self) -> None:
        while self._backlog:
            batch = [self._backlog[at] for at in range(min(len(self._backlog), 64))]
            try:
                written = self._write(batch)
            except BlockingIOError:
                return
            except ConnectionError:
                self.closed = True
                self._backlog.clear()
                self.unsent = 0
                return
            self.unsent -= written
            while self._backlog and written >= len(self._backlog[0]):
                written -= len(self._backlog.popleft())
            if written:
                self._backlog[0] = self._backlog[0][written:]

    def receive(self) -> list[Frame]:
        try:
            data = self._read()
        except BlockingIOError:
            return []
        except ConnectionError:
            data = b""
        self.closed = self.closed or not data
        self._unread += data
        frames = []
        while len(self._unread) >= HEAD.size:
            length, kernel = HEAD.unpack_from(self._unread)
            if len(self._unread) < HEAD.size + length:
                break
            body = bytes(self._unread[HEAD.size : HEAD.size + length])
            del self._unread[: HEAD.size + length]
            (count,) = struct.unpack_from("<Q", body)
            offsets = struct.unpack_from(f"<{count}Q", body, 8)
            channel, *parts = (body[start:end] for start, end in pairwise(offsets))
            frames.append(Frame(kernel, channel.decode(), parts))
        return frames

    def _unblock(self) -> None:
        os.set_blocking(self.descriptor, False)

    def _write(self, batch: list[memoryview]) -> int:
        return os.writev(self.descriptor, batch)

    def _read(self) -> bytes:
        return os.read(self.descriptor, 1 << 16)
