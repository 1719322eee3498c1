"""Covers files and databases that were opened before the cell, whose use raises no audit event.

A file that a cell was allowed to write, such as a log, serves later cells until it is closed.
"""

from __future__ import annotations

import gc
import io
import os
import stat
import sys
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ...runtime.wrapping import Function
from ..rules.judge import Judge, judge_of
from ..rules.paths import of_descriptor
from ..rules.scope import Watch
from ..rules.stack import frames
from .wrap import checked

_FILE_TYPES = (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom, io.FileIO)
_WRITERS = ("write", "writelines", "truncate")

# Other parts that have to prepare for each cell.
on_cover: list[Callable[[Watch], None]] = []

# The files that the guard has let be opened since the last cell began.
allowed_openings: set[str] = set()

_opened = True
_descriptors: set[tuple[int, int]] = set()
_files: weakref.WeakKeyDictionary[Any, str] = weakref.WeakKeyDictionary()
_files_found = 0
_serving: weakref.WeakSet[Any] = weakref.WeakSet()
_covered: list[weakref.ref[Any]] = []
_unbuffered: list[weakref.ref[Any]] = []


def note_opening() -> None:
    global _opened
    _opened = True


def cover(watch: Watch) -> None:
    global _opened
    if _opened:
        _opened = False
        if _has_new_descriptor():
            _search()
        allowed_openings.clear()
    for prepare in on_cover:
        prepare(watch)
    for file, path in list(_files.items()) if _files else ():
        if not _is_writable(file):
            del _files[file]
        elif file in _serving or judge_of(watch).is_approved_to_write(path):
            _serving.add(file)
        elif not judge_of(watch).may_write_throughout(path):
            _cover(file, path, file)
            if isinstance(file, io.TextIOWrapper) and isinstance(file.buffer, _FILE_TYPES):
                # A `csv.writer` has taken its file's `write` already, so is stopped one layer down.
                if not file.write_through:
                    _write_through(file, True)
                    _unbuffered.append(weakref.ref(file))
                _cover(file.buffer, path, file)


def _cover(file: Any, path: str, outermost: Any) -> None:
    # The types are built in and cannot change, but an instance's attribute comes first.
    for name in _WRITERS:
        vars(file).setdefault(name, _writer(weakref.ref(file), name, path, weakref.ref(outermost)))
    _covered.append(weakref.ref(file))


def _write_through(file: Any, is_on: bool) -> None:
    """Hands waiting text to the buffer, but does not flush that: a reader would see it early."""
    # It may be closed or detached by now.
    with suppress(OSError, TypeError, ValueError):
        file.buffer.flush = lambda: None
        try:
            file.reconfigure(write_through=is_on)
        finally:
            del file.buffer.flush


def release() -> None:
    while _unbuffered:
        if (text := _unbuffered.pop()()) is not None:
            _write_through(text, False)
    while _covered:
        file = _covered.pop()()
        for name in _WRITERS if file is not None else ():
            if hasattr(vars(file).get(name), "nbwarden_path"):
                delattr(file, name)


def _writer(
    reference: weakref.ref[Any], name: str, path: str, outermost: weakref.ref[Any]
) -> Function:
    """Holds the file weakly, so that dropping it still closes it."""

    def write(*args: Any) -> Any:
        file = reference()
        if file is None:
            raise ValueError("I/O operation on closed file.")
        return getattr(type(file), name)(file, *args)

    def check(judge: Judge, *_: Any) -> None:
        # An archive writes its last bytes as it closes, and is unreadable without them.
        if not any(
            frame.f_code.co_name == "close" and frame.f_globals is not judge.watch.user_ns
            for frame in frames()
        ):
            judge.write(path)
            if (file := outermost()) is not None and judge.is_approved_to_write(path):
                _serving.add(file)

    write.__dict__["nbwarden_path"] = path
    return checked(write, check)


def _has_new_descriptor() -> bool:
    """Spares the search of the whole heap unless a file was left open for writing."""
    global _descriptors
    if sys.platform == "win32":
        return True
    import fcntl

    # Where the kernel's own output goes to a log file, ipykernel holds copies of those two.
    streams = {getattr(s, "_original_stdstream_copy", 1) for s in (sys.stdout, sys.stderr)}
    found = set()
    for fd in set(map(int, os.listdir("/dev/fd"))) - streams - {1, 2}:
        try:
            status = os.fstat(fd)
            if (
                stat.S_ISREG(status.st_mode)
                and status.st_nlink
                and fcntl.fcntl(fd, fcntl.F_GETFL) & os.O_ACCMODE != os.O_RDONLY
                and not of_descriptor(fd).endswith("history.sqlite")
            ):
                found.add((fd, status.st_ino))
        except OSError:
            continue
    # A file that was closed and opened again has the same descriptor, and a new object.
    reopened = any(not _is_writable(file) for file in _files) or len(_files) < _files_found
    known, _descriptors = _descriptors, found
    return bool(found) and (reopened or not found <= known)


def _search() -> None:
    global _files_found
    found = [item for item in gc.get_objects() if issubclass(type(item), _FILE_TYPES)]
    files = [item for item in found if _is_writable(item)]
    # The raw layer is not covered under a buffer: what that holds was allowed when it was written.
    inner = {id(getattr(file, layer, None)) for file in files for layer in ("buffer", "raw")}
    known = weakref.WeakSet(_files)
    _files.clear()
    for file in files:
        if id(file) not in inner:
            _files[file] = of_descriptor(file.fileno())
            if file not in known and _files[file] in allowed_openings:
                _serving.add(file)
    _files_found = len(_files)


def _is_writable(file: Any) -> bool:
    """Whether it is open on a named file. The kernel's own streams have only a number."""
    try:
        return bool(
            file.writable()
            and not isinstance(file.name, int)
            and file.fileno() > 2
            and stat.S_ISREG(os.fstat(file.fileno()).st_mode)
        )
    except (AttributeError, OSError, ValueError):
        return False
