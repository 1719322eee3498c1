"""The kernel's end of relay/confinement. It does nothing in a kernel that is not confined."""

from __future__ import annotations

import json
import os
import re
from typing import Any

MOST_BLOCKS = 20
#: As the `dir_fd` of an absolute path, which ignores it, this takes a call past the supervisor.
UNSUPERVISED = 0x6E627764

_stem = os.environ.get("NBWARDEN_SUPERVISOR")
# Opened now, since the guard would block it later.
_denials = os.open(f"{_stem}.denials", os.O_RDONLY) if _stem else None
_announcements = os.open(f"{_stem}.announcements", os.O_WRONLY | os.O_APPEND) if _stem else None
# A SQLite database that was opened read-only instead. It counts once a change to it fails.
_read_only: dict[str, Any] | None = None


def is_confined() -> bool:
    return bool(_stem)


def announce_replacement(path: str) -> None:
    """Lets compiled code remove a file that it may write, in order to make it anew."""
    _announce(b"R", path)


def announce_temporary(path: str) -> None:
    """Lets compiled code use a temporary file that was made unsupervised."""
    _announce(b"T", path)


def _announce(kind: bytes, path: str) -> None:
    if _announcements is not None:
        os.write(_announcements, kind + os.fsencode(path) + b"\0")


def blocks(error: dict[str, str] | None) -> list[dict[str, Any]]:
    """What was denied since the last call. `error` is the one that the cell ended with."""
    global _read_only
    found = {}
    for line in _new_lines():
        effect, target, shown, is_tentative = json.loads(line)
        message = f"this cell tried to {effect} {shown}, which safe mode stopped"
        block = {"effect": effect, "target": target, "message": message, "grantable": True}
        if is_tentative:
            _read_only = block
        else:
            found[effect, target] = block
    if not found and _read_only and error and re.search("read-?only", error["value"]):
        return [_read_only]
    return list(found.values())[:MOST_BLOCKS]


def _new_lines() -> list[bytes]:
    if _denials is None:
        return []
    return os.read(_denials, os.fstat(_denials).st_size).splitlines()
