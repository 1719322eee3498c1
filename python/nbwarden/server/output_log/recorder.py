"""Knows which notebook each client shows, and passes its requests and their output to the store."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from time import monotonic
from typing import Any, TypeVar

from tornado.ioloop import IOLoop, PeriodicCallback

from .listener import Listener
from .request import ORDER_KEY, Request
from .store import Store

#: Messages are read in batches, which costs far less than a turn of the event loop for each.
BATCH_SECONDS = 0.25
CHECK_SECONDS = 2
#: How long a page stays the one that writes to a shared document, after it last asked.
WRITER_SECONDS = 10

STEP_KEYS = ("plan", "position", "outline", "start", "goesOnAfter")

T = TypeVar("T")


@dataclass
class Client:
    """A page's connection to the kernel of one notebook."""

    path: str
    kernel: str
    #: Whether Shift+Enter and JupyterLab's Run All are recorded too.
    stock: bool
    #: The index of each cell in the saved file, by the id that it has in this page.
    indexes: dict[str, int]

    def place(self, cell: str) -> dict[str, Any]:
        """Finds the cell in a file that gets new ids at each opening."""
        return {"index": self.indexes.get(cell), "firstCell": next(iter(self.indexes), None)}


class Recorder:
    def __init__(self, kernels: Any, store: Store, log: logging.Logger) -> None:
        self.store = store
        self.clients: dict[str, Client] = {}
        #: The WebSocket handler of each client that is connected.
        self.sockets: dict[str, Any] = {}
        self._kernels = kernels
        self._log = log
        self._listeners: dict[str, Listener] = {}
        self._writers: dict[str, tuple[str, float]] = {}
        self._disk = ThreadPoolExecutor(1, "nbwarden-record")
        self._is_due = False
        self._timer = PeriodicCallback(self.flush, CHECK_SECONDS * 1000)
        self._in_background(store.expire)

    def watch(self, id: str, client: Client) -> None:
        """Raises HTTP 404 if there is no such kernel."""
        kernel = self._kernels.get_kernel(client.kernel)
        if client.kernel not in self._listeners:
            self._listeners[client.kernel] = Listener(kernel, self._flush_soon)
        self.clients[id] = client
        listener = self._listeners[client.kernel]
        for request in listener.requests.values():
            place = client.place(request.cell)
            if request.facts["client"] == id and not place.items() <= request.facts.items():
                request.facts.update(place)
                listener.changed[request.id] = request
        if not self._timer.is_running():
            self._timer.start()

    def note_request(self, sender: str, id: str, metadata: dict[str, Any], code: str) -> None:
        client, cell = self.clients[sender], metadata.get("cellId")
        if not isinstance(cell, str):
            return
        facts = {"client": sender, "kernel": client.kernel, **client.place(cell)}
        match metadata.get(ORDER_KEY):
            case {"step": {"plan": str()} as step}:
                facts["step"] = {key: step[key] for key in STEP_KEYS if key in step}
        request = Request(id, client.path, cell, code, facts)
        request.is_recorded = client.stock or ORDER_KEY in metadata
        self._listeners[client.kernel].add(request)
        self._flush_soon()

    def note_replaced(self, path: str, cell: str) -> None:
        """The server runs this cell and keeps its output itself, so none older may come back."""
        self.flush()
        request = Request("", path, cell, "", {})
        request.is_recorded = False
        self._in_background(self.store.write, [request.take_change()])

    def open_requests(self, path: str) -> list[str]:
        return [
            request.id
            for listener in self._listeners.values()
            for request in listener.requests.values()
            if request.path == path and request.is_open
        ]

    def clear_open(self, path: str, ids: list[str]) -> list[str]:
        """Drops what these requests have printed so far. Returns those that are over."""
        self.flush()
        is_open = set(self.open_requests(path))
        for listener in self._listeners.values():
            for id in is_open.intersection(ids, listener.requests):
                listener.requests[id].clear()
                listener.changed[id] = listener.requests[id]
        self.flush()
        return [id for id in ids if id not in is_open]

    def processes(self) -> list[str]:
        return [listener.process for listener in self._listeners.values()]

    def elect_writer(self, path: str, client: str) -> bool:
        """Two pages that put the same output in a shared document would leave it there twice."""
        writer, since = self._writers.get(path, (client, 0))
        if writer != client and writer in self.sockets and monotonic() - since < WRITER_SECONDS:
            return False
        self._writers[path] = (client, monotonic())
        return True

    def move(self, path: str, to: str | None) -> None:
        self.flush()
        self._in_background(self.store.move, path, to)
        if to is None:
            return
        holders: list[Client | Request] = [*self.clients.values()]
        for listener in self._listeners.values():
            holders += listener.requests.values()
        for holder in holders:
            if holder.path == path or holder.path.startswith(f"{path}/"):
                holder.path = to + holder.path[len(path) :]

    def flush(self) -> None:
        changes = []
        for kernel_id, listener in list(self._listeners.items()):
            if kernel_id in self._kernels:
                listener.notice_restart()
                listener.drain()
            else:
                listener.lose_all()
                listener.close()
                del self._listeners[kernel_id]
                self.clients = {
                    id: client for id, client in self.clients.items() if client.kernel != kernel_id
                }
            for request in listener.changed.values():
                if not request.is_open:
                    request.facts.setdefault("wasShown", request.facts["client"] in self.sockets)
            changes += [request.take_change() for request in listener.changed.values()]
            listener.changed.clear()
        if changes:
            self._in_background(self.store.write, changes)
        if not self._listeners:
            self._timer.stop()

    def on_disk(self, work: Callable[..., T], *args: Any) -> asyncio.Future[T]:
        """Runs a method of the store, after the writes before it and off the event loop."""
        return asyncio.wrap_future(self._disk.submit(work, *args))

    def _flush_soon(self) -> None:
        def flush() -> None:
            self._is_due = False
            self.flush()

        if not self._is_due:
            self._is_due = True
            IOLoop.current().call_later(BATCH_SECONDS, flush)

    def _in_background(self, work: Callable[..., None], *args: Any) -> None:
        def report(done: Future[None]) -> None:
            if error := done.exception():
                self._log.warning("nbwarden could not write its log of output: %s", error)

        self._disk.submit(work, *args).add_done_callback(report)
