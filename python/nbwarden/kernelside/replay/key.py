"""The key under which cachy records a request."""

from __future__ import annotations

import hashlib
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

# Text that differs from one run to the next, and what stands for it.
_VOLATILE = (
    (r"/ipykernel_\d+/\d+\.py", "/ipykernel_N/X.py"),
    (r"<ipython-input-\d+-\w+>", "<ipython-input>"),
    (r"/var/folders/[\w|/]+", "/tmp/tmpT"),
    (r"/tmp/tmp\w+", "/tmp/tmpX"),
    (r"ipykernel_\d+", "ipykernel_N"),
    (r"0x[0-9a-fA-F]{6,}", "0xMEM"),
    (r"line \d+, in", "line N, in"),
)
_ALSO_VOLATILE = (
    *_VOLATILE,
    (r'"prompt_cache_key"\s*:\s*"[^"]*"', '"prompt_cache_key":"notebook"'),
)


def keys(url: str, streamed: bool, headers: Mapping[str, Any], body: bytes) -> tuple[str, str]:
    """The key of today's cachy, which covers `Accept`, and that of its earlier releases."""
    text = _canonical(body, _header(headers, "content-type"))
    accept = _header(headers, "accept")
    return (
        _digest(f"{_steady(url, _ALSO_VOLATILE)}{streamed}{accept}{_steady(text, _ALSO_VOLATILE)}"),
        _digest(f"{url}{streamed}{_steady(text, _VOLATILE)}"),
    )


def as_httpx_prints(url: str) -> str:
    """A URL that requests has prepared, without the parameter `key`. httpx may be missing."""
    parts = urlsplit(url)
    query = parse_qs(parts.query, keep_blank_values=True)
    query.pop("key", None)
    netloc = parts.netloc.removesuffix(":443" if parts.scheme == "https" else ":80")
    return parts._replace(netloc=netloc, query=urlencode(query, doseq=True)).geturl()


def _header(headers: Mapping[str, Any], name: str) -> str:
    value = headers.get(name, "")
    return value.decode("latin-1") if isinstance(value, bytes) else str(value)


def _canonical(body: bytes, content_type: str) -> str:
    boundary = re.match(r'(?i)multipart/form-data.*?;\s*boundary="?([^";]+)', content_type)
    if boundary:
        body = body.replace(boundary[1].encode(), b"cachy-boundary")
    if "json" in content_type.lower():
        with suppress(ValueError):
            return json.dumps(json.loads(body), sort_keys=True)
    return body.decode(errors="surrogateescape")


def _steady(text: str, replacements: tuple[tuple[str, str], ...]) -> str:
    for pattern, replacement in replacements:
        text = re.sub(pattern, replacement, text)
    return text


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()[:8]
