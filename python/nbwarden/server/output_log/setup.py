"""Joins the log to a server."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

from jupyter_server.gateway.managers import GatewayMappingKernelManager
from jupyter_server.serverapp import ServerApp
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from jupyter_server.utils import url_path_join

from ..server_documents import follow_rooms
from .connection import with_recording
from .handler import PingHandler, RecordHandler, RemovalHandler
from .recorder import Recorder
from .store import Store

CONNECTION_KEY = "kernel_websocket_connection_class"
#: The page has its own words for each: see src/lab/recovery/unrecorded.ts.
CAUSES = {
    "gateway": "a gateway's kernels publish it on another machine",
    "connection": f"another extension has replaced ServerApp.{CONNECTION_KEY}",
    "storage": "the notebooks are not on this server's disk",
}


def refuse_recording(app: ServerApp, cause: str) -> None:
    app.log.warning("nbwarden cannot recover output that a closed page misses: %s.", CAUSES[cause])
    app.web_app.settings.setdefault("page_config_data", {})["nbwardenUnrecorded"] = cause


def start_recording(app: ServerApp, root: Path) -> None:
    settings = app.web_app.settings
    if not issubclass(settings[CONNECTION_KEY], ZMQChannelsWebsocketConnection):
        is_gateway = isinstance(app.kernel_manager, GatewayMappingKernelManager)
        refuse_recording(app, "gateway" if is_gateway else "connection")
        return
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    store = Store(Path(app.data_dir, "nbwarden", "records", f"{name}.sqlite"))
    recorder = Recorder(app.kernel_manager, store, app.log)
    settings[CONNECTION_KEY] = with_recording(settings[CONNECTION_KEY], recorder)
    settings["page_config_data"]["nbwardenRecords"] = True
    follow_rooms(recorder.note_replaced)
    route = url_path_join(app.base_url, "nbwarden", "record")
    options = {"recorder": recorder}
    app.web_app.add_handlers(  # type: ignore[no-untyped-call]
        ".*$",
        [
            (route, RecordHandler, options),
            (f"{route}/ping", PingHandler, options),
            (f"{route}/remove", RemovalHandler, options),
        ],
    )

    async def follow_file(logger: Any, schema_id: str, data: dict[str, str]) -> None:
        if data["action"] == "rename":
            recorder.move(data["source_path"].strip("/"), data["path"].strip("/"))
        elif data["action"] == "delete":
            recorder.move(data["path"].strip("/"), None)

    assert app.event_logger is not None
    app.event_logger.add_listener(
        schema_id=app.contents_manager.event_schema_id, listener=follow_file
    )
