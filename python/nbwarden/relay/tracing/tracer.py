"""Gathers what one kernel's system calls and notes show of its inputs."""

from __future__ import annotations

import errno
import json
import os
import re
import socket
import sys
import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from ...kernelside.guard.rules.paths import is_within
from ..confinement.calls import NAMES, SIGNATURES, absolute, read_memory, read_text
from ..confinement.databases import is_shared_index
from ..confinement.restrict import WRITING
from ..confinement.scratch import is_private, temporary_folders
from .notes import PREFIX
from .paths import Seen

_SIGNATURES = {
    **SIGNATURES,
    **dict.fromkeys(("stat", "lstat", "access", "readlink", "chdir", "statfs"), ("look", "path")),
    **dict.fromkeys(
        ("newfstatat", "statx", "faccessat", "faccessat2", "readlinkat"), ("look", "at path")
    ),
    "execve": ("execute", "path"),
    "execveat": ("execute", "at path"),
}
_NOTE = PREFIX.encode()
_BYTECODE = re.compile(r"/__pycache__(/|$)")
# Facts about the machine or the process, and what is open already.
_NO_FILE = re.compile(r"/(proc|sys|dev/(fd|pts|tty|std(in|out|err)))(/|$)")
# What any other device or a pipe gives is an input that cannot be checked.
_PLAIN_DEVICE = re.compile(r"/dev/(null|zero|full|u?random|ptmx|pts/|nvidia|dri/|kfd|dxg)")
_THROUGH_PROCESS = re.compile(r"/proc/\d+/(cwd|root|fd/\d+)/")
# As `tempfile` names them.
_TEMPORARY_NAME = re.compile(r"tmp[a-z0-9_]{8}")
#: They tell of the machine: matplotlib lists its fonts, and `platform` asks for its processor.
_PROBES = {"fc-list", "uname"}
# Python names it so while it writes it.
_IMPORT_CACHE = re.compile(r"/__pycache__(/[^/]*\.pyc(\.\d+)?)?$")
MOST_PATHS = 200_000


class Tracer:
    def __init__(
        self, root: str, environment: Mapping[str, str], own_folder: str, loaded_since_ns: int
    ) -> None:
        """Nothing that the kernel has loaded unseen was read before `loaded_since_ns`."""
        self._root = root
        self._temporary_folders = temporary_folders(environment)
        self._loaded_since_ns = loaded_since_ns
        self._lock = threading.Lock()
        self._seen: dict[str, Seen] = {}
        #: What was made under a random name, and so is new in every run.
        self._temporary = {own_folder, os.path.realpath(own_folder)}
        self._modules: defaultdict[Seen, set[str]] = defaultdict(set)
        self._variables: set[str] = set()
        self._prefixes: set[str] = set()
        self._has_notes = False
        self._has_effects = False
        self._random_names: set[str] = set()
        self._searching: set[int] = set()
        self._forks = 0
        self._probes: set[int] = set()
        self._obstacle: dict[str, str] | None = None

    def result(self) -> dict[str, Any]:
        """A `Trace` of src/cli/kernels/trace.ts."""
        with self._lock:
            if self._forks > len(self._probes):
                self._give_up("process")
            if self._obstacle:
                return {"obstacle": self._obstacle}
            for folder, names in self._modules.items():
                folder.fields.setdefault("modules", sorted(names))
            return {
                "paths": [dict(seen.fields) for seen in self._seen.values()],
                "variables": sorted(self._variables) if self._has_notes else None,
                "prefixes": sorted(self._prefixes),
                "hasEffects": self._has_effects,
            }

    def observe(self, pid: int, number: int, registers: Sequence[int], is_ready: bool) -> int:
        """Called before the call is made. Returns the error to answer it with, or 0."""
        with self._lock:
            if self._obstacle or pid in self._probes:
                return 0
            try:
                return self._observe(pid, NAMES[number], registers, is_ready)
            except Exception as error:
                # A thread that has been killed never makes its call.
                if os.path.exists(f"/proc/{pid}/cwd"):
                    self._give_up("unseen", f"{NAMES[number]}: {error}")
                return 0

    def _give_up(self, kind: str, target: str = "") -> None:
        self._obstacle = self._obstacle or {"kind": kind, "target": target}

    def _observe(self, pid: int, name: str, registers: Sequence[int], is_ready: bool) -> int:
        if name in ("clone", "fork", "vfork"):
            self._forks += is_ready
        elif name in ("socket", "connect", "listen"):
            self._on_socket(pid, name, registers, is_ready)
        else:
            return self._on_path_call(pid, name, registers, is_ready)
        return 0

    def _on_socket(self, pid: int, name: str, registers: Sequence[int], is_ready: bool) -> None:
        if name == "socket":
            # Any other kind can send without a connection.
            is_local = registers[0] in (socket.AF_UNIX, socket.AF_NETLINK)
            self._has_effects |= is_ready and not is_local
            if not is_local and registers[1] & 0xF != socket.SOCK_STREAM:
                self._give_up("network")
        elif name == "listen":
            if is_ready:
                self._give_up("network")
        else:
            address = read_memory(pid, registers[1], registers[2] & 0xFF)
            path = address[2:].partition(b"\0")[0]
            if int.from_bytes(address[:2], sys.byteorder) != socket.AF_UNIX or not path:
                self._give_up("network")
            elif (seen := self._see(os.fsdecode(absolute(pid, None, path)))) and seen.status:
                self._give_up("channel", os.fsdecode(path))

    def _on_path_call(self, pid: int, name: str, registers: Sequence[int], is_ready: bool) -> int:
        action, signature = _SIGNATURES[name]
        flags = os.O_CREAT | os.O_WRONLY | os.O_TRUNC if name == "creat" else 0
        folder, mode, paths = None, 0, []
        for kind, value in zip(signature.split(), registers, strict=False):
            if kind == "at":
                folder = value
            elif kind == "flags":
                flags = value
            elif kind == "mode":
                mode = value & 0o777
            elif kind == "path" and value and (text := read_text(pid, value)):
                if text.startswith(_NOTE):
                    self._on_note(pid, *json.loads(text[len(_NOTE) :]))
                    return errno.ENOENT
                paths.append(os.fsdecode(absolute(pid, folder, text)))
        if action == "execute" and is_ready:
            self._on_execute(pid, paths)
            return 0
        error = 0
        for path in paths:
            if action == "look":
                self._look(path)
            elif action == "mkdir" or flags & os.O_CREAT:
                self._create(path, flags, is_private(action, flags, mode))
            elif action in ("open", "execute"):
                error = self._open(pid, path, flags)
            else:
                self._change(path, is_moved=action == "rename")
            is_reading = action in ("look", "execute", "open") and not flags & WRITING
            if is_ready and not (is_reading or self._has_effects):
                self._has_effects = not self._needs_no_grant(path)
        return error

    def _needs_no_grant(self, path: str) -> bool:
        real = os.path.realpath(path)
        return bool(self._is_temporary(real) or _IMPORT_CACHE.search(real) or real == os.devnull)

    def _on_execute(self, pid: int, paths: list[str]) -> None:
        program = os.path.basename(paths[0]) if paths else ""
        if program in _PROBES:
            self._probes.add(pid)
        else:
            self._give_up("process", program)

    def _look(self, path: str) -> None:
        # Python reads bytecode in place of a source file that it has only looked at.
        if (seen := self._see(path)) and path.endswith(".py"):
            seen.read()

    def _open(self, pid: int, path: str, flags: int) -> int:
        is_search = pid in self._searching
        self._searching.discard(pid)
        if _BYTECODE.search(path) and path.endswith(".pyc"):
            # Bytecode outlives an edit that keeps its source's size and second.
            is_editable = is_within(path, self._root) and "/lib/python" not in path
            return errno.ENOENT if is_editable and not flags & os.O_ACCMODE else 0
        if path.startswith("/proc/") and path.endswith("/environ"):
            self._give_up("channel", "/proc/self/environ")
        seen = self._see(path)
        if seen and seen.status and not flags & os.O_PATH:
            # SQLite sets the owner of a log that it opens, which changes its times.
            seen.read(may_change=bool(flags & (os.O_WRONLY | os.O_TRUNC)) or path.endswith("-wal"))
            if not flags & os.O_ACCMODE:
                self._list(seen, is_search)
            if not (seen.is_file or seen.is_folder or _PLAIN_DEVICE.match(os.path.realpath(path))):
                self._give_up("channel", path)
        return 0

    def _list(self, seen: Seen, only_modules: bool) -> None:
        try:
            seen.list(only_modules)
        except (PermissionError, FileNotFoundError):
            # So does the kernel's call fail, and the folder's outline says why.
            return

    def _create(self, path: str, flags: int, is_own: bool) -> None:
        folder, name = os.path.split(path)
        is_random = path in self._random_names or (is_own and _TEMPORARY_NAME.match(name))
        is_apart = is_random and os.path.realpath(folder) in self._temporary_folders
        if is_apart and not os.path.lexists(path):
            self._temporary.update([path, os.path.realpath(path)])
            self._seen.pop(path, None)
        elif flags & os.O_ACCMODE == os.O_RDWR and not flags & os.O_TRUNC:
            # As a database is opened, which may be large and is mostly only read.
            self._see(folder)
            self._open(0, path, flags)
        else:
            self._change(path)
            self._open(0, path, flags | os.O_WRONLY)

    def _change(self, path: str, is_moved: bool = False) -> None:
        if seen := self._see(path):
            self._see(os.path.dirname(path))
            seen.read(may_change=True)
            if is_moved and seen.is_folder:
                self._give_up("change", path)

    def _see(self, path: str) -> Seen | None:
        """None for a path that is no input."""
        if path in self._seen:
            return self._seen[path]
        # `..` stays, since what it means depends on links.
        path = "/" + "/".join(part for part in path.split("/") if part not in ("", "."))
        if _THROUGH_PROCESS.match(path) or self._is_temporary(path):
            path = os.path.realpath(path)
        if _NO_FILE.match(path) or _BYTECODE.search(path) or self._is_temporary(path):
            return None
        if is_shared_index(path):
            return None
        if path not in self._seen:
            self._seen[path] = Seen(path, is_early=not self._has_notes)
            if len(self._seen) > MOST_PATHS:
                self._give_up("unseen", f"it touched over {MOST_PATHS:,} paths")
        return self._seen[path]

    def _is_temporary(self, path: str) -> bool:
        while path and path not in self._temporary:
            path = path.rpartition("/")[0]
        return bool(path)

    def _on_note(self, pid: int, kind: str, *names: str) -> None:
        if kind == "variable":
            self._variables.update(names)
        elif kind == "prefix":
            self._prefixes.update(names)
        elif kind == "random":
            self._random_names.update(names)
        elif kind == "searching":
            self._searching.add(pid)
        elif kind == "module":
            if seen := self._see(names[0]):
                self._modules[seen].add(names[1])
                self._list(seen, only_modules=True)
        elif kind == "started":
            self._has_notes = True
        else:
            for seen in filter(None, map(self._see, names)):
                self._on_loaded(seen)

    def _on_loaded(self, seen: Seen) -> None:
        seen.read()
        if seen.is_folder:
            self._list(seen, only_modules=True)
            # It was listed for imports, but nobody knows for which.
            seen.fields.pop("listed", None)
            seen.fields["modules"] = None
        elif (status := seen.status) and (
            min(status.st_mtime_ns, status.st_ctime_ns) > self._loaded_since_ns
        ):
            self._give_up("change", seen.fields["path"])
