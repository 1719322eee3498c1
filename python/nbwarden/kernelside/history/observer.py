"""Sees what an execution reads, writes and imports, through Python's audit events."""

from __future__ import annotations

import glob
import os
import re
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from types import CodeType, FrameType, ModuleType
from typing import Any
from urllib.parse import unquote, urlsplit

from ..authorship import is_own, is_users, is_users_file
from . import digests, places
from .files import Files, TooManyFiles
from .modules import Load, Modules, is_project_module
from .places import Places
from .reloading import Reloader
from .watches import Watch

Json = dict[str, Any]

_WRITES = os.O_WRONLY | os.O_RDWR
_GLOBBERS = ("glob", "pathlib")
_SHOWS_SOURCE = re.compile(r"\b(tokenize|linecache|ultratb|tbtools)\b")
_LISTERS = {"ls", "find", "tree", "dir"}
# A command only reads these, so a change meanwhile is somebody's edit.
_SCRIPTS = (".py", ".sh", ".r", ".sql", ".js", ".jl")


class OldBytecode(OSError):
    """Makes `import` compile the source."""


class Observation:
    """Of one execution."""

    def __init__(self, number: int) -> None:
        self.number = number
        self.watches: set[Watch] = set()
        self.loads: list[Load] = []
        self.loaded: list[str] = []
        self.unpickled: set[str] = set()
        self.wanted: set[str] = set()
        self.sources: set[str] = set()
        self.patterns: frozenset[str] = frozenset()
        self.has_written = False
        # It may have read more than was seen, as another process does.
        self.is_partial = False
        self.has_declared = False
        self.is_remote = False


def _stack(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def _is_importer(frame: FrameType) -> bool:
    return (
        frame.f_code.co_filename.startswith("<frozen importlib") or _package(frame) == "importlib"
    )


class Observer:
    def __init__(self, files: Files, modules: Modules, reloader: Reloader, where: Places) -> None:
        self.now: Observation | None = None
        self._files = files
        self._modules = modules
        self._reloader = reloader
        self._places = where
        self._source = ""
        self._quiet = threading.local()
        self._kernel_threads = {
            thread.ident
            for thread in threading.enumerate()
            if type(thread).__module__.startswith(("ipykernel", "IPython"))
            or thread.name in ("IOPub", "Control")
        }

    def install(self) -> None:
        handlers: dict[str, Callable[..., None]] = {
            "open": self._open,
            "exec": self._exec,
            "import": self._import,
            "pickle.find_class": self._unpickle,
            "os.listdir": self._list,
            "os.scandir": self._list,
            "glob.glob": lambda _, pattern, *rest: self._glob(pattern),
            "pathlib.Path.glob": lambda _, path, pattern: self._glob(pattern),
            "pathlib.Path.rglob": lambda _, path, pattern: self._glob(f"**/{pattern}"),
            "os.remove": lambda _, path, *rest: self.write(path),
            "os.mkdir": lambda _, path, *rest: self.write(path),
            "os.rmdir": lambda _, path, *rest: self.write(path),
            "os.truncate": lambda _, path, *rest: self.write(path),
            "os.rename": self._move,
            "shutil.rmtree": self._remove_tree,
            "sqlite3.connect": lambda frame, path: self.database(frame, path, "-wal"),
            "socket.connect": self._connect,
            "http.client.send": lambda frame, *_: self.remote(frame),
            "subprocess.Popen": lambda frame, _, args, *rest: self._start(frame, args),
            "os.system": self._start,
            "os.forkpty": self._start_shell,
        }

        # Runs for every `id()` and the like, for the life of the kernel: one look-up, then out.
        def audit_hook(event: str, args: tuple[Any, ...]) -> None:
            if event in handlers and self.now is not None:
                self.note(handlers[event], sys._getframe().f_back, *args)

        sys.addaudithook(audit_hook)
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=lambda: setattr(self, "now", None))

    @contextmanager
    def quiet(self) -> Iterator[None]:
        """For our own use of files."""
        before = getattr(self._quiet, "is_on", False)
        self._quiet.is_on = True
        try:
            yield
        finally:
            self._quiet.is_on = before

    def note(self, handler: Callable[..., None], *args: Any) -> None:
        """Whatever goes wrong here, the user's code goes on."""
        now, quiet = self.now, self._quiet
        if now is None or getattr(quiet, "is_on", False):
            return
        thread = threading.current_thread()
        if thread.ident in self._kernel_threads or thread.name == digests.THREAD_NAME:
            return
        quiet.is_on = True
        try:
            handler(*args)
        except OldBytecode:
            raise
        except TooManyFiles:
            now.is_remote = True
        except Exception:
            now.is_partial = True
        finally:
            quiet.is_on = False

    def begin(self, number: int, source: str) -> None:
        self._files.begin(number)
        self.now, self._source = Observation(number), source
        for pattern in places.declared_in(source):
            self.now.has_declared = True
            path = os.path.join(self._places.folder, os.path.expanduser(pattern))
            self.note(self.read_all, None, path)

    def end(self, variables: dict[str, Any]) -> Observation | None:
        now = self.now
        if now is not None:
            self.note(self._finish, now, variables)
            self.now = None
            self._files.end()
        return now

    def read(self, frame: FrameType | None, watch: Watch) -> None:
        now = self.now
        if now is None or watch in now.watches:
            return
        holders = self._holders(frame)
        if holders is not None:
            now.watches.add(watch)
            state = self._files.read(watch, now.number)
            for load, function in holders:
                load.reads.setdefault((function, watch), state)

    def read_all(self, frame: FrameType | None, given: Any) -> None:
        """A file, all the files in a folder, or those that a pattern finds."""
        if isinstance(given, str) and "://" in given:
            return self.remote(frame)
        path = self._places.resolve(given and os.path.expanduser(given))
        if path is None:
            return None
        if places.has_wildcard(path):
            folder, pattern = os.path.split(path)
            if glob.has_magic(folder):
                self.read_folders(frame, folder)
            for parent in glob.glob(os.path.join(folder, ""), recursive=True):
                patterns = frozenset([pattern])
                self.read(frame, self._files.folder(os.path.normpath(parent), patterns))
            for match in glob.iglob(path, recursive=True):
                self.read_all(frame, match)
        elif os.path.isdir(path):
            self.read(frame, self._files.folder(path))
            for name in os.listdir(path):
                if not name.startswith(".") and not os.path.islink(os.path.join(path, name, "")):
                    self.read_all(frame, os.path.join(path, name))
        else:
            self.read(frame, self._files.file(path))
        return None

    def read_folders(self, frame: FrameType | None, pattern: str) -> None:
        """The listings that decide which folders a pattern finds."""
        folder, last = os.path.split(pattern)
        if glob.has_magic(folder):
            self.read_folders(frame, folder)
        for parent in glob.glob(
            os.path.join(pattern if last == "**" else folder, ""), recursive=True
        ):
            patterns = frozenset([f"{last}/"])
            self.read(frame, self._files.folder(os.path.normpath(parent), patterns))

    def presence(self, frame: FrameType, given: Any) -> None:
        if path := self._places.resolve(given):
            self.read(frame, self._files.presence(path))

    def file(self, frame: FrameType, given: Any) -> None:
        if path := self._places.resolve(given):
            self.read(frame, self._files.file(path))

    def write(self, given: Any, is_sure: bool = True, stays_open: bool = False) -> None:
        if self.now and (path := self._places.resolve(given)):
            self.now.has_written = True
            self._files.will_write(path, is_sure, stays_open)

    def database(self, frame: FrameType, given: Any, log_suffix: str) -> None:
        name = os.fsdecode(given or "")
        name = unquote(urlsplit(name).path) if name.startswith("file:") else name
        path = self._places.resolve(name) if name and not name.startswith(":") else None
        for each in (path, path + log_suffix) if path else ():
            self.read(frame, self._files.database(each))
            self.write(each, is_sure=False, stays_open=True)

    def remote(self, frame: FrameType | None) -> None:
        if self.now and not self.now.is_remote and self._holders(frame) is not None:
            self.now.is_remote = True

    def _holders(self, frame: FrameType | None) -> list[tuple[Load, str]] | None:
        """The project's functions on the stack. None if a library is only being imported."""
        holders = []
        is_library = True
        for each in _stack(frame):
            code = each.f_code
            if load := self._modules.by_path.get(code.co_filename):
                holders.append((load, code.co_name))
            if is_users(each):
                is_library = False
            elif is_library and code.co_name == "<module>" and _is_importer(each.f_back or each):
                return None
        return holders

    def _open(self, frame: FrameType, given: Any, mode: str | None, flags: int) -> None:
        if isinstance(given, str) and given.endswith(".pyc") and _is_importer(frame):
            return _refuse_old_bytecode(given)
        path = self._places.resolve(given)
        if path is None or self.now is None:
            return None
        if _is_importer(frame) and path.endswith(".py"):
            self.now.sources.add(path)
            return None
        # A traceback or a warning shows a module's lines.
        if path in self._modules.by_path and _SHOWS_SOURCE.search(frame.f_code.co_filename):
            return None
        if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL) and not os.path.isdir(path):
            self.read(frame, self._files.file(path))
        if flags & _WRITES:
            self.write(path, stays_open=bool(flags & os.O_APPEND))
        return None

    def _list(self, frame: FrameType, given: Any) -> None:
        path = self._places.resolve(os.curdir if given is None else given)
        if path and self.now and not _is_importer(frame) and not is_own(frame):
            is_glob = _package(frame) in _GLOBBERS and frame.f_code.co_name != "iterdir"
            patterns = self.now.patterns if is_glob else frozenset()
            self.read(frame, self._files.folder(path, patterns))

    def _glob(self, pattern: Any) -> None:
        if self.now:
            *folders, last = os.fsdecode(pattern).replace(os.sep, "/").rstrip("/").split("/")
            parts = {last, *(f"{part}/" for part in folders if glob.has_magic(part))}
            self.now.patterns |= parts

    def _move(self, _: FrameType, source: Any, target: Any, *rest: Any) -> None:
        self.write(source)
        self.write(target)

    def _remove_tree(self, _: FrameType, given: Any, *rest: Any) -> None:
        if path := self._places.resolve(given):
            self._files.will_remove_tree(path)

    def _connect(self, frame: FrameType, connection: socket.socket, _: Any) -> None:
        if connection.family in (socket.AF_INET, socket.AF_INET6):
            self.remote(frame)

    def _start_shell(self, frame: FrameType) -> None:
        for each in _stack(frame):
            if _package(each) == "IPython" and isinstance(each.f_locals.get("cmd"), str):
                return self._start(frame, each.f_locals["cmd"])
        return self._start(frame, "")

    def _start(self, frame: FrameType, command: Any) -> None:
        """Another process reads what it likes, and most likely the files that it is given."""
        if self.now is None or self._holders(frame) is None:
            return
        self.now.is_partial = self.now.has_written = True
        parts = command if isinstance(command, list | tuple) else [command]
        texts = [os.fsdecode(part) for part in parts]
        if self._source.lstrip().startswith("%%"):
            texts.append(self._source)
        words = [*texts, *(word for text in texts for word in places.words_in(text))]
        for word in dict.fromkeys(words):
            path = self._places.resolve(word) if 0 < len(word) < 4096 else None
            if path is None or word == "*":
                continue
            if os.path.isdir(path):
                if _LISTERS.intersection(words):
                    self.read(frame, self._files.folder(path))
                continue
            if os.path.isfile(path) or (places.has_wildcard(path) and glob.glob(path)):
                self.read_all(frame, path)
            if not path.lower().endswith(_SCRIPTS) and "." in word:
                self.write(path, is_sure=False)

    def _import(self, frame: FrameType, name: str, file: str | None, *_: Any) -> None:
        if self.now and (file is not None or is_users(frame)):
            self.now.wanted.add(name)

    def _unpickle(self, _: FrameType, module: str, name: str) -> None:
        if self.now and module in self._modules.loads:
            self.now.unpickled.add(module)

    def _exec(self, frame: FrameType, code: Any) -> None:
        if not (self.now and isinstance(code, CodeType) and frame.f_back and _is_importer(frame)):
            return
        module = frame.f_back.f_locals.get("module")
        name = str(getattr(getattr(module, "__spec__", None), "name", "__main__"))
        if not isinstance(module, ModuleType) or not is_project_module(name, code.co_filename):
            return
        known = self._modules.loads.get(name)
        if known and known.module is module and not known.is_superseded:
            # A reload. What came from the module before gets the new code too, if it can.
            self._reloader.swap([known])
            if known.source is self._modules.on_disk(known.watch):
                code_only = {key: it for key, it in vars(module).items() if callable(it)}
                known.earlier.append(code_only)
                return
        path = os.path.abspath(code.co_filename)
        self.now.loads.append(self._modules.begin_load(module, name, path))

    def _finish(self, now: Observation, variables: dict[str, Any]) -> None:
        loads = [load for load in now.loads if sys.modules.get(load.name) is load.module]
        for name in now.wanted - {load.name for load in now.loads}:
            module = sys.modules.get(name)
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if module is None:
                self._await_module(name)
            elif is_project_module(name, file) and not str(file).endswith(".py"):
                loads.append(self._modules.begin_load(module, name, str(file)))
        self._modules.end_loads(loads)
        now.loaded = [load.name for load in loads]
        # A module that failed to load is a file like any other.
        loaded = {load.watch.path for load in self._modules.loads.values() if load in loads}
        tried = now.sources | {load.watch.path for load in now.loads}
        for path in tried - loaded:
            known = self._modules.by_path.get(path)
            if not known or known in now.loads or known.name not in sys.modules:
                self.read(None, self._files.file(path))
        for given in places.read_by_name(self._source, variables):
            named = self._places.resolve(given)
            if named and os.path.isfile(named) and not self._files.is_written(named):
                self.read(None, self._files.file(named))

    def _await_module(self, name: str) -> None:
        for folder in sys.path:
            path = self._places.resolve(os.path.join(folder, *name.split(".")))
            for each in (path, f"{path}.py") if path else ():
                self.read(None, self._files.presence(each))


def _refuse_old_bytecode(bytecode: str) -> None:
    """Python trusts it if the source has the same size, and changed within the same second."""
    folder, name = os.path.split(bytecode)
    source = os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
    is_old = False
    if is_users_file(source):
        with suppress(OSError):
            is_old = os.stat(source).st_ctime_ns >= os.stat(bytecode).st_mtime_ns
    if is_old:
        raise OldBytecode
