"""Sees what a cell does that the log leaves out, and that a restore would have to do too."""

from __future__ import annotations

import asyncio
import importlib
import os
import re
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import FrameType
from typing import Any

from ..executions.observer import is_importer
from ..guard.rules.harmless import is_probe
from ..guard.rules.stack import calls
from ..runtime.authorship import is_own, is_users, is_users_file, package_of, stack_from
from ..runtime.patching import override
from . import settings
from .buffers import digest_of_text
from .clocks import Clocks
from .context import Context
from .files import signature_of
from .library_state import LibraryState
from .logs import Logs
from .native_files import NativeFiles
from .reading import Reading
from .reasons import Json, NotSaved, Outdated
from .unseeded import Unseeded

_PROGRAMS = ("subprocess.Popen", "os.system", "os.posix_spawn", "os.spawn", "os.forkpty")
_NO_FILES = ("/proc/", "/sys/", "/dev/")
_FILE_EVENTS = {"open", "os.listdir", "os.scandir"}
_WRITES = os.O_WRONLY | os.O_RDWR
# They copy the whole environment for a child, and use none of it.
_LAUNCHERS = ("joblib", "multiprocessing", "subprocess", "pexpect", "ptyprocess")
# These differ for each kernel.
_OWN_VARIABLES = re.compile(r"(JPY|NBWARDEN|PYDEVD)_.*|_")
_ALL_NAMES = "*"

_active: Effects | None = None
_is_hooked = False


def _audit_hook(event: str, args: tuple[Any, ...]) -> None:
    active = _active
    if active is not None:
        if event in _FILE_EVENTS:
            active.native.note_python_use(args[0], event == "open" and not args[2] & os.O_WRONLY)
        if event in _EVENTS:
            active.observer.note(_EVENTS[event], active, sys._getframe(1), *args)


def variable_digest(name: str) -> str | None:
    if name == _ALL_NAMES:
        names = sorted(it for it in os.environ if not _OWN_VARIABLES.fullmatch(it))
        return digest_of_text(repr(names))
    value = os.environ.get(name)
    return value and digest_of_text(value)


def check_environment(variables: Json, files: Json) -> None:
    for name, digest in variables.items():
        if variable_digest(name) != digest:
            raise Outdated("setting", name=f"${name}")
    for path, signature in files.items():
        if signature_of(path) != signature:
            raise Outdated("file", path=path)


def has_background_work() -> bool:
    """Whether the user's code runs, or waits to run, in another thread or a task."""
    own = threading.get_ident()
    frames = [frame for thread, frame in sys._current_frames().items() if thread != own]
    if any(isinstance(thread, threading.Timer) for thread in threading.enumerate()):
        return True
    with suppress(RuntimeError):
        tasks = asyncio.all_tasks() - {asyncio.current_task()}
        frames += [frame for task in tasks for frame in task.get_stack(limit=1)]
    return any(_is_notebooks(each) for frame in frames for each in stack_from(frame))


def _is_notebooks(frame: FrameType) -> bool:
    return is_users(frame) and not frame.f_code.co_filename.startswith("<")


class Effects:
    def __init__(self, context: Context, reading: Reading) -> None:
        self.observer = context.observer
        self.libraries = LibraryState(reading.packages)
        self.clocks = Clocks(lambda: self.libraries.modules)
        self.native = NativeFiles(context.file_events, self.observer.places)
        self.logs = Logs(self.observer)
        self.unseeded = Unseeded()
        self.imports: list[str] = []
        self.importing_seconds = 0.0
        self.variables: Json = {}
        # Those that the log does not watch, as in a hidden folder of the user's home.
        self.other_files: dict[str, None] = {}
        # Those whose size or time it asked for, and the folders that it removed.
        self.measured: set[str] = set()
        self.removed_trees: set[str] = set()
        self.has_program = False
        self.has_workers = False
        self.is_remote = False
        self.may_have_plotted = True
        self.obstacle: NotSaved | None = None
        self.is_importing = False
        self._user_ns = context.variables
        self._reading = reading
        self._settings = settings.snapshot()
        self._thread = threading.get_ident()

    def watch(self, undo: ExitStack) -> None:
        global _active, _is_hooked
        if not _is_hooked:
            sys.addaudithook(_audit_hook)
            _is_hooked = True
        _active = self
        undo.callback(globals().__setitem__, "_active", None)
        self._watch_imports(undo)
        self._watch_environment(undo)
        self._watch_plot_options(undo)
        self._watch_plot_backend(undo)
        self._watch_details(undo)
        self.logs.watch(undo)
        self.unseeded.watch(undo)
        self._quietly(lambda: self.native.begin(self._reading.texts))
        undo.callback(self._quietly, self.native.end)
        self._quietly(lambda: self.clocks.watch(undo))
        self._quietly(self.native.counter.resume)
        undo.callback(self._quietly, self.native.counter.pause)

    def check_settings(self) -> None:
        for name in settings.changed(self._settings):
            self.obstacle = self.obstacle or NotSaved("setting", name=name)

    def has_used_workers(self) -> bool:
        processes = sys.modules.get("multiprocessing")
        return self.has_workers or bool(processes and processes.active_children())

    def _watch_imports(self, undo: ExitStack) -> None:
        """What an import sets, a restore sets too, by importing the same module."""
        machinery: Any = importlib._bootstrap
        find_and_load = machinery._find_and_load

        def outermost(name: str, *args: Any) -> Any:
            is_other = self.is_importing or threading.get_ident() != self._thread
            if is_other or name in sys.modules:
                return find_and_load(name, *args)
            with self._importing():
                changed = self._quietly(lambda: self._before_import(name)) or []
                module = find_and_load(name, *args)
                self.imports.append(name)
                self._quietly(lambda: self._after_import(name, changed))
                return module

        # Warnings and tracebacks pass over the frames of this file.
        outermost.__code__ = outermost.__code__.replace(co_filename="<frozen importlib._bootstrap>")
        override(undo, machinery, "_find_and_load", outermost)

    @contextmanager
    def _importing(self) -> Iterator[None]:
        self.is_importing, started = True, time.perf_counter()
        self._quietly(self.native.counter.pause)
        try:
            yield
        finally:
            self._quietly(self.native.counter.resume)
            self.importing_seconds += time.perf_counter() - started
            self.is_importing = False

    def _before_import(self, name: str) -> list[str]:
        if self.libraries.is_touched_by_import(name) and not self.obstacle:
            self.libraries.check_unchanged()
        return settings.changed(self._settings)

    def _after_import(self, name: str, changed: list[str]) -> None:
        """Those that the cell had changed by then, it may yet change back."""
        self._settings = {**settings.snapshot(), **{it: self._settings[it] for it in changed}}
        loads = self.observer.now.loads if self.observer.now else ()
        self._reading.add_modules(it.name for it in loads if it.name in sys.modules)
        if not self.obstacle:
            self.libraries.after_import(name)
            self.clocks.watch_libraries()
            self.unseeded.watch_libraries()

    def _quietly(self, work: Callable[[], Any]) -> Any:
        try:
            with self.observer.quiet():
                return work()
        except NotSaved as obstacle:
            self.obstacle = self.obstacle or obstacle
        except Exception as error:
            self.obstacle = self.obstacle or NotSaved("opaque", name=type(error).__name__)
        return None

    def _watch_environment(self, undo: ExitStack) -> None:
        kind: Any = type(os.environ)
        look_up, iterate = kind.__getitem__, kind.__iter__

        def get_item(environment: Any, name: Any) -> Any:
            self.observer.note(self._note_variable, sys._getframe(1), os.fsdecode(name))
            return look_up(environment, name)

        def each_name(environment: Any) -> Any:
            self.observer.note(self._note_variable, sys._getframe(1), _ALL_NAMES)
            return iterate(environment)

        kind.__getitem__, kind.__iter__ = get_item, each_name
        undo.callback(setattr, kind, "__getitem__", look_up)
        undo.callback(setattr, kind, "__iter__", iterate)

    def _watch_plot_options(self, undo: ExitStack) -> None:
        """A new style must not cost the result of a cell that draws nothing."""
        kind: Any = getattr(sys.modules.get("matplotlib"), "RcParams", None)
        if kind is None:
            return
        look_up = kind.__getitem__

        def get_item(options: Any, name: str) -> Any:
            self.may_have_plotted = True
            return look_up(options, name)

        self.may_have_plotted = False
        kind.__getitem__ = get_item
        undo.callback(setattr, kind, "__getitem__", look_up)

    def _watch_plot_backend(self, undo: ExitStack) -> None:
        """In a kernel that has drawn nothing yet, the cell would import it."""
        pyplot = sys.modules.get("matplotlib.pyplot")
        load: Any = getattr(pyplot, "__dict__", {}).get("_get_backend_mod")

        def get_backend() -> Any:
            if settings.INLINE_BACKEND not in self.imports:
                self.imports.append(settings.INLINE_BACKEND)
            return load()

        if load:
            override(undo, pyplot, "_get_backend_mod", get_backend)

    def _watch_details(self, undo: ExitStack) -> None:
        kind: Any = Path
        look_up = kind.stat

        def stat(path: Path, **options: Any) -> Any:
            if is_users(sys._getframe(1)):
                self.measured.add(os.path.abspath(path))
            return look_up(path, **options)

        kind.stat = stat
        undo.callback(setattr, kind, "stat", look_up)

    def _note_variable(self, frame: FrameType, name: str) -> None:
        if name in self.variables or _OWN_VARIABLES.fullmatch(name):
            return
        reader = next(it for it in stack_from(frame) if not _is_mapping_code(it))
        is_use = package_of(reader) not in _LAUNCHERS and not is_own(reader)
        if name == _ALL_NAMES:
            is_use = is_users(reader)
        if is_use and self.observer.holders(frame) is not None:
            self.variables[name] = variable_digest(name)

    def _open(self, frame: FrameType, given: Any, mode: str | None, flags: int) -> None:
        if isinstance(given, int) or is_importer(frame) or self.observer.holders(frame) is None:
            return
        path = os.path.abspath(os.fsdecode(given))
        if path.startswith(_NO_FILES) or not is_users_file(path) or "__pycache__" in path:
            return
        if flags & os.O_APPEND and flags & _WRITES:
            shown = self.observer.places.shown(path)
            self.obstacle = self.obstacle or NotSaved("append", path=shown)
        elif self.observer.places.resolve(path) is None:
            self.other_files[path] = None

    def _remove_tree(self, frame: FrameType, given: Any, *_: Any) -> None:
        self.removed_trees.update(filter(None, [self.observer.places.resolve(given)]))

    def _start(self, frame: FrameType, *_: Any) -> None:
        if self.observer.holders(frame) is not None and not is_probe(calls(self._user_ns)):
            self.has_program = True

    def _fork(self, frame: FrameType) -> None:
        self.has_workers = True

    def _connect(self, frame: FrameType, *_: Any) -> None:
        callers = {package_of(it) for it in stack_from(frame)}
        if self.observer.holders(frame) is not None and "multiprocessing" not in callers:
            self.is_remote = True


def _is_mapping_code(frame: FrameType) -> bool:
    return package_of(frame) in ("os", "collections", "_collections_abc") and bool(frame.f_back)


_EVENTS: dict[str, Callable[..., None]] = {
    "open": Effects._open,
    "os.fork": Effects._fork,
    "shutil.rmtree": Effects._remove_tree,
    "socket.connect": Effects._connect,
    **dict.fromkeys(_PROGRAMS, Effects._start),
}
