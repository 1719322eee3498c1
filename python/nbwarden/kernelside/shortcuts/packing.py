"""Turns a message into frames as jupyter_client does, with less work for each."""

from __future__ import annotations

import json
from typing import Any

from jupyter_client.jsonutil import json_default
from jupyter_client.session import DELIM

from .patches import Patch, patch

_encode = json.JSONEncoder(default=json_default, ensure_ascii=False, allow_nan=False).encode


def _pack(part: dict[str, Any]) -> bytes:
    if type(part) is not dict:
        raise TypeError
    return _encode(part).encode("utf8", "surrogateescape") if part else b"{}"


def patches(kernel: Any) -> list[Patch]:
    session = kernel.session
    usual, sign = session.serialize, session.sign
    # Every message of a cell repeats the header of its request.
    last: tuple[Any, bytes] = ({}, b"{}")

    def serialize(msg: dict[str, Any], ident: Any = None) -> Any:
        nonlocal last
        try:
            parent = last
            if msg["parent_header"] != parent[0]:
                last = parent = (dict(msg["parent_header"]), _pack(msg["parent_header"]))
            parts = [_pack(msg["header"]), parent[1], _pack(msg["metadata"]), _pack(msg["content"])]
        except (KeyError, TypeError, ValueError):
            parts = []
        if not parts:
            return usual(msg, ident)
        idents = ident if isinstance(ident, list) else [] if ident is None else [ident]
        return [*idents, DELIM, sign(parts), *parts]

    # With orjson installed, it has a faster one.
    is_plain = getattr(session.pack, "__name__", "") == "json_packer"
    return [patch(session, "serialize", serialize)] if is_plain else []
