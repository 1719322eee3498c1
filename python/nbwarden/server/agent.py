"""Passes an agent's requests to the page that has the notebook open. `file` is an absolute path."""

from __future__ import annotations

import asyncio
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from jupyter_server.utils import url_path_join
from tornado.web import HTTPError, authenticated

from .agent_pages import Json, PageGoneError, Pages, PageSocket

CLOSED = "The notebook has just been closed in JupyterLab. Read it again before you go on."
STUCK = (
    "The JupyterLab page that has this notebook open does not answer. Ask your user to bring"
    " its tab to the front or to close it, and read the notebook again before you go on."
)


class AgentHandler(APIHandler):
    auth_resource = "contents"

    def initialize(self, pages: Pages) -> None:
        self.pages = pages

    @property
    def file(self) -> str:
        return self.get_query_argument("file", strip=False)

    @authenticated
    @authorized
    async def get(self) -> None:
        """The page to ask, if there is one."""
        copies = self.pages.copies(self.file)
        # All at once, so that several pages that have gone cost one wait.
        checks = [asyncio.ensure_future(copy.page.is_there()) for copy in copies]
        for copy, is_there in zip(copies, checks, strict=True):
            if await is_there:
                await self.finish({"page": copy.page.id, "unsaved": copy.unsaved})
                return
        await self.finish({"page": None})

    @authenticated
    @authorized
    async def post(self) -> None:
        """The reply of `page` to the request in the body."""
        request = self.get_json_body()
        if not isinstance(request, dict):
            raise HTTPError(400, "The body must be a request")
        await self.finish(await self._reply(self.get_query_argument("page"), request))

    async def _reply(self, page: str, request: Json) -> Json:
        copies = self.pages.copies(self.file)
        asked = next((copy for copy in copies if copy.page.id == page), None)
        if asked is None:
            return {"refusal": CLOSED}
        try:
            reply = await asked.page.ask(asked.path, request)
        except PageGoneError:
            return {"refusal": CLOSED}
        except asyncio.TimeoutError:
            return {"refusal": STUCK}
        for other in (copy for copy in copies if copy is not asked):
            match request.get("kind"):
                case "post":
                    other.page.tell(other.path, request)
                case "apply" | "show":
                    other.page.tell(other.path, {"kind": "reload"})
        return reply


def agent_routes(base_url: str, root: Path) -> list[tuple[str, Any, Json]]:
    route = url_path_join(base_url, "api", "nbwarden", "agent")
    options = {"pages": Pages(root)}
    return [(route, AgentHandler, options), (f"{route}/page", PageSocket, options)]
