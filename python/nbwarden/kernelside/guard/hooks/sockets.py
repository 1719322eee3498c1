"""What sockets do without an audit event: send on an open connection, and resolve a name."""

from __future__ import annotations

import os
import socket
import weakref
from contextlib import suppress
from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function, argument
from ..rules import scope
from ..rules.judge import Judge, judge_of
from .wrap import around, before

_INTERNET = (socket.AF_INET, socket.AF_INET6)

# A client connects to an address, while `okHosts` holds the name that it looked up.
_names: dict[str, set[str]] = {}
# On Windows a socket pair is a connection over loopback, though it leads to no other process.
_pairs: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def install() -> None:
    around(socket, "getaddrinfo", _getaddrinfo)
    around(socket, "gethostbyname", _gethostbyname)
    for name in ("connect", "connect_ex"):
        around(socket.socket, name, _connect)
    before(socket.socket, "send sendall sendfile sendmsg", _send)
    if os.name == "nt":
        around(socket, "socketpair", _socketpair)


def patch(module: ModuleType) -> None:
    if module.__name__ == "ssl":
        before(module.SSLSocket, "send write", _send)
    else:
        before(module.HTTPConnection, "send", _send_http)


def reach(judge: Judge, sock: socket.socket, address: Any = None) -> None:
    if sock.family in _INTERNET and isinstance(address, tuple) and len(address) > 1:
        host = _text(address[0])
        judge.network(host, address[1], aliases=_names.get(host, ()))
    elif isinstance(address, (str, bytes)):
        judge.local_socket(_text(address))
    elif address is not None:
        judge.network(str(address))


def bind(judge: Judge, sock: socket.socket, address: Any) -> None:
    # Libraries bind port 0 to learn whether IPv6 works, or to find a free port.
    if not (isinstance(address, tuple) and address[1:2] == (0,)):
        reach(judge, sock, address)


def look_up(judge: Judge, host: Any, service: Any = None, *_: Any) -> None:
    name = _text(host or "").lower()
    port = (int(service) or None) if str(service).isdigit() else None
    is_own = port is None and name in ("localhost", socket.gethostname().lower())
    if name and not is_own and not _is_address(name):
        judge.network(name, port, any_port=True)


def look_up_address(judge: Judge, address: Any) -> None:
    host = _text(address[0] if isinstance(address, tuple) else address)
    if not _is_address(host):
        look_up(judge, host)
    elif not host.startswith("127.") and host not in ("::1", "::", "0.0.0.0"):
        judge.network(host, aliases=_names.get(host, ()), any_port=True)


def _send_http(judge: Judge, args: tuple[Any, ...], _: object) -> None:
    """By its own name, since an open connection's address may serve an allowed host too."""
    connection = args[0]
    if getattr(connection.sock, "family", None) in _INTERNET:
        judge.network(connection.host, connection.port)


def _send(judge: Judge, args: tuple[Any, ...], _: object) -> None:
    sock = args[0]
    if sock.family in _INTERNET and sock not in _pairs:
        try:
            peer = sock.getpeername()
        except OSError:
            return
        names = _names.get(peer[0], set())
        name = getattr(sock, "server_hostname", None) or min(names, default=peer[0])
        judge.network(name, peer[1], aliases={peer[0], *names})


def _connect(original: Function, sock: socket.socket, address: Any) -> Any:
    # The audit event comes only after a name was resolved.
    if (watch := scope.guarded()) is not None:
        reach(judge_of(watch), sock, address)
    result = original(sock, address)
    if sock.family in _INTERNET:
        with suppress(OSError):
            remember(sock.getpeername()[0], address[0])
    return result


def _socketpair(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    pair = original(*args, **kwargs)
    _pairs.update(pair)
    return pair


def _getaddrinfo(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    found = original(*args, **kwargs)
    for *_, address in found:
        remember(address[0], argument(args, kwargs, 0, "host"))
    return found


def _gethostbyname(original: Function, host: Any) -> Any:
    address = original(host)
    remember(address, host)
    return address


def remember(found: str | bytes, host: Any) -> None:
    address = _text(found)
    if host and _text(host) != address:
        _names[address] = {*_names.get(address, ()), _text(host)}


def _is_address(host: str) -> bool:
    return ":" in host or host.replace(".", "").isdigit()


def _text(host: Any) -> str:
    return host.decode(errors="replace") if isinstance(host, bytes) else str(host)
