"""The successive states of one file or folder, and which executions read and wrote each."""

from __future__ import annotations

import fnmatch
import os
import stat
import time
from contextlib import suppress
from typing import NamedTuple

from .digests import Digests
from .disk import changed_ns

# A larger file goes by its size and times alone.
LARGEST_HASHED = 8 << 30
SMALL = 256 << 10
# Some disks count time in steps of two seconds, and a change within one leaves no sign.
_TIME_STEP_NS = 2_000_000_000


class Signature(NamedTuple):
    kind: int
    size: int = 0
    inode: int = 0
    modified: int = 0
    changed: int = 0

    def has_settled(self) -> bool:
        """Whether any further change would give the file another signature."""
        return time.time_ns() - self.changed >= _TIME_STEP_NS


ABSENT = Signature(0)


class Writer(NamedTuple):
    execution: int
    # Otherwise the file changed while the execution had it open.
    is_sure: bool


class State:
    def __init__(self, signature: Signature, writer: Writer | None) -> None:
        self.signature = signature
        self.writer = writer
        self.contents: object = None
        self.readers: list[int] = []
        self.is_used = False
        self.is_hashing = False
        self.is_recent = not signature.has_settled()

    def equals(self, other: State) -> bool:
        return self is other or (self.contents is not None and self.contents == other.contents)


class Watch:
    """Of a file's contents."""

    def __init__(self, path: str, digests: Digests) -> None:
        self.path = path
        self.states: list[State] = []
        self.is_used = False
        self.is_database = False
        self._digests = digests

    def look(self, writer: Writer | None = None) -> State:
        """The present state. `writer` is who made it, if it is new."""
        signature = self._signature()
        last = self.states[-1] if self.states else None
        if last is None or last.signature != signature or self._was_rewritten(last):
            if last and not last.is_used and last.writer == writer:
                self.states.pop()
            last = State(signature, writer)
            self.states.append(last)
        return last

    def is_quick(self, state: State) -> bool:
        return state.signature.size <= SMALL

    def fill(self, state: State, may_wait: bool = True) -> None:
        """Learns its contents, unless the file has moved on."""
        if state.contents is not None or state.is_hashing or state.signature.size > LARGEST_HASHED:
            return
        state.is_hashing = True
        if may_wait and self.is_quick(state):
            self._fill(state)
        else:
            self._digests.later(lambda: self._fill(state))

    def _fill(self, state: State) -> None:
        if self._signature() == state.signature:
            contents = self._contents(state.signature)
            if self._signature() == state.signature:
                state.contents = contents
        state.is_hashing = False

    def _was_rewritten(self, state: State) -> bool:
        if not state.is_recent or state.contents is None or not self.is_quick(state):
            return False
        state.is_recent = not state.signature.has_settled()
        return self._contents(state.signature) != state.contents

    def _signature(self) -> Signature:
        try:
            found = os.stat(self.path)
        except (OSError, ValueError):
            return ABSENT
        kind = stat.S_IFMT(found.st_mode)
        # Any reader makes and removes a database's empty write-ahead log.
        if self.is_database and not found.st_size:
            return ABSENT
        if kind not in (stat.S_IFREG, stat.S_IFDIR):
            return Signature(kind)
        return Signature(kind, found.st_size, found.st_ino, found.st_mtime_ns, changed_ns(found))

    def _contents(self, signature: Signature) -> object:
        if signature.kind == stat.S_IFREG:
            with suppress(OSError):
                return self._digests.of(self.path, self.is_database)
        return signature.kind


class PresenceWatch(Watch):
    """Of whether a path is a file, a folder or nothing."""

    def _signature(self) -> Signature:
        return Signature(super()._signature().kind)

    def _contents(self, signature: Signature) -> object:
        return signature.kind


class FolderWatch(Watch):
    """Of the names in a folder, or with `patterns` of those that a glob can find."""

    def __init__(self, path: str, digests: Digests, patterns: frozenset[str]) -> None:
        super().__init__(path, digests)
        self.patterns = patterns

    def is_quick(self, state: State) -> bool:
        return True

    def _contents(self, signature: Signature) -> frozenset[str]:
        try:
            with os.scandir(self.path) as entries:
                return frozenset(entry.name for entry in entries if self._counts(entry))
        except OSError:
            return frozenset([os.curdir])

    def _counts(self, entry: os.DirEntry[str]) -> bool:
        name = entry.name
        # Jupyter, git, editors and Python keep these beside a user's files.
        if name.startswith(".") or name.endswith("~") or name == "__pycache__":
            return False
        return not self.patterns or any(
            fnmatch.fnmatch(name, pattern.rstrip("/")) and (pattern[-1] != "/" or entry.is_dir())
            for pattern in self.patterns
        )
