"""The pages that have notebooks open, and the requests that agents put to them."""

from __future__ import annotations

import asyncio
import itertools
import json
import os
import uuid
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from time import monotonic
from typing import Any

from jupyter_core.utils import ensure_async
from jupyter_server.base.handlers import JupyterHandler
from jupyter_server.base.websocket import WebSocketMixin
from tornado.web import HTTPError, authenticated
from tornado.websocket import WebSocketClosedError, WebSocketHandler

PONG_SECONDS: float = 4
REPLY_SECONDS: float = 20
LARGEST_REPLY = 512 * 2**20

Json = dict[str, Any]


class PageGoneError(Exception):
    """The page closed before it replied."""


class PageSocket(WebSocketMixin, WebSocketHandler, JupyterHandler):
    """One page. It says what it has open when that changes, and otherwise only replies."""

    auth_resource = "contents"

    def initialize(self, pages: Pages) -> None:
        self.id = uuid.uuid4().hex
        #: For each open notebook's path, whether it has unsaved work.
        self.notebooks: dict[str, bool] = {}
        self.focused_at = 0.0
        self._pages = pages
        self._heard = asyncio.Event()
        self._numbers = itertools.count()
        self._waiting: dict[int, asyncio.Future[Json | None]] = {}

    @property
    def max_message_size(self) -> int:
        return LARGEST_REPLY

    @authenticated
    async def get(self, *args: Any, **kwargs: Any) -> None:  # type: ignore[override]
        user, resource = self.current_user, self.auth_resource
        if not await ensure_async(self.authorizer.is_authorized(self, user, "write", resource)):
            raise HTTPError(403)
        await WebSocketHandler.get(self, *args, **kwargs)

    def open(self, *args: Any, **kwargs: Any) -> None:
        super().open(*args, **kwargs)
        self.set_nodelay(True)
        self._pages.sockets[self.id] = self

    def on_message(self, message: str | bytes) -> None:
        self._heard.set()
        match json.loads(message):
            case {"notebooks": dict(notebooks), "focused": bool(focused)}:
                self.notebooks = {path: unsaved is True for path, unsaved in notebooks.items()}
                if focused:
                    self.focused_at = monotonic()
            case {"number": int(number), "reply": dict(reply)}:
                self._settle(number, reply)

    def on_pong(self, data: bytes) -> None:
        super().on_pong(data)  # type: ignore[no-untyped-call]
        self._heard.set()

    def on_close(self) -> None:
        self._pages.sockets.pop(self.id, None)
        self._heard.set()
        for number in list(self._waiting):
            self._settle(number, None)

    async def is_there(self) -> bool:
        """A browser answers a ping even while its page is busy. One that does not is let go."""
        self._heard.clear()
        try:
            self.ping()
            await asyncio.wait_for(self._heard.wait(), PONG_SECONDS)
        except (WebSocketClosedError, asyncio.TimeoutError):
            self.close()
            self.on_close()
        return self.id in self._pages.sockets

    def tell(self, path: str, request: Json, number: int | None = None) -> None:
        with suppress(WebSocketClosedError):
            sent = self.write_message({"number": number, "path": path, "request": request})
            sent.add_done_callback(lambda done: done.cancelled() or done.exception())

    async def ask(self, path: str, request: Json) -> Json:
        """Raises `PageGoneError`, or `asyncio.TimeoutError` if the page is stuck."""
        number = next(self._numbers)
        self._waiting[number] = asyncio.get_running_loop().create_future()
        try:
            self.tell(path, request, number)
            reply = await asyncio.wait_for(self._waiting[number], REPLY_SECONDS)
        finally:
            del self._waiting[number]
        if reply is None:
            raise PageGoneError
        return reply

    def _settle(self, number: int, reply: Json | None) -> None:
        waiting = self._waiting.get(number)
        if waiting and not waiting.done():
            waiting.set_result(reply)


@dataclass(frozen=True)
class OpenCopy:
    """A notebook as one page has it."""

    page: PageSocket
    path: str
    unsaved: bool


class Pages:
    def __init__(self, root: Path) -> None:
        self.sockets: dict[str, PageSocket] = {}
        self._root = root

    def copies(self, file: str) -> list[OpenCopy]:
        """Those with unsaved work come first, and then the one that the person used last."""
        real = os.path.realpath(file)
        found = [
            OpenCopy(page, path, unsaved)
            for page in self.sockets.values()
            for path, unsaved in page.notebooks.items()
            if os.path.realpath(self._root / path) == real
        ]
        return sorted(found, key=lambda copy: (copy.unsaved, copy.page.focused_at), reverse=True)
