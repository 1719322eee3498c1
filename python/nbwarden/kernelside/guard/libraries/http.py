"""Judges each HTTP request as a whole, so a kept-alive connection or a proxy changes nothing."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from ...runtime.wrapping import Function, replace
from ..hooks.wrap import around
from ..rules import scope
from ..rules.hosts import DEFAULT_PORTS
from ..rules.judge import judge_of
from ..rules.rights import Permit
from ..rules.scope import Origin, Watch, task_origin
from . import replaying

_NETWORK = Permit([{"effect": "network", "target": None}], "")

# Part of a cached request's key, which only the client knows.
_streamed = ContextVar("nbwarden_streamed", default=False)


def patch(module: ModuleType) -> None:
    if module.__name__ == "requests.adapters":
        around(module.HTTPAdapter, "send", _send_with_requests)
    else:
        _patch_httpx(module)
        _patch_async_httpx(module)


def _send_with_requests(
    send: Function, adapter: Any, request: Any, stream: Any = False, *args: Any, **kwargs: Any
) -> Any:
    watch = scope.guarded()
    if watch is not None and replaying.covers(watch, *_endpoint(request)):
        return replaying.answer_requests(watch, adapter, request, bool(stream))
    with _live(watch, "requests", request):
        return send(adapter, request, stream, *args, **kwargs)


def _patch_httpx(httpx: ModuleType) -> None:
    def send(original: Function, /, *args: Any, **kwargs: Any) -> Any:
        with _holding(_streamed, bool(kwargs.get("stream"))):
            return original(*args, **kwargs)

    def handle(original: Function, transport: Any, request: Any) -> Any:
        watch = scope.guarded()
        if watch is not None and replaying.covers(watch, *_endpoint(request)):
            return replaying.answer_httpx(watch, httpx, request, request.read(), _streamed.get())
        with _live(watch, httpx.__name__, request):
            return original(transport, request)

    around(httpx.Client, "send", send)
    around(httpx.HTTPTransport, "handle_request", handle)


def _patch_async_httpx(httpx: ModuleType) -> None:
    async def send(original: Function, /, *args: Any, **kwargs: Any) -> Any:
        with _holding(_streamed, bool(kwargs.get("stream"))):
            return await original(*args, **kwargs)

    async def handle(original: Function, transport: Any, request: Any) -> Any:
        watch = scope.guarded()
        if watch is not None and replaying.covers(watch, *_endpoint(request)):
            body = await request.aread()
            return replaying.answer_httpx(watch, httpx, request, body, _streamed.get())
        with _live(watch, httpx.__name__, request):
            return await original(transport, request)

    _around_coroutine(httpx.AsyncClient, "send", send)
    _around_coroutine(httpx.AsyncHTTPTransport, "handle_async_request", handle)


def _around_coroutine(owner: type, name: str, handler: Function) -> None:
    def make(original: Function) -> Function:
        @functools.wraps(original)
        async def stand_in(*args: Any, **kwargs: Any) -> Any:
            return await handler(original, *args, **kwargs)

        return stand_in

    replace(owner, name, make)


def _endpoint(request: Any) -> tuple[str, int | None]:
    url = urlsplit(str(request.url))
    return url.hostname or "", url.port or DEFAULT_PORTS.get(url.scheme)


@contextmanager
def _live(watch: Watch | None, library: str, request: Any) -> Iterator[None]:
    if watch is None:
        yield
        return
    judge_of(watch).network(*_endpoint(request), what=f"live {library} call")
    with _holding(task_origin, Origin(watch, judge_of(watch).permits() | {_NETWORK})):
        yield


@contextmanager
def _holding(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)
