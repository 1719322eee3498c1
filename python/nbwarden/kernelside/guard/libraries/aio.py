"""aiohttp, and aiodns, which it prefers where that is installed and which resolves in C."""

from __future__ import annotations

from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function, argument
from ..hooks import sockets
from ..hooks.wrap import around, before
from ..rules.judge import Judge


def patch(module: ModuleType) -> None:
    if module.__name__ == "aiohttp.connector":
        before(module.TCPConnector, "connect", _connect)
    else:
        around(module.DNSResolver, "getaddrinfo", _remember_addresses)
        before(module.DNSResolver, "getaddrinfo gethostbyname query query_dns", _look_up)


def _connect(judge: Judge, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    """Comes before each request and each redirect, even on a connection that is open."""
    url = argument(args, kwargs, 1, "req").url
    judge.network(url.raw_host, url.port)


def _look_up(judge: Judge, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    sockets.look_up(judge, argument(args, kwargs, 1, "host"), kwargs.get("port"))


def _remember_addresses(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    def remember(done: Any) -> None:
        if not done.cancelled() and done.exception() is None:
            for node in done.result().nodes:
                sockets.remember(node.addr[0], argument(args, kwargs, 1, "host"))

    future = original(*args, **kwargs)
    future.add_done_callback(remember)
    return future
