"""What this kernel made through `tempfile`, in guarded cells or not."""

from __future__ import annotations

import os
import sys
from typing import Any

from .library_files import without_extensions
from .paths import is_within_any, resolve

_MOST_FOLDERS = 1000

_made: set[str] = set()
# For a folder as it was spelled: which one that was, and its real path. `realpath` is slow.
_folders: dict[str, tuple[int, int, str]] = {}


def note(path: Any) -> None:
    text = os.fsdecode(path)
    folder, name = _split_quickly(text, None)
    _made.add(f"{folder}/{name}" if folder else resolve(text))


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


def place_of(path: Any, dir_fd: int | None) -> str | None:
    """Its real name, which may be a link's, if a quick look shows that to be temporary."""
    if type(path) is not str:
        if not isinstance(path, (bytes, os.PathLike)):
            return None
        path = os.fsdecode(path)
    folder, name = _split_quickly(path, dir_fd)
    place = f"{folder}/{name}"
    is_own = folder and (folder in _made or place in _made or is_within_any(folder, _made))
    return place if is_own else None


def _split_quickly(path: str, dir_fd: int | None) -> tuple[str, str]:
    """Into its real folder and its name. The folder is empty if it would take longer to find."""
    folder, separator, name = path.rpartition("/")
    if name in ("", ".", "..") or os.altsep or "\0" in name:
        return "", name
    try:
        if dir_fd is not None and dir_fd >= 0:
            is_simple = not separator and sys.platform == "linux"
            return os.readlink(f"/proc/self/fd/{dir_fd}") if is_simple else "", name
        if folder[:1] != "/":
            return "", name
        status = os.stat(folder)
    except (OSError, ValueError):
        return "", name
    known = _folders.get(folder)
    if known is None or known[0] != status.st_ino or known[1] != status.st_dev:
        if len(_folders) >= _MOST_FOLDERS:
            _folders.clear()
        known = _folders[folder] = status.st_ino, status.st_dev, os.path.realpath(folder)
    return known[2], name
