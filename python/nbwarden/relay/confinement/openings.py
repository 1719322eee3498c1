"""The Landlock rules of a kernel: where it can change files with its own calls."""

from __future__ import annotations

import contextlib
import os
import stat
import struct
from collections.abc import Mapping
from typing import TYPE_CHECKING

from .restrict import syscall

if TYPE_CHECKING:
    from .calls import Call

_CREATE_RULESET, _ADD_RULE = 444, 445
_WRITE_FILE, _REFER, _TRUNCATE = 1 << 1, 1 << 13, 1 << 14
_REMOVE = 1 << 4 | 1 << 5
# From MAKE_CHAR to MAKE_SYM. Binding a socket is left to the guard, as network access.
_MAKE = sum(1 << bit for bit in range(6, 13) if bit != 9)
#: Terminals, GPUs and the names of threads are written to like files.
_DEVICE_FOLDERS = ("/dev", "/proc")


class Openings:
    def __init__(self, places: Mapping[str, bool]) -> None:
        """`places` are real paths, each with whether files may be removed there as well."""
        version = syscall(_CREATE_RULESET, 0, 0, 1)
        self._moves = version >= 2
        writing = _WRITE_FILE | (_TRUNCATE if version >= 3 else 0)
        everything = writing | _MAKE | _REMOVE | (_REFER if self._moves else 0)
        #: The descriptor of the Landlock ruleset. Whoever hands it to a kernel closes it.
        self.ruleset = syscall(_CREATE_RULESET, struct.pack("=Q", everything), 8, 0)
        self._rules: dict[str, tuple[os.stat_result, bool]] = {}
        for path in _DEVICE_FOLDERS:
            self._add(path, writing, writing)
        for path, removes in places.items():
            with contextlib.suppress(OSError):
                status = self._add(path, writing, everything if removes else writing | _MAKE)
                self._rules[path] = status, removes

    def admit(self, call: Call) -> bool:
        """Whether Landlock lets the kernel make this call."""
        if call.action in ("open", "truncate") and os.path.exists(call.paths[0]):
            return self.cover(call.paths[0], removing=False)
        folders = {os.path.dirname(path) for path in call.paths}
        removing = call.action in ("delete", "rename", "link")
        return (self._moves or len(folders) == 1) and all(self.cover(f, removing) for f in folders)

    def cover(self, path: str, removing: bool) -> bool:
        while True:
            if (rule := self._rules.get(path)) and rule[1] >= removing:
                # A rule stays with its file, and not with the name.
                with contextlib.suppress(OSError):
                    if os.path.samestat(rule[0], os.stat(path)):
                        return True
            if path == "/":
                return False
            path = os.path.dirname(path)

    def _add(self, path: str, if_file: int, if_folder: int) -> os.stat_result:
        place = os.open(path, os.O_PATH)
        try:
            status = os.fstat(place)
            access = if_folder if stat.S_ISDIR(status.st_mode) else if_file
            syscall(_ADD_RULE, self.ruleset, 1, struct.pack("=Qi", access, place), 0)
            return status
        finally:
            os.close(place)
