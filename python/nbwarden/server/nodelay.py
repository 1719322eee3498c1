"""TCP_NODELAY for kernel WebSockets.

A run sends one cell at a time, and without this each round trip waits some
40 ms for a delayed ACK.
"""

from __future__ import annotations

from typing import Any


def without_delay(connection_class: type[Any]) -> type[Any]:
    """Extends whichever connection class the server was configured with."""

    class NoDelayConnection(connection_class):  # type: ignore[misc]
        def connect(self) -> Any:
            if self.websocket_handler.ws_connection is not None:
                self.websocket_handler.set_nodelay(True)
            return super().connect()

    return NoDelayConnection
