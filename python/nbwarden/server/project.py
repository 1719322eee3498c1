"""Reads and replaces files that several servers and the command line share, as text."""

from __future__ import annotations

import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..root import PROJECT_FILE
from ..shared_rules import PROJECT

LARGEST_FILE = 16 * 2**20
STALE_LOCK_SECONDS = PROJECT["staleLockSeconds"]


class UnreadableError(Exception):
    """The file is there, and is not text that we can pass on."""


class ChangedError(Exception):
    """The file is no longer what the writer read."""


def read_text(file: Path) -> str | None:
    """None if there is no such file."""
    if not file.exists():
        return None
    if not file.is_file():
        raise UnreadableError(f"{file} is not a file")
    if file.stat().st_size > LARGEST_FILE:
        raise UnreadableError(f"{file} is larger than {LARGEST_FILE >> 20} MB")
    try:
        return file.read_bytes().decode()
    except UnicodeDecodeError:
        raise UnreadableError(f"{file} is not UTF-8 text") from None


def swap_text(root: Path, expected: str | None, text: str) -> None:
    swap_file(root / PROJECT_FILE, expected, text)


def swap_file(name: Path, expected: str | None, text: str) -> None:
    """Replaces a file in one step, if it still holds `expected`."""
    with _locked(name.with_name(f"{name.name}.lock")):
        file = name.resolve()
        if read_text(file) != expected:
            raise ChangedError
        if expected is not None and not os.access(file, os.W_OK):
            raise PermissionError(f"{file} is read-only")
        draft = file.with_name(f"{file.name}.{uuid.uuid4().hex}")
        try:
            with draft.open("xb") as stream:
                stream.write(text.encode())
                stream.flush()
                os.fsync(stream.fileno())
            if expected is not None:
                shutil.copymode(file, draft)
            draft.replace(file)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def _locked(lock: Path) -> Iterator[None]:
    """The command line takes the same lock."""
    deadline = time.monotonic() + 2 * STALE_LOCK_SECONDS
    while True:
        try:
            lock.mkdir()
            break
        except FileExistsError:
            if time.monotonic() > deadline:
                raise TimeoutError(f"{lock} is held by another program") from None
            with suppress(FileNotFoundError):
                if abs(time.time() - lock.lstat().st_mtime) > STALE_LOCK_SECONDS:
                    shutil.rmtree(lock)
            time.sleep(0.02)
    try:
        yield
    finally:
        with suppress(FileNotFoundError):
            lock.rmdir()
