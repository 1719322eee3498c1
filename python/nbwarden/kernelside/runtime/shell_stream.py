"""A mend for ipykernel. The fork server runs this file alone, so it imports nothing of ours."""

from typing import Any


def reply_through_stream(kernel: Any) -> None:
    """Before 7.4, ipykernel 7 replies past its stream, which then misses a request for good."""
    manager: Any = getattr(getattr(kernel, "shell_channel_thread", None), "manager", None)
    if hasattr(manager, "_shell_socket"):
        manager._shell_socket = kernel.shell_stream
