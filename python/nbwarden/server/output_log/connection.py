"""Shows the recorder which clients are connected, and which cells they send."""

from __future__ import annotations

import json
from contextlib import suppress
from typing import Any

import zmq
from jupyter_server.services.kernels.connection.base import deserialize_msg_from_ws_v1

from .recorder import Recorder


def _execute_request(message: str | bytes) -> tuple[str, dict[str, Any], str] | None:
    """Its id, metadata and code, in either of the WebSocket's protocols."""
    if isinstance(message, str):
        parsed = json.loads(message)
        header, metadata, content = parsed["header"], parsed["metadata"], parsed["content"]
    else:
        # Only a comm sends buffers, which may be large, and only the header says what this is.
        if b'"execute_request"' not in message[:1000]:
            return None
        _, parts = deserialize_msg_from_ws_v1(message)  # type: ignore[no-untyped-call]
        header, _, metadata, content = map(json.loads, parts[:4])
    if header["msg_type"] != "execute_request":
        return None
    return header["msg_id"], metadata, content["code"]


def with_recording(connection_class: type[Any], recorder: Recorder) -> type[Any]:
    class RecordedConnection(connection_class):  # type: ignore[misc]
        def connect(self) -> Any:
            recorder.sockets[self.session.session] = self.websocket_handler
            return super().connect()

        def disconnect(self) -> Any:
            if recorder.sockets.get(self.session.session) is self.websocket_handler:
                del recorder.sockets[self.session.session]
            # Else what a page said just before it closed, such as Stop, would be dropped.
            for stream in self.channels.values():
                if not stream.closed():
                    stream.flush(zmq.POLLOUT)
            return super().disconnect()

        def handle_incoming_message(self, message: str | bytes) -> None:
            # The kernel has the request first, so recording does not delay it.
            super().handle_incoming_message(message)
            if self.session.session in recorder.clients:
                with suppress(ValueError, LookupError, TypeError, AttributeError):
                    if request := _execute_request(message):
                        recorder.note_request(self.session.session, *request)

    return RecordedConnection
