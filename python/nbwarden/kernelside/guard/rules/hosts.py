"""Reads and compares the names of hosts."""

from __future__ import annotations

from collections.abc import Collection
from urllib.parse import urlsplit

DEFAULT_PORTS = {"http": 80, "https": 443}


def split_host(entry: str) -> tuple[str, int | None]:
    """Reads `host`, `host:port`, an IPv6 address, or a URL pasted in their place."""
    entry = entry.strip().lower()
    if entry.count(":") > 1 and "[" not in entry and "/" not in entry:
        return entry, None
    try:
        parts = urlsplit(entry if "://" in entry else "//" + entry)
        return (parts.hostname or "").rstrip("."), parts.port
    except ValueError:
        return entry, None


def is_listed(
    entries: Collection[str], host: str, port: int | None, any_port: bool = False
) -> bool:
    return any(
        name == host.lower().rstrip(".") and (only in (None, port) or (any_port and port is None))
        for name, only in map(split_host, entries)
    )


def address(host: str, port: int | None) -> str:
    if port is None:
        return host
    return f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
