"""Shortens the way of requests and replies through ipykernel 7's thread for the shell channel."""

from __future__ import annotations

import re
from typing import Any

from .patches import Patch, patch
from .sleeping import SleepingLoop, send_frames

#: For that thread to go to sleep.
PATIENCE_SECONDS = 1.0
#: Of a request without buffers: its sender, a delimiter, its signature, its header and three more.
FRAMES, HEADER = 7, 3
SUBSHELL = re.compile(rb'subshell_id(?!": ?null)')
REPLY_SOCKET = "get_subshell_to_shell_channel_socket"


class ReplySocket:
    """Stands for the socket on which the main shell hands its replies to that thread."""

    def __init__(self, stream: Any, usual: Any) -> None:
        self._loop = SleepingLoop(stream.io_loop)
        self._stream = stream
        self._usual = usual
        self._is_direct = True

    def send_multipart(self, frames: list[Any], copy: bool = True) -> None:
        def send() -> None:
            send_frames(self._stream.socket, frames, copy)
            # Sending can swallow the sign that a request has come.
            self._stream._update_handler(self._stream._state)

        # Once one has gone the long way, a later one could overtake it.
        self._is_direct = self._is_direct and self._loop.stand_in(send, PATIENCE_SECONDS)
        if not self._is_direct:
            self._usual.send_multipart(frames, copy=copy)


def _reply_directly(manager: Any, stream: Any) -> Patch:
    socket_of = getattr(manager, REPLY_SOCKET)
    main = ReplySocket(stream, socket_of(None))
    return patch(manager, REPLY_SOCKET, lambda name: socket_of(name) if name else main)


def _forward_unread(kernel: Any, manager: Any, stream: Any) -> None:
    """ipykernel checks and parses a request to learn its subshell, and that shell does so again."""
    route, to_main = kernel.shell_channel_thread_main, manager.get_shell_channel_to_subshell_socket

    # A coroutine as ipykernel's is, so that both kinds of message keep their order.
    async def forward(frames: list[Any]) -> None:
        header = frames[HEADER].bytes if len(frames) == FRAMES else b""
        if b'"execute_request"' in header and not SUBSHELL.search(header):
            send_frames(to_main(None), frames, copy=False)
        else:
            await route(frames)

    stream.io_loop.add_callback(stream.on_recv, forward, copy=False)


def patches(kernel: Any) -> list[Patch]:
    manager = getattr(getattr(kernel, "shell_channel_thread", None), "manager", None)
    stream = kernel.shell_stream
    if not (hasattr(manager, REPLY_SOCKET) and SleepingLoop.fits(stream.io_loop)):
        return []
    _forward_unread(kernel, manager, stream)
    return [_reply_directly(manager, stream)]
