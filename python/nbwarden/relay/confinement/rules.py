"""Decides on each call of a confined kernel, by the run's ruleset."""

from __future__ import annotations

import os
from typing import Any, Literal, NamedTuple

from ...kernelside.guard.rules.rights import Permit
from .calls import Call
from .scratch import Scratch, is_private, main_files


class Denial(NamedTuple):
    effect: Literal["write", "delete"]
    path: str


def is_futile(call: Call) -> bool:
    """Whether the system refuses it anyway, as it does many a library's probe."""
    source, path = call.paths[0], call.paths[-1]
    exists = os.path.lexists(path)
    is_exclusive = call.action in ("mkdir", "create", "link") or (
        call.flags & os.O_CREAT and call.flags & os.O_EXCL
    )
    if call.action in ("rename", "link") and not os.path.lexists(source):
        return True
    if exists and is_exclusive:
        return True
    if exists and call.action in ("open", "truncate"):
        return not os.access(path, os.W_OK)
    if exists and call.action == "attributes":
        return os.geteuid() not in (0, os.lstat(path).st_uid)
    can_create = is_exclusive or call.flags & os.O_CREAT or call.action == "rename"
    return not (exists or can_create) or not os.access(os.path.dirname(path), os.W_OK)


class Rules:
    def __init__(self, ruleset: dict[str, Any], scratch: Scratch) -> None:
        rights = [
            {"effect": effect, "target": pattern}
            for effect in ("write", "delete")
            for pattern in ruleset[effect]
        ]
        self._permit = Permit(rights, "/")
        self._scratch = scratch
        #: What the kernel may remove again: what it has made, or is about to replace.
        self.removable: set[str] = set()
        self._temporary: set[str] = set()

    def note_start_up(self, call: Call) -> None:
        """What a kernel makes as it starts stays its own: it may be ready before it cleans up."""
        if not is_futile(call) and not os.path.lexists(call.paths[-1]):
            (self._temporary if _is_private(call) else self.removable).add(call.paths[-1])

    def judge(self, call: Call) -> Denial | None:
        source, path = call.paths[0], call.paths[-1]
        if call.action == "delete":
            return None if self._may_delete(path) else Denial("delete", path)
        is_new = not os.path.lexists(path)
        is_unused = is_new or (os.path.isfile(path) and not os.path.getsize(path))
        if (is_new and (_is_private(call) or self._scratch.is_temporary(path))) or (
            is_unused and self._permit.has_temporary(path)
        ):
            self._temporary.add(path)
        if not (self._may_write(path) or self._needs_no_grant(call)):
            return Denial("write", path)
        if call.action == "rename" and not self._may_delete(source):
            return Denial("delete", source)
        # A hard link is a second way to change the file.
        if call.action == "link" and not (self._may_write(source) or source.startswith("/proc/")):
            return Denial("write", source)
        if is_new:
            self.removable.add(path)
        return None

    def _needs_no_grant(self, call: Call) -> bool:
        path = call.paths[-1]
        if call.action == "mkdir":
            return self._scratch.lies_below(path) or self._permit.covers("write", path, True)
        # Opening a folder to write makes a file without a name.
        return call.action == "open" and os.path.isdir(path)

    def _may_write(self, path: str) -> bool:
        return self._permit.covers("write", path) or self._is_free(path)

    def _may_delete(self, path: str) -> bool:
        return path in self.removable or self._permit.covers("delete", path) or self._is_free(path)

    def _is_free(self, path: str) -> bool:
        return (
            self._is_temporary(path)
            or self._scratch.holds(path)
            or any(
                self._permit.covers("write", f) or f in self._temporary for f in main_files(path)
            )
        )

    def _is_temporary(self, path: str) -> bool:
        while path != "/" and path not in self._temporary:
            path = os.path.dirname(path)
        return path != "/"


def _is_private(call: Call) -> bool:
    return is_private(call.action, call.flags, call.mode)
