"""Hashes the contents of files: small ones at once, and large ones in the background."""

from __future__ import annotations

import hashlib
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress

from . import disk

THREAD_NAME = "nbwarden-digests"


class Digests:
    def __init__(self) -> None:
        self._jobs: deque[Callable[[], None]] = deque()
        self._lock = threading.Lock()
        self._is_working = False
        self._descriptors: dict[str, int] = {}

    def of(self, path: str, is_database: bool) -> bytes:
        digest = hashlib.sha256()
        for chunk in self._chunks(path, is_database and hasattr(os, "pread")):
            digest.update(chunk)
        return digest.digest()

    def later(self, job: Callable[[], None]) -> None:
        with self._lock:
            self._jobs.append(job)
            if self._is_working:
                return
            self._is_working = True
        threading.Thread(target=self._work, name=THREAD_NAME, daemon=True).start()

    def _chunks(self, path: str, stays_open: bool) -> Iterator[bytes]:
        if not stays_open:
            is_aside = os.name == "nt" and threading.current_thread().name == THREAD_NAME
            yield from disk.chunks_making_way(path) if is_aside else disk.chunks(path)
            return
        descriptor, offset = self._descriptor(path), 0
        while chunk := os.pread(descriptor, disk.CHUNK, offset):
            offset += len(chunk)
            yield chunk

    def _descriptor(self, path: str) -> int:
        """Closing any descriptor of a database would drop the locks that this process has on it."""
        known = self._descriptors.get(path)
        if known is not None and not os.path.samestat(os.fstat(known), os.stat(path)):
            os.close(self._descriptors.pop(path))
        if path not in self._descriptors:
            self._descriptors[path] = os.open(path, os.O_RDONLY)
        return self._descriptors[path]

    def _work(self) -> None:
        # Elsewhere a priority is that of the whole process.
        if sys.platform == "linux":
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, threading.get_native_id(), 10)
        while True:
            with self._lock:
                if not self._jobs:
                    self._is_working = False
                    return
                job = self._jobs.popleft()
            job()
