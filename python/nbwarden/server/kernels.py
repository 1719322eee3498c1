"""Kernels for Verify Notebooks, which must not outlive a page that had no time to end them."""

from __future__ import annotations

import json
from time import monotonic
from typing import Any

from jupyter_client.jsonutil import json_default
from jupyter_core.utils import ensure_async
from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from tornado.ioloop import PeriodicCallback
from tornado.web import HTTPError, authenticated

# Longer than a page waits for a kernel to start or to reconnect.
ABANDONED_SECONDS = 180
CHECK_SECONDS: float = 10


class Reaper:
    """Shuts down each kernel in its care once nobody has been connected to it for a while."""

    def __init__(self, kernels: Any) -> None:
        self._kernels = kernels
        self._last_used: dict[str, float] = {}
        self._timer = PeriodicCallback(self._check, CHECK_SECONDS * 1000)

    def watch(self, kernel_id: str) -> None:
        self._last_used[kernel_id] = monotonic()
        if not self._timer.is_running():
            self._timer.start()

    async def _check(self) -> None:
        if not self._last_used:
            return
        # Only a listing brings a gateway's counts up to date.
        listing = await ensure_async(self._kernels.list_kernels())
        models = {model["id"]: model for model in listing}
        now = monotonic()
        for kernel_id, last_used in list(self._last_used.items()):
            model = models.get(kernel_id)
            if model and model.get("connections") != 0:
                self._last_used[kernel_id] = now
            elif now - last_used > ABANDONED_SECONDS:
                if model:
                    await ensure_async(self._kernels.shutdown_kernel(kernel_id))
                del self._last_used[kernel_id]


class KernelHandler(APIHandler):
    """Starts a kernel as the stock API does, and leaves it to the reaper."""

    auth_resource = "kernels"

    def initialize(self, reaper: Reaper) -> None:
        self.reaper = reaper

    @authenticated
    @authorized
    async def post(self) -> None:
        kernels: Any = self.kernel_manager
        path = self.get_query_argument("path", strip=False)
        match self.get_json_body():
            case {"name": str(name)}:
                pass
            case _:
                raise HTTPError(400, 'The body needs "name"')
        try:
            kernel_id = await ensure_async(kernels.start_kernel(kernel_name=name, path=path))
        except (OSError, KeyError) as error:
            # The stock reply would be "Unhandled error".
            self.set_status(422)
            await self.finish({"message": f"its kernel, {name}, could not start: {error}"})
            return
        self.reaper.watch(kernel_id)
        model = await ensure_async(kernels.kernel_model(kernel_id))
        await self.finish(json.dumps(model, default=json_default))
