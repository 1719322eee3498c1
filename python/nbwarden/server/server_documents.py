"""Works beside jupyter-server-documents, which jupyter-ai 3 installs.

It runs Shift+Enter on the server, in a "room" for each notebook, and writes the output into
the shared document. It has no hooks, so this file keeps to the releases that it is tested with.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from jupyter_server.serverapp import ServerApp
from jupyter_server.services.kernels.connection.channels import ZMQChannelsWebsocketConnection

PACKAGE = "jupyter_server_documents"
KNOWN_RELEASES = "0.3."


def _known_module(name: str) -> Any:
    """None unless the server has loaded a known release."""
    version = getattr(sys.modules.get(PACKAGE), "__version__", "")
    return sys.modules.get(f"{PACKAGE}.{name}") if version.startswith(KNOWN_RELEASES) else None


def dependable_connection(app: ServerApp, configured: type[Any]) -> type[Any]:
    """Jupyter's own class for kernel WebSockets, in place of the extension's.

    That one adds nothing, and would make a run hang: its connections share one ZeroMQ
    identity, so a second page takes the replies of the first, and it reports no kernel's death.
    """
    module = _known_module("websocket_connection")
    if configured is not getattr(module, "KernelWebsocketConnection", None):
        return configured
    app.log.info("nbwarden uses Jupyter's own kernel connection in place of that of %s.", PACKAGE)
    return ZMQChannelsWebsocketConnection


def follow_rooms(on_sent: Callable[[str, str], None]) -> None:
    """Calls `on_sent` with the notebook's path and the id of each cell that a room runs.

    It also keeps a room open for as long as its kernel lives.
    """
    room_class: Any = getattr(_known_module("rooms.ynotebook_room"), "YNotebookRoom", None)
    run_item = getattr(room_class, "_run_item", None)
    if run_item is None:
        return

    async def run_named_item(room: Any, item: Any) -> None:
        # As JupyterLab does. The kernel's execution log has no other way to tell the cell.
        room._kernel_client.session.metadata = {"cellId": item.cell_id}
        on_sent(room.file_api.get_path(), item.cell_id)
        await run_item(room, item)

    def is_inactive(room: Any) -> bool:
        # A room that is closed drops its running cell's output, and its successor has no kernel.
        has_kernel = getattr(room._kernel_manager, "has_kernel", False)
        return not has_kernel and inactive.fget(room)

    inactive = room_class.inactive
    room_class._run_item = run_named_item
    room_class.inactive = property(is_inactive)
