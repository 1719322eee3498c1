"""A kernel's ZMQ sockets. Messages pass as raw frames, so that numbers keep their form."""

from __future__ import annotations

import contextlib
import hmac
import json
import os
import socket
import time
from collections.abc import Iterator
from typing import Any

import zmq

DELIMITER = b"<IDS|MSG>"
PORTS = ["shell", "iopub", "stdin", "control", "hb"]
# Nobody can answer on stdin, so it stays unconnected.
SOCKET_TYPES = {"iopub": zmq.SUB, "shell": zmq.DEALER, "control": zmq.DEALER}
# pyzmq's methods for whole messages spend most of their time on checks and enums.
SOCKET: Any = zmq.backend.Socket
SEND_MORE, NO_WAIT = int(zmq.SNDMORE), int(zmq.NOBLOCK)


def free_ports() -> list[int]:
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in PORTS]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


class Channels:
    def __init__(self, stem: str, transport: str) -> None:
        """Writes the connection file, `stem` plus `.json`, and connects."""
        self.connection_file = f"{stem}.json"
        #: Marks the relay's own requests.
        self.session = os.urandom(16).hex()
        self._key = os.urandom(32).hex().encode()
        self._signer = hmac.new(self._key, digestmod="sha256")
        self._files = [self.connection_file]
        if transport == "ipc":
            ip, separator, numbers = stem, "-", [1, 2, 3, 4, 5]
            self._files += [f"{stem}-{number}" for number in numbers]
        else:
            ip, separator, numbers = "127.0.0.1", ":", free_ports()
        ports = dict(zip(PORTS, numbers, strict=True))
        with open(self.connection_file, "w") as file:
            info = {
                "transport": transport,
                "ip": ip,
                "key": self._key.decode(),
                "signature_scheme": "hmac-sha256",
                "kernel_name": "",
            }
            json.dump(info | {f"{name}_port": port for name, port in ports.items()}, file)
        self.sockets: dict[str, zmq.Socket[bytes]] = {}
        for name, kind in SOCKET_TYPES.items():
            channel: zmq.Socket[bytes] = zmq.Context.instance().socket(kind)
            self.sockets[name] = channel
            channel.linger = 0
            channel.reconnect_ivl = 10
            # With a limit, ZMQ drops messages, `idle` among them.
            channel.rcvhwm = channel.sndhwm = 0
            if kind == zmq.SUB:
                channel.subscribe(b"")
            channel.connect(f"{transport}://{ip}{separator}{ports[name]}")

    def send(self, channel: str, parts: list[bytes]) -> None:
        target = self.sockets[channel]
        for frame in (DELIMITER, self._sign(parts), *parts[:-1]):
            SOCKET.send(target, frame, SEND_MORE)
        SOCKET.send(target, parts[-1])

    def request(self, channel: str, kind: str, content: object) -> None:
        header = {
            "msg_id": os.urandom(16).hex(),
            "msg_type": kind,
            "session": self.session,
            "username": "nbwarden",
            "date": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime()),
            "version": "5.3",
        }
        self.send(channel, [json.dumps(part).encode() for part in (header, {}, {}, content)])

    def receive(self, channel: str, most: int) -> Iterator[list[bytes]]:
        """The messages that wait: header, parent header, metadata, content and buffers."""
        source = self.sockets[channel]
        for _ in range(most):
            try:
                frame = source.recv(NO_WAIT, False)
            except zmq.Again:
                return
            frames = [frame.bytes]
            while frame.more:
                frame = source.recv(NO_WAIT, False)
                frames.append(frame.bytes)
            if DELIMITER in frames[:-5]:
                signature, *parts = frames[frames.index(DELIMITER) + 1 :]
                if hmac.compare_digest(signature, self._sign(parts)):
                    yield parts

    def close(self) -> None:
        for channel in self.sockets.values():
            channel.close()
        for path in self._files:
            with contextlib.suppress(FileNotFoundError):
                os.unlink(path)

    def _sign(self, parts: list[bytes]) -> bytes:
        signature = self._signer.copy()
        for part in parts[:4]:
            signature.update(part)
        return signature.hexdigest().encode()
