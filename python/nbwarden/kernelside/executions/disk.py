"""When a file last changed, and how to read it unnoticed: both are otherwise on Windows."""

from __future__ import annotations

import os
import sys
import threading
import time
from collections.abc import Iterator
from functools import cache, partial
from typing import Any

CHUNK = 4 << 20
# Between an audit event and the end of the call that it announces.
_CALL_SECONDS = 0.25

_reading = threading.RLock()
_resume_at = 0.0


def changed_ns(status: os.stat_result) -> int:
    """On Windows `st_ctime` is when the file was made."""
    if sys.platform == "win32":
        return max(status.st_ctime_ns, status.st_mtime_ns)
    return status.st_ctime_ns


def chunks(path: str) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:
        yield from iter(partial(file.read, CHUNK), b"")


def chunks_making_way(path: str) -> Iterator[bytes]:
    """Windows refuses to remove or rename an open file, so this closes it before a cell tries."""
    _listen()
    offset = 0
    while True:
        time.sleep(max(_resume_at - time.monotonic(), 0))
        with _reading:
            if time.monotonic() < _resume_at:
                continue
            with open(path, "rb") as file:
                file.seek(offset)
                chunk = file.read(CHUNK)
        if not chunk:
            return
        offset += len(chunk)
        yield chunk


@cache
def _listen() -> None:
    def audit_hook(event: str, _: Any) -> None:
        global _resume_at
        if event in ("os.remove", "os.rename"):
            _resume_at = time.monotonic() + _CALL_SECONDS
            with _reading:
                pass

    sys.addaudithook(audit_hook)
