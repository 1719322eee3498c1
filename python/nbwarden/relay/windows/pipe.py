"""The pipe to the command line, which is the relay's standard input and output."""

from __future__ import annotations

import contextlib
import io
import os
import socket
import threading

from .. import pipe

_CHUNK = 1 << 16


def detach(_: int) -> int:
    """Keeps the standard streams from kernels. Returns a socket that stands in for them."""
    # A copy is not inherited, and `FileIO` reads and writes it as bytes.
    source, sink = io.FileIO(os.dup(0)), io.FileIO(os.dup(1), "w")
    null = os.open(os.devnull, os.O_RDWR)
    os.dup2(null, 0)
    os.dup2(null, 1)
    ours, theirs = socket.socketpair()
    for end in (ours, theirs):
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    threading.Thread(target=_pass_in, args=(source, theirs), daemon=True).start()
    threading.Thread(target=_pass_out, args=(theirs, io.BufferedWriter(sink)), daemon=True).start()
    return ours.detach()


def _pass_in(source: io.FileIO, relay: socket.socket) -> None:
    with contextlib.suppress(OSError):
        while data := source.read(_CHUNK):
            relay.sendall(data)
    relay.shutdown(socket.SHUT_WR)


def _pass_out(relay: socket.socket, sink: io.BufferedWriter) -> None:
    # A reader that has gone has closed our input too, which ends the relay.
    with contextlib.suppress(OSError):
        while data := relay.recv(_CHUNK):
            sink.write(data)
            sink.flush()


class Pipe(pipe.Pipe):
    def _unblock(self) -> None:
        self._socket = socket.socket(fileno=self.descriptor)
        self._socket.setblocking(False)

    def _write(self, batch: list[memoryview]) -> int:
        return self._socket.send(b"".join(part[:_CHUNK] for part in _leading(batch)))

    def _read(self) -> bytes:
        return self._socket.recv(_CHUNK)


def _leading(batch: list[memoryview]) -> list[memoryview]:
    """Up to the first long part, so that a large message is not copied for each write."""
    last = next((at for at, part in enumerate(batch) if len(part) > _CHUNK), len(batch))
    return batch[: last + 1]
