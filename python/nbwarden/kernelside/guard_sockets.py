"""What sockets do without an audit event: send on an open connection, and resolve a name."""

from __future__ import annotations

import socket
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .guard_patch import Function, argument, around, before

if TYPE_CHECKING:
    from .guard_rules import Judge

_INTERNET = (socket.AF_INET, socket.AF_INET6)

# A client connects to an address, while `okHosts` holds the name that it looked up.
_names: dict[str, set[str]] = {}


def install() -> None:
    around(socket, "getaddrinfo", _getaddrinfo)
    around(socket, "gethostbyname", _gethostbyname)
    # The audit event of `connect` comes only after the name was resolved.
    before(socket.socket, "connect connect_ex", lambda judge, args, _: reach(judge, *args[:2]))
    before(socket.socket, "send sendall sendfile sendmsg", _send)


def patch(ssl: ModuleType) -> None:
    before(ssl.SSLSocket, "send write", _send)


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


def look_up(judge: Judge, host: Any, port: Any = None, *_: Any) -> None:
    name = _text(host or "").lower()
    if name not in ("", "localhost", socket.gethostname().lower()) and not _is_address(name):
        judge.network(name, int(port) or None if str(port).isdigit() else None, any_port=True)


def look_up_address(judge: Judge, address: Any) -> None:
    host = _text(address[0] if isinstance(address, tuple) else address)
    if not _is_address(host):
        look_up(judge, host)
    elif not host.startswith("127.") and host not in ("::1", "::", "0.0.0.0"):
        judge.network(host, aliases=_names.get(host, ()), any_port=True)


def _send(judge: Judge, args: tuple[Any, ...], _: object) -> None:
    sock = args[0]
    if sock.family in _INTERNET:
        try:
            peer = sock.getpeername()
        except OSError:
            return
        reach(judge, sock, peer)


def _getaddrinfo(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    found = original(*args, **kwargs)
    for *_, address in found:
        _remember(address[0], argument(args, kwargs, 0, "host"))
    return found


def _gethostbyname(original: Function, host: Any) -> Any:
    address = original(host)
    _remember(address, host)
    return address


def _remember(address: str, host: Any) -> None:
    if host and _text(host) != address:
        _names[address] = {*_names.get(address, ()), _text(host)}


def _is_address(host: str) -> bool:
    return ":" in host or host.replace(".", "").isdigit()


def _text(host: Any) -> str:
    return host.decode(errors="replace") if isinstance(host, bytes) else str(host)
