"""Paths as the file system will read them."""

from __future__ import annotations

import os
import sys
from typing import Any


def resolve(path: Any, dir_fd: int | None = None, follow: bool = True) -> str:
    """An absolute path without links or `..`. Unless `follow`, a last link stands for itself."""
    if isinstance(path, int):
        return of_descriptor(path)
    text: str = os.fsdecode(path)
    if dir_fd is not None and dir_fd >= 0:
        text = os.path.join(of_descriptor(dir_fd), text)
    if sys.platform == "win32":
        return _resolve_on_windows(text, follow)
    folder, name = os.path.split(text)
    if follow or name in ("", ".", ".."):
        return os.path.realpath(text)
    return os.path.join(os.path.realpath(folder), name)


def _resolve_on_windows(text: str, follow: bool) -> str:
    """Gives a file one name, whatever its case, and with or without the prefix for long paths."""
    text = os.path.abspath(text)
    if text.lower().startswith("\\\\.\\pipe\\"):
        # `realpath` would connect to it. multiprocessing takes such names from `mktemp`.
        return text
    if text.startswith("\\\\?\\"):
        text = f"\\{text[7:]}" if text[4:8].upper() == "UNC\\" else text[4:]
    real = os.path.realpath(text)
    if follow:
        return real
    folder, name = os.path.split(text)
    itself = os.path.join(os.path.realpath(folder), name)
    return real if os.path.normcase(real) == os.path.normcase(itself) else itself


def of_descriptor(fd: int) -> str:
    if sys.platform == "win32":
        import msvcrt

        from ...runtime.win32 import path_of

        return resolve(path_of(msvcrt.get_osfhandle(fd)))
    if sys.platform == "darwin":
        import fcntl

        return os.fsdecode(fcntl.fcntl(fd, fcntl.F_GETPATH, bytes(1024)).rstrip(b"\0"))
    return os.path.realpath(f"/proc/self/fd/{fd}")


def is_within(path: str, folder: str) -> bool:
    path, folder = os.path.normcase(path), os.path.normcase(folder)
    return path == folder or path.startswith(folder.rstrip(os.sep) + os.sep)


def is_within_any(path: str, places: set[str]) -> bool:
    """Costs the depth of the path, however many places there are."""
    while path not in places:
        path, name = os.path.split(path)
        if not name:
            return False
    return True
