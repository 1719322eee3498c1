"""Admits calls on temporary files, the commonest, at a fraction of the cost of judging them."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Callable, Iterator, Sequence

from .calls import NAMES, SHORT_PATH, SIGNATURES, absolute, read_memory
from .restrict import WRITING

_ENCODING = sys.getfilesystemencoding()
# Where the path is among the arguments. Its folder's descriptor comes before it, if anything does.
_PATH_POSITION = {"open": 0, "openat": 1, "unlink": 0, "unlinkat": 1}
_QUICK = {
    number: (_PATH_POSITION[name], name.startswith("open"))
    for number, name in NAMES.items()
    if name in _PATH_POSITION
}
#: After one of these, a folder's name may lead elsewhere.
_REARRANGING = {
    number
    for number, name in NAMES.items()
    if name in SIGNATURES and SIGNATURES[name][0] in ("create", "rename", "link")
}


class Shortcut:
    def __init__(self, temporary: set[str], catch_up: Callable[[], None]) -> None:
        """`catch_up` adds to `temporary` what the kernel has made unsupervised."""
        self._catch_up = catch_up
        self._temporary = temporary
        #: Real folders that Landlock leaves open, and whether all in each is the kernel's own.
        self.folders: dict[str, bool] = {}
        self._pid, self._memory = 0, -1

    @contextlib.contextmanager
    def following(self, pid: int) -> Iterator[None]:
        """Keeps the memory of this thread open, which makes most of the calls."""
        with open(f"/proc/{pid}/mem", "rb", buffering=0) as memory:
            self._pid, self._memory = pid, memory.fileno()
            yield

    def admits(self, pid: int, number: int, registers: Sequence[int]) -> bool:
        """Sees every call. False leaves the question open."""
        if number not in _QUICK or not self.folders:
            if number in _REARRANGING:
                self.folders.clear()
            return False
        position, opens = _QUICK[number]
        flags = registers[position + 1]
        if opens and not flags & WRITING:
            return False
        try:
            if pid == self._pid:
                data = os.pread(self._memory, SHORT_PATH, registers[position])
            else:
                data = read_memory(pid, registers[position], SHORT_PATH)
            text, end, _ = data.partition(b"\0")
            if not text.startswith(b"/"):
                text = absolute(pid, registers[0] if position else None, text)
        except OSError:
            return False
        path = text.decode(_ENCODING, "surrogateescape")
        folder, _, name = path.rpartition("/")
        is_own = self.folders.get(folder)
        if is_own is None or not end or name in ("", ".", ".."):
            return False
        if opens and not os.access(text, os.F_OK, follow_symlinks=False):
            if not is_own and flags & os.O_CREAT:
                self._temporary.add(path)
            return True
        if not (is_own or path in self._temporary):
            self._catch_up()
        return (is_own or path in self._temporary) and not (opens and os.path.islink(text))
