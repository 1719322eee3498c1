"""Decides on each call of a confined kernel, by the run's ruleset."""

from __future__ import annotations

import os
from typing import Any, Literal, NamedTuple

from ...kernelside.guard.rules.library_files import main_files, without_extensions
from ...kernelside.guard.rules.paths import is_within_any
from ...kernelside.guard.rules.rights import Pattern, Permit
from .calls import Call
from .scratch import Scratch, is_private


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
        self._ruleset = ruleset
        self._scratch = scratch
        #: What the kernel may remove again: what it has made, or is about to replace.
        self.removable: set[str] = set()
        self.temporary: set[str] = set()

    def openable(self) -> dict[str, bool]:
        """What Landlock can leave open without widening a grant, and whether to deleting too."""
        whole = {
            effect: {
                Pattern(pattern, "/").base
                for pattern in self._ruleset[effect]
                if self._is_whole(effect, Pattern(pattern, "/").base)
            }
            for effect in ("write", "delete")
        }
        granted = {path: is_within_any(path, whole["delete"]) for path in whole["write"]}
        return granted | dict.fromkeys(self._scratch.openable(), True)

    def _is_whole(self, effect: str, path: str) -> bool:
        # Only a right to all that is below a folder matches so odd a name.
        inside = os.path.join(path, "\x01", "\x01")
        return self._permit.covers(effect, inside if os.path.isdir(path) else path)

    def is_temporary(self, path: str) -> bool:
        return is_within_any(path, self.temporary)

    def note_start_up(self, call: Call) -> None:
        """What a kernel makes as it starts stays its own: it may be ready before it cleans up."""
        if not is_futile(call) and not os.path.lexists(call.paths[-1]):
            (self.temporary if _is_private(call) else self.removable).add(call.paths[-1])

    def judge(self, call: Call) -> Denial | None:
        source, path = call.paths[0], call.paths[-1]
        if call.action == "delete":
            return None if self._may_delete(path) else Denial("delete", path)
        is_new = not os.path.lexists(path)
        if not self.is_temporary(path) and self._becomes_temporary(call, is_new):
            self.temporary.add(path)
        if not (self._may_write(path) or self._needs_no_grant(call)):
            return Denial("write", path)
        if call.action == "rename" and not self._may_delete(source):
            return Denial("delete", source)
        # A hard link is a second way to change the file.
        if call.action == "link" and not (self._may_write(source) or source.startswith("/proc/")):
            return Denial("write", source)
        if is_new and not self.is_temporary(path):
            self.removable.add(path)
            if call.action == "rename":
                self._follow_move(source, path)
        return None

    def _follow_move(self, source: str, destination: str) -> None:
        """What the kernel has made in a folder is still its own once that has moved."""
        for folder, folders, files in () if os.path.islink(source) else os.walk(source):
            for inside in (os.path.join(folder, name) for name in (*folders, *files)):
                if inside in self.removable or self.is_temporary(inside):
                    self.removable.add(destination + inside.removeprefix(source))

    def _becomes_temporary(self, call: Call, is_new: bool) -> bool:
        path = call.paths[-1]
        if not is_new:
            is_empty = os.path.isfile(path) and not os.path.getsize(path)
            return is_empty and self._permit.has_temporary(path)
        return (
            _is_private(call)
            or self._scratch.is_temporary(path)
            or not self.temporary.isdisjoint(without_extensions(path))
            or self._permit.has_temporary(path)
        )

    def _needs_no_grant(self, call: Call) -> bool:
        path = call.paths[-1]
        if call.action == "mkdir":
            return self._scratch.lies_below(path) or self._permit.covers("write", path, True)
        # Opening a folder to write makes a file without a name.
        return call.action == "open" and os.path.isdir(path)

    def _may_write(self, path: str) -> bool:
        return self._is_free(path) or self._permit.covers("write", path)

    def _may_delete(self, path: str) -> bool:
        return path in self.removable or self._is_free(path) or self._permit.covers("delete", path)

    def _is_free(self, path: str) -> bool:
        return (
            self.is_temporary(path)
            or self._scratch.holds(path)
            or any(self._permit.covers("write", f) or f in self.temporary for f in main_files(path))
        )


def _is_private(call: Call) -> bool:
    return is_private(call.action, call.flags, call.mode)
