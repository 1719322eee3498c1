"""Answers HTTP requests to a cache domain from `cachy.jsonl`. A miss never goes live."""

from __future__ import annotations

import io
import sys
from http.client import responses
from types import ModuleType
from typing import Any
from urllib.parse import urlsplit

from .cassette import Recording, load
from .key import as_httpx_prints, keys


class NotRecorded(Exception):
    """Holds the host, and a message that says which request is missing."""


def for_httpx(path: str, httpx: ModuleType, request: Any, body: bytes, streamed: bool) -> Any:
    url = str(request.url.copy_remove_param("key"))
    found = _find(path, httpx.__name__, request, url, body, streamed)
    headers = [(name.encode(), value.encode()) for name, value in found.headers.items()]
    return httpx.Response(found.status, headers=headers, stream=httpx.ByteStream(found.body))


def for_requests(path: str, adapter: Any, request: Any, streamed: bool) -> Any:
    url = as_httpx_prints(request.url)
    found = _find(path, "requests", request, url, _whole(request.body), streamed)
    raw = sys.modules["urllib3"].HTTPResponse(
        io.BytesIO(found.body),
        found.headers,
        found.status,
        reason=responses.get(found.status),
        preload_content=False,
        request_method=request.method,
    )
    return adapter.build_response(request, raw)


def _whole(body: Any) -> bytes:
    if isinstance(body, str):
        return body.encode()
    if body is None or isinstance(body, (bytes, bytearray, memoryview)):
        return bytes(body or b"")
    return _whole(body.read()) if hasattr(body, "read") else b"".join(map(_whole, body))


def _find(
    path: str, library: str, request: Any, url: str, body: bytes, streamed: bool
) -> Recording:
    cache = load(path)
    wanted = keys(url, streamed, request.headers, body)
    for key in wanted:
        if key in cache.recordings:
            return cache.recordings[key]
    # A query or a user name may hold a secret, and this message ends up in reports.
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2]
    what = f"{request.method} {parts.scheme}://{host}{parts.path}"
    why = f"{path} {cache.fault}" if cache.fault else f"{path} has no key {wanted[0]}"
    raise NotRecorded(host, f"no cached {library} response for {what}: {why}")
