"""Reads one kernel's IOPub channel on a socket of its own, whether or not a page is connected."""

from __future__ import annotations

import json
import uuid
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import zmq

from .request import Request

DELIMITER = b"<IDS|MSG>"
#: So that a kernel that never pauses cannot hold up the server.
MOST_AT_ONCE = 20_000
#: A new kernel can run its first cell sooner than ZeroMQ's default wait of 100 to 200 ms ends.
RECONNECT_MS = 10


class Listener:
    """`on_message` tells of the first message after each `drain`. The others wait in the socket."""

    def __init__(self, kernel: Any, on_message: Callable[[], None]) -> None:
        self.kernel = kernel
        #: Ended ones too, since a thread may print after its cell.
        self.requests: dict[str, Request] = {}
        #: The requests with something to write, in the order of their first news.
        self.changed: dict[str, Request] = {}
        self._on_message = on_message
        #: For each client, its open requests in the order of their sending.
        self._queues: dict[str, dict[str, Request]] = {}
        self._last_of_cell: dict[tuple[str, str], Request] = {}
        #: The last parent header and its id, since messages come in long runs.
        self._parent = (b"", "")
        #: Names the kernel's present process.
        self.process = uuid.uuid4().hex
        self._ready = kernel.ready
        self._ports: list[int] = []
        self._stream: Any = None
        self._connect()

    def add(self, request: Request) -> None:
        self.notice_restart()
        request.facts["process"] = self.process
        self.changed[request.id] = request
        if request.is_recorded:
            self.requests[request.id] = request
            self._queues.setdefault(request.facts["client"], {})[request.id] = request

    def drain(self) -> None:
        if self._stream is None or self._stream.closed():
            return
        with suppress(zmq.Again):
            for _ in range(MOST_AT_ONCE):
                self._read(self._stream.socket.recv_multipart(zmq.NOBLOCK))
        self._stream.on_recv(self._wake)

    def notice_restart(self) -> None:
        # The manager makes a new future each time that it starts or ends the process.
        if self.kernel.ready is not self._ready:
            self._ready, self.process = self.kernel.ready, uuid.uuid4().hex
            self.lose_all()
        self._connect()

    def lose_all(self) -> None:
        self.drain()
        for queue in self._queues.values():
            self._lose_before(queue, None)

    def close(self) -> None:
        if self._stream is not None and not self._stream.closed():
            self._stream.close(linger=0)

    def _connect(self) -> None:
        if self.kernel.ports != self._ports and all(self.kernel.ports):
            self.close()
            self._ports = self.kernel.ports
            self._stream = self.kernel.connect_iopub()
            socket = self._stream.socket
            # Options count from the next `connect`.
            endpoint = socket.last_endpoint.decode()
            socket.disconnect(endpoint)
            socket.rcvhwm, socket.reconnect_ivl = 0, RECONNECT_MS
            socket.connect(endpoint)
            self._stream.on_recv(self._wake)

    def _wake(self, frames: list[bytes]) -> None:
        self._stream.stop_on_recv()
        self._read(frames)
        self._on_message()

    def _read(self, frames: list[bytes]) -> None:
        try:
            at = frames.index(DELIMITER) + 2
            header, parent, metadata, content = frames[at : at + 4]
            if parent != self._parent[0]:
                self._parent = (parent, json.loads(parent).get("msg_id"))
            if request := self.requests.get(self._parent[1]):
                self._take(request, json.loads(header), metadata, content)
        except (ValueError, LookupError, TypeError, AttributeError):
            # One message that breaks the protocol must not cost the others.
            return

    def _take(
        self, request: Request, header: dict[str, str], metadata: bytes, content: bytes
    ) -> None:
        kind = header["msg_type"]
        if kind == "error" and not self.kernel.parent.allow_tracebacks:
            hidden = [self.kernel.parent.traceback_replacement_message]
            error = {"ename": "ExecutionError", "evalue": "Execution error", "traceback": hidden}
            content = json.dumps(error).encode()
        if not request.add(kind, metadata, content):
            return
        self.changed[request.id] = request
        if kind not in ("execute_input", "status"):
            return
        queue = self._queues[request.facts["client"]]
        if not request.is_open:
            queue.pop(request.id, None)
            if not request.facts["started"]:
                self.requests.pop(request.id, None)
            return
        # A kernel takes one client's requests in order, so any before this one went astray.
        if request.id in queue:
            self._lose_before(queue, request)
        queue[request.id] = request
        request.facts.update(process=self.process, session=header["session"])
        earlier = self._last_of_cell.get((request.path, request.cell))
        if earlier and not earlier.is_open:
            self.requests.pop(earlier.id, None)
        self._last_of_cell[request.path, request.cell] = request

    def _lose_before(self, queue: dict[str, Request], stop: Request | None) -> None:
        while queue and (first := next(iter(queue.values()))) is not stop:
            del queue[first.id]
            first.end("lost")
            self.changed[first.id] = first
