"""Reads `cachy.jsonl`."""

from __future__ import annotations

import base64
import functools
import json
import os
from typing import NamedTuple

# They describe the bytes that once crossed the wire, and not the recorded body.
_STALE_HEADERS = {"content-encoding", "content-length", "transfer-encoding"}


class Recording(NamedTuple):
    status: int
    headers: dict[str, str]
    body: bytes


class Cache(NamedTuple):
    recordings: dict[str, Recording]
    # Why a recording may be missing, worded to follow the file's name.
    fault: str


def load(path: str) -> Cache:
    try:
        status = os.stat(path)
        return _read(path, status.st_ino, status.st_mtime_ns, status.st_size)
    except OSError as error:
        return Cache({}, f"cannot be read ({error.strerror})")


@functools.lru_cache(maxsize=1)
def _read(path: str, *_version: int) -> Cache:
    with open(path, "rb") as file:
        lines = file.read().splitlines()
    recordings: dict[str, Recording] = {}
    fault = ""
    for number, line in enumerate(lines, 1):
        try:
            if text := line.decode("utf-8-sig").strip():
                recordings.setdefault(*_parse(text))
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            fault = fault or f"is damaged at line {number} ({_cause(line, error)})"
    return Cache(recordings, fault)


def _parse(line: str) -> tuple[str, Recording]:
    entry = json.loads(line)
    text = entry["response"]
    body = base64.b64decode(text, validate=True) if entry.get("binary") else text.encode()
    headers = {
        name: str(value)
        for name, value in (entry.get("headers") or {}).items()
        if name.lower() not in _STALE_HEADERS
    }
    headers["content-length"] = str(len(body))
    return entry["key"], Recording(int(entry.get("status_code") or 200), headers, body)


def _cause(line: bytes, error: Exception) -> str:
    if line.startswith(b"version https://git-lfs"):
        return "a Git LFS pointer"
    if line.startswith((b"<<<<<<<", b"=======", b">>>>>>>")):
        return "a merge conflict"
    if isinstance(error, UnicodeDecodeError) or b"\0" in line:
        return "not UTF-8"
    if isinstance(error, json.JSONDecodeError):
        return "not JSON"
    return f"no {error}" if isinstance(error, KeyError) else "not a recorded response"
