"""What this kernel made through `tempfile`, in guarded cells or not."""

from __future__ import annotations

import os
import sys
from typing import Any

from .library_files import without_extensions
from .paths import is_within_any

_MOST_FOLDERS = 1000

_made: set[str] = set()
# For a folder as it was spelled: which one that was, and its real path. `realpath` is slow.
_folders: dict[str, tuple[int, int, str]] = {}


def note(path: Any) -> None:
    text = os.fsdecode(path)
    _made.add(_quickly_resolved(text, None) or os.path.realpath(text))


def includes(path: str) -> bool:
    """`path` is resolved."""
    if is_within_any(path, _made):
        return True
    if _made.isdisjoint(without_extensions(path)) or os.path.lexists(path):
        return False
    # A new name that is made from a random one is as much the kernel's own.
    _made.add(path)
    return True


def existing() -> list[str]:
    return [path for path in list(_made) if os.path.lexists(path)]


def is_outermost(path: str) -> bool:
    return path in _made


def place_of(path: Any, dir_fd: int | None = None, *, follow: bool) -> str | None:
    """Where a path leads, if a quick look shows it to be temporary. None leaves that open."""
    if type(path) is not str:
        if not isinstance(path, (bytes, os.PathLike)):
            return None
        path = os.fsdecode(path)
    place = _quickly_resolved(path, dir_fd)
    if place is None or not (place in _made or is_within_any(place[: place.rfind("/")], _made)):
        return None
    # Unlike `islink`, this raises nothing inside for a new file.
    exists = follow and os.access(place, os.F_OK, follow_symlinks=False)
    return None if exists and os.path.islink(place) else place


def _quickly_resolved(path: str, dir_fd: int | None) -> str | None:
    """Without following a last link."""
    folder, separator, name = path.rpartition(os.sep)
    if name in ("", ".", "..") or os.altsep or "\0" in name:
        return None
    try:
        if dir_fd is not None and dir_fd >= 0:
            is_simple = not separator and sys.platform == "linux"
            return f"{os.readlink(f'/proc/self/fd/{dir_fd}')}/{name}" if is_simple else None
        if not folder.startswith(os.sep):
            return None
        status = os.stat(folder)
    except (OSError, ValueError):
        return None
    known = _folders.get(folder)
    if known is None or known[0] != status.st_ino or known[1] != status.st_dev:
        if len(_folders) >= _MOST_FOLDERS:
            _folders.clear()
        known = _folders[folder] = status.st_ino, status.st_dev, os.path.realpath(folder)
    return f"{known[2]}/{name}"
