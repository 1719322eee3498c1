"""How each path was when a kernel first touched it. src/cli/cache/states.ts uses the same words."""

from __future__ import annotations

import contextlib
import errno
import hashlib
import os
import re
import stat
import time
from typing import Any

#: Two changes this close together may leave a file the same times.
COARSEST_TIME_NS = 2 * 10**9
#: A cell waits while its file is hashed. A larger one counts as changed if its times have.
LARGEST_HASHED = 256 * 2**20
SMALL = 2**20
# Nobody writes these through a memory map, which can leave a file's times as they were.
_INSTALLED = re.compile(r"/lib(64)?/python|-packages/|^/(usr|lib|lib64|bin|etc)/|\.so(\.|$)")


def stamp_of(status: os.stat_result) -> str:
    """As `stampOf` in src/cli/cache/digests.ts, which can tell no finer times."""
    written_ms, changed_seconds = status.st_mtime_ns // 10**6, status.st_ctime_ns // 10**9
    return f"{status.st_ino}:{status.st_size}:{written_ms}:{changed_seconds}"


def _outline(status: os.stat_result) -> str:
    access = f"{stat.S_IMODE(status.st_mode):o}"
    if stat.S_ISREG(status.st_mode):
        return f"file {access} {status.st_size}"
    return f"folder {access}" if stat.S_ISDIR(status.st_mode) else "special"


class Seen:
    def __init__(self, path: str, is_early: bool) -> None:
        self._path = path
        self.status: os.stat_result | None = None
        link = ""
        try:
            status = os.lstat(path)
            if stat.S_ISLNK(status.st_mode):
                link = f" -> {os.readlink(path)}"
                status = os.stat(path)
            self.status, outline = status, _outline(status)
        except OSError as error:
            outline = errno.errorcode[error.errno or errno.EIO]
        self.is_file = outline.startswith("file")
        self.is_folder = outline.startswith("folder")
        #: An `Observation` of src/cli/kernels/trace.ts.
        self.fields: dict[str, Any] = {"path": path, "outline": outline + link}
        if is_early:
            self.fields["early"] = True

    def read(self, may_change: bool = False) -> None:
        if not (self.is_file and self.status):
            return
        is_first = "stamp" not in self.fields
        self.fields["stamp"] = stamp_of(self.status)
        is_recent = time.time_ns() - self.status.st_ctime_ns < COARSEST_TIME_NS
        may_be_mapped = not _INSTALLED.search(self._path)
        largest = LARGEST_HASHED if may_change or is_recent else SMALL if may_be_mapped else -1
        if self.status.st_size <= largest:
            if "digest" not in self.fields:
                self.fields["digest"] = self._digest()
        elif is_first and may_be_mapped:
            # Once its pages are clean, any write changes its times.
            with contextlib.suppress(OSError), open(self._path, "rb") as file:
                os.fdatasync(file.fileno())

    def list(self, only_modules: bool) -> None:
        if not self.is_folder:
            return
        if "entries" not in self.fields:
            with os.scandir(self._path) as entries:
                self.fields["entries"] = [
                    entry.name + ("@" if entry.is_symlink() else "/" if entry.is_dir() else "")
                    for entry in entries
                ]
        if not only_modules:
            self.fields["listed"] = True

    def _digest(self) -> str | None:
        """None if the file is no longer the one that was first seen."""
        digest = hashlib.sha256()
        try:
            with open(os.open(self._path, os.O_RDONLY | os.O_NONBLOCK), "rb") as file:
                if stamp_of(os.fstat(file.fileno())) != self.fields["stamp"]:
                    return None
                while piece := file.read(2**20):
                    digest.update(piece)
        except OSError:
            return None
        return digest.hexdigest()
