"""Turns Python's audit events into the reads and writes of an execution."""

from __future__ import annotations

import glob
import os
import re
import socket
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..runtime.authorship import is_own, package_of, stack_from
from . import places
from .importing import Importing, refuse_old_bytecode
from .observer import Observer, is_importer

_WRITES = os.O_WRONLY | os.O_RDWR
_GLOBBERS = ("glob", "pathlib")
_SHOWS_SOURCE = re.compile(r"\b(tokenize|linecache|ultratb|tbtools)\b")
_LISTERS = {"ls", "find", "tree", "dir"}
# A command only reads these, so a change meanwhile is somebody's edit.
_SCRIPTS = (".py", ".sh", ".r", ".sql", ".js", ".jl")


def _is_rmtree(frame: FrameType) -> bool:
    return frame.f_code.co_name == "rmtree" and package_of(frame) == "shutil"


class Events:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._files = observer.files
        self._modules = observer.modules
        self._places = observer.places

    def install(self, importing: Importing) -> None:
        observer = self._observer
        handlers: dict[str, Callable[..., None]] = {
            "open": self._open,
            "exec": importing.on_exec,
            "import": importing.on_import,
            "pickle.find_class": importing.on_unpickle,
            "os.listdir": self._list,
            "os.scandir": self._list,
            "glob.glob": lambda _, pattern, *rest: self._glob(pattern),
            "pathlib.Path.glob": lambda _, path, pattern: self._glob(pattern),
            "pathlib.Path.rglob": lambda _, path, pattern: self._glob(f"**/{pattern}"),
            "os.remove": lambda _, path, *rest: observer.write(path),
            "os.mkdir": lambda _, path, *rest: observer.write(path, only_adds=True),
            "os.rmdir": lambda _, path, *rest: observer.write(path),
            "os.truncate": lambda _, path, *rest: observer.write(path),
            "os.rename": self._move,
            "shutil.rmtree": self._remove_tree,
            "sqlite3.connect": lambda frame, path: observer.database(frame, path, "-wal"),
            "socket.connect": self._connect,
            "http.client.send": lambda frame, *_: observer.remote(frame),
            "subprocess.Popen": lambda frame, _, args, *rest: self._start(frame, args),
            "os.system": self._start,
            "os.forkpty": self._start_shell,
        }

        # Runs for every `id()` and the like, for the life of the kernel: one look-up, then out.
        def audit_hook(event: str, args: tuple[Any, ...]) -> None:
            if event in handlers and observer.now is not None:
                observer.note(handlers[event], sys._getframe().f_back, *args)

        sys.addaudithook(audit_hook)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: setattr(observer, "now", None))

    def _open(self, frame: FrameType, given: Any, mode: str | None, flags: int) -> None:
        if isinstance(given, str) and given.endswith(".pyc") and is_importer(frame):
            return refuse_old_bytecode(given)
        path = self._places.resolve(given)
        if path is None or self._observer.now is None:
            return None
        if is_importer(frame) and path.endswith(".py"):
            self._observer.now.sources.add(path)
            return None
        # A traceback or a warning shows a module's lines.
        if path in self._modules.by_path and _SHOWS_SOURCE.search(frame.f_code.co_filename):
            return None
        if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL) and not os.path.isdir(path):
            self._observer.read(frame, self._files.file(path))
        if flags & _WRITES:
            appends = bool(flags & os.O_APPEND)
            self._observer.write(path, stays_open=appends, only_adds=appends)
        return None

    def _list(self, frame: FrameType, given: Any) -> None:
        path = self._places.resolve(os.curdir if given is None else given)
        if not path or not self._observer.now or is_importer(frame) or is_own(frame):
            return
        # Only on Windows does `rmtree` list by path what it is about to remove.
        if not any(map(_is_rmtree, stack_from(frame))):
            is_glob = package_of(frame) in _GLOBBERS and frame.f_code.co_name != "iterdir"
            patterns = self._observer.now.patterns if is_glob else frozenset()
            self._observer.read(frame, self._files.folder(path, patterns))

    def _glob(self, pattern: Any) -> None:
        if self._observer.now:
            *folders, last = os.fsdecode(pattern).replace(os.sep, "/").rstrip("/").split("/")
            parts = {last, *(f"{part}/" for part in folders if glob.has_magic(part))}
            self._observer.now.patterns |= parts

    def _move(self, _: FrameType, source: Any, target: Any, *rest: Any) -> None:
        self._observer.write(source)
        self._observer.write(target)

    def _remove_tree(self, _: FrameType, given: Any, *rest: Any) -> None:
        if path := self._places.resolve(given):
            self._files.will_remove_tree(path)
            self._observer.write(path)

    def _connect(self, frame: FrameType, connection: socket.socket, _: Any) -> None:
        if connection.family in (socket.AF_INET, socket.AF_INET6):
            self._observer.remote(frame)

    def _start_shell(self, frame: FrameType) -> None:
        for each in stack_from(frame):
            if package_of(each) == "IPython" and isinstance(each.f_locals.get("cmd"), str):
                return self._start(frame, each.f_locals["cmd"])
        return self._start(frame, "")

    def _start(self, frame: FrameType, command: Any) -> None:
        """Another process reads what it likes, and most likely the files that it is given."""
        if self._observer.now is None or self._observer.holders(frame) is None:
            return
        self._observer.now.is_partial = self._observer.now.has_written = True
        parts = command if isinstance(command, list | tuple) else [command]
        texts = [os.fsdecode(part) for part in parts]
        if self._observer.now.source.lstrip().startswith("%%"):
            texts.append(self._observer.now.source)
        words = [*texts, *(word for text in texts for word in places.words_in(text))]
        for word in dict.fromkeys(words):
            path = self._places.resolve(word) if 0 < len(word) < 4096 else None
            if path is None or word == "*":
                continue
            if os.path.isdir(path):
                if _LISTERS.intersection(words):
                    self._observer.read(frame, self._files.folder(path))
                continue
            if os.path.isfile(path) or (places.has_wildcard(path) and glob.glob(path)):
                self._observer.read_all(frame, path)
            if not path.lower().endswith(_SCRIPTS) and "." in word:
                self._observer.write(path, is_sure=False)
