"""The HTTP side of the log. `path` names a notebook, and `client` a page's kernel connection."""

from __future__ import annotations

import asyncio
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from tornado.web import HTTPError, authenticated
from tornado.websocket import WebSocketClosedError

from .recorder import Client, Recorder

PONG_SECONDS = 5

T = TypeVar("T")


class _Handler(APIHandler):
    auth_resource = "contents"
    # A page that polls must not keep an idle server from being culled.
    _track_activity = False

    def initialize(self, recorder: Recorder) -> None:
        self.recorder = recorder

    @property
    def notebook(self) -> str:
        return self.get_query_argument("path", strip=False).strip("/")

    async def _on_disk(self, work: Callable[..., T], *args: Any) -> T:
        try:
            return await self.recorder.on_disk(work, *args)
        except (sqlite3.Error, OSError) as error:
            raise HTTPError(422, "The log of output cannot be read: %s", error) from None


class RecordHandler(_Handler):
    @authenticated
    @authorized
    async def put(self) -> None:
        """Records the cells that this client sends from now on."""
        match self.get_json_body():
            case {"kernel": str(kernel), "stock": bool(stock), "cells": list(cells)}:
                indexes = {str(cell): index for index, cell in enumerate(cells)}
                client = Client(self.notebook, kernel, stock, indexes)
                self.recorder.watch(self.get_query_argument("client"), client)
                await self.finish({})
            case _:
                raise HTTPError(400, 'The body needs "kernel", "stock" and "cells"')

    @authenticated
    @authorized
    async def get(self) -> None:
        """The requests that changed after the version `after`."""
        recorder, path = self.recorder, self.notebook
        client, after = self.get_query_argument("client"), self.get_query_argument("after")
        if not after.isdecimal():
            raise HTTPError(400, '"after" must be a whole number')
        recorder.flush()
        open_requests, processes = recorder.open_requests(path), recorder.processes()
        requests = await self._on_disk(recorder.store.requests, path, int(after))
        is_shared = "shared" in self.request.query_arguments
        await self.finish(
            {
                "requests": requests,
                "open": open_requests,
                "connected": [id for id in recorder.sockets if id in recorder.clients],
                "processes": processes,
                "mayWrite": not is_shared or recorder.elect_writer(path, client),
            }
        )

    @authenticated
    @authorized
    async def post(self) -> None:
        """The output of the requests in the body, each after the version given."""
        store = self.recorder.store
        await self.finish(await self._on_disk(store.chunks, self.notebook, self._versions()))

    @authenticated
    @authorized
    async def patch(self) -> None:
        """Drops the requests in the body, which are saved or discarded up to the version given."""
        self.recorder.flush()
        await self._on_disk(self.recorder.store.release, self.notebook, self._versions())
        await self.finish({})

    def _versions(self) -> dict[str, Any]:
        body = self.get_json_body()
        if not isinstance(body, dict) or not all(isinstance(v, int | None) for v in body.values()):
            raise HTTPError(400, "The body must give a version for each request")
        return body


class RemovalHandler(_Handler):
    @authenticated
    @authorized
    async def post(self) -> None:
        """Drops the requests in `whole`, and the output that those in `soFar` have given."""
        match self.get_json_body():
            case {"whole": list(whole), "soFar": list(so_far)}:
                ended = self.recorder.clear_open(self.notebook, [str(id) for id in so_far])
                ids = [*map(str, whole), *ended]
                await self._on_disk(self.recorder.store.remove, self.notebook, ids)
                await self.finish({})
            case _:
                raise HTTPError(400, 'The body needs "whole" and "soFar"')


class PingHandler(_Handler):
    """Says whether a client's WebSocket still carries anything. A browser cannot ping."""

    @authenticated
    @authorized
    async def get(self) -> None:
        await self.finish({"answers": await self._answers(self.get_query_argument("client"))})

    async def _answers(self, client: str) -> bool:
        socket = self.recorder.sockets.get(client)
        if socket is None:
            return False
        before = socket.last_pong
        with suppress(WebSocketClosedError):
            socket.ping()
            for _ in range(PONG_SECONDS * 20):
                await asyncio.sleep(0.05)
                if socket.last_pong != before:
                    return True
        return False
