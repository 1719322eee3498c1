"""The files that a run has made, which it may remove again without a right to delete."""

from __future__ import annotations

import os

Identity = tuple[int, int]


class Created:
    def __init__(self, run: object) -> None:
        self.run = run
        self._files: dict[str, Identity] = {}
        # A check comes before its effect, so these are looked at only when the cell ends.
        self._changing: set[str] = set()

    def __contains__(self, path: str) -> bool:
        return path in self._changing or (
            path in self._files and self._files[path] == _identity(path)
        )

    def note_write(self, path: str, is_new: bool) -> None:
        if is_new or path in self:
            self._changing.add(path)

    def discard(self, path: str) -> None:
        self._changing.discard(path)
        self._files.pop(path, None)

    def settle(self) -> None:
        """Notes which file each path is, so that one which takes its place is not taken for it."""
        while self._changing:
            path = self._changing.pop()
            self._files.pop(path, None)
            if identity := _identity(path):
                self._files[path] = identity


_latest = Created(None)


def in_run(run: object) -> Created:
    """Code that belongs to no run has only what it makes itself."""
    global _latest
    if run is None:
        return Created(None)
    if run != _latest.run:
        _latest = Created(run)
    return _latest


def _identity(path: str) -> Identity | None:
    try:
        status = os.lstat(path)
    except (OSError, ValueError):
        return None
    return status.st_dev, status.st_ino
