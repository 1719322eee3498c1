"""Linux tells which files this process uses in some folders, whatever code opens them."""

from __future__ import annotations

import collections
import ctypes
import os
import struct
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress

ACCESS, MODIFY, OPEN, IS_FOLDER = 0x1, 0x2, 0x20, 0x40000000
_MOVED_TO, _CREATE, _OVERFLOW, _ON_CHILD = 0x80, 0x100, 0x4000, 0x08000000
_MASK = ACCESS | MODIFY | OPEN | IS_FOLDER | _MOVED_TO | _CREATE | _ON_CHILD
# Close on exec, never block, and name each file by its folder. That needs no privilege.
_FLAGS = 0x1 | 0x2 | 0x400 | 0x800
_ADD_FOLDER = 0x1 | 0x8
_HERE, _FOLLOW = -100, 0x400
_EVENT = struct.Struct("IBBHQii")
_HANDLE_BYTES = 128
_MOST_FOLDERS = 500
_MOST_NAMES = 20_000
_SKIPPED = ("__pycache__", "node_modules", "site-packages")

_libc = ctypes.CDLL(None) if sys.platform == "linux" else None


class FileEvents:
    """It lasts as long as the kernel, since closing one takes Linux milliseconds."""

    def __init__(self) -> None:
        self._descriptor: int = _libc.fanotify_init(_FLAGS, 0) if _libc else -1
        self._folders: dict[bytes, str] = {}
        self._walked: set[str] = set()

    def begin(self, roots: Iterable[str]) -> None:
        """Watches these folders, and the nearest ones below them."""
        if self._descriptor >= 0:
            self.take()
            for root in set(roots) - self._walked:
                self._walked.add(root)
                self._walk(root)

    def take(self) -> dict[str, int]:
        """By path, what this process has done since the last call."""
        found: dict[str, int] = collections.defaultdict(int)
        for mask, process, record in self._events():
            if mask & _OVERFLOW or (mask & IS_FOLDER and mask & (_CREATE | _MOVED_TO)):
                self._walked.clear()
            if process == os.getpid() and record:
                end = 20 + struct.unpack_from("I", record, 12)[0]
                if folder := self._folders.get(record[4:end]):
                    name = os.fsdecode(record[end:].partition(b"\0")[0])
                    found[os.path.normpath(os.path.join(folder, name))] |= mask
        return found

    def _events(self) -> Iterator[tuple[int, int, bytes]]:
        with suppress(OSError):
            while data := os.read(self._descriptor, 1 << 16):
                start = 0
                while start < len(data):
                    size, _, _, header, mask, _, process = _EVENT.unpack_from(data, start)
                    yield mask, process, data[start + header : start + size]
                    start += size

    def _walk(self, root: str) -> None:
        pending, folders, names = collections.deque([root]), 0, 0
        while pending and folders < _MOST_FOLDERS:
            folder, folders = pending.popleft(), folders + 1
            if not self._mark(folder):
                continue
            with suppress(OSError), os.scandir(folder) as entries:
                for entry in entries:
                    if (names := names + 1) > _MOST_NAMES:
                        break
                    if entry.name[0] != "." and entry.name not in _SKIPPED and entry.is_dir():
                        pending.append(entry.path)

    def _mark(self, folder: str) -> bool:
        """False for one that cannot be watched, or that a link has led back to."""
        assert _libc
        path = os.fsencode(folder)
        handle = ctypes.create_string_buffer(struct.pack("I", _HANDLE_BYTES), _HANDLE_BYTES + 8)
        if _libc.name_to_handle_at(_HERE, path, handle, ctypes.byref(ctypes.c_int()), _FOLLOW):
            return False
        size = 8 + struct.unpack_from("I", handle.raw)[0]
        key = struct.pack("Q", os.statvfs(path).f_fsid) + handle.raw[:size]
        earlier = self._folders.get(key, folder)
        if earlier != folder and os.path.realpath(earlier) == os.path.realpath(folder):
            return False
        self._folders[key] = folder
        mask = ctypes.c_uint64(_MASK)
        return not _libc.fanotify_mark(self._descriptor, _ADD_FOLDER, mask, _HERE, path)
