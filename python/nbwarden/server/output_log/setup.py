"""Joins the log to a server."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path
from typing import Any

from jupyter_server.serverapp import ServerApp
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection
from jupyter_server.utils import url_path_join

from .connection import with_recording
from .handler import PingHandler, RecordHandler, RemovalHandler
from .recorder import Recorder
from .store import Store

CONNECTION_KEY = "kernel_websocket_connection_class"


def start_recording(app: ServerApp, root: Path) -> None:
    settings = app.web_app.settings
    # A gateway's kernels publish on another machine.
    if not issubclass(settings[CONNECTION_KEY], ZMQChannelsWebsocketConnection):
        return
    name = hashlib.sha256(os.fsencode(root)).hexdigest()[:16]
    store = Store(Path(app.data_dir, "nbwarden", "records", f"{name}.sqlite"))
    recorder = Recorder(app.kernel_manager, store, app.log)
    settings[CONNECTION_KEY] = with_recording(settings[CONNECTION_KEY], recorder)
    settings["page_config_data"]["nbwardenRecords"] = True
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
