"""Updates widgets between two steps, since a message on shell would wait behind the whole plan."""

from __future__ import annotations

from typing import Any

from ..cell.presence import Json


def are_open(kernel: Any) -> bool:
    # A copy, since a thread may open one meanwhile.
    comms = list(kernel.comm_manager.comms.values())
    return any(comm.target_name == "jupyter.widget" for comm in comms)


def deliver(kernel: Any, content: Json) -> None:
    kernel.comm_manager.comm_msg(None, None, {"content": content, "buffers": []})
