"""Sees what an import takes from outside, and ends the process if that could differ in a kernel.

Neither the guard nor Landlock is here, so an import that would need a right does not get that far.
"""

from __future__ import annotations

import builtins
import ctypes
import glob
import json
import logging
import os
import random
import re
import signal
import site
import sys
import tempfile
import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn

from ipykernel.zmqshell import ZMQInteractiveShell
from IPython.core.application import ENV_CONFIG_DIRS, SYSTEM_CONFIG_DIRS
from IPython.core.interactiveshell import InteractiveShell
from IPython.core.profiledir import ProfileDir
from IPython.paths import get_ipython_dir

from .hidden import ABSENT, Record, variables

LONGEST_IMPORT_SECONDS = 60
EFFECTS = re.compile(
    r"os\.(chdir|chmod|chown|exec|fork|forkpty|kill|killpg|link|mkdir|posix_spawn|remove|rename"
    r"|rmdir|symlink|system|truncate|utime)|(shutil|subprocess|sqlite3)\..*"
    r"|socket\.(bind|connect|getaddrinfo|gethostby.*|send.*)"
)
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
#: They fill their cache or ask about the machine, which the guard allows too.
HOUSEKEEPERS = {"matplotlib", "matplotlib.font_manager", "numpy.testing._private.utils"}
CONFIG_FILES = [f"ipython{app}_config.{kind}" for app in ("", "_kernel") for kind in ("py", "json")]
#: What `ipython profile create` writes.
IDLE_LINE = re.compile(r"\s*(c = get_config\(\))?\s*(#.*)?\s*")
#: Arrow's allocator does without it after a fork.
DISPENSABLE_THREAD = b"jemalloc_bg_thd"
PF_EXITING = 4


def replace(undo: ExitStack, owner: Any, name: str, value: Any) -> None:
    """Also for a class, whose namespace cannot be written to."""
    before = vars(owner).get(name, ABSENT)
    setattr(owner, name, value)
    if before is ABSENT:
        undo.callback(delattr, owner, name)
    else:
        undo.callback(setattr, owner, name, before)


class Stream:
    """Stands in for a kernel's stream, and passes on to that in a library which has kept it."""

    encoding = "UTF-8"

    def __init__(self, name: str) -> None:
        self._name, self._own = name, getattr(sys, name)

    def __getattr__(self, name: str) -> Any:
        present = getattr(sys, self._name)
        return getattr(self._own if present is self else present, name)


class Shell:
    """pandas chooses its display options by whether the shell has a kernel."""

    kernel = None

    def __init__(self, surroundings: Surroundings) -> None:
        self._surroundings = surroundings

    def __getattr__(self, name: str) -> NoReturn:
        self._surroundings.refuse("it uses IPython's shell")


class Surroundings:
    def __init__(self, stack: list[Record]) -> None:
        #: The last is the module that is being imported.
        self._stack = stack
        self._is_watching = False
        self._requested: str | None = None
        self._read: set[str] = {*site.getsitepackages(), site.getusersitepackages()}
        self._probed: set[str] = set()
        self._local_files = set(CONFIG_FILES)
        self._numpy_state: Any = None
        sys.addaudithook(self._on_event)

    def refuse(self, reason: str) -> NoReturn:
        self._is_watching = False
        self._send({"refused": self._requested, "reason": reason})
        os._exit(0)

    def report_success(self, module_files: list[Any], sought: dict[str, bool]) -> None:
        """A `Loaded` of src/cli/kernels/preloadedInputs.ts."""
        self._send(
            {
                "read": [*self._read, *module_files],
                "probed": list(self._probed),
                "localFiles": list(self._local_files),
                "found": [name for name in sought if sought[name]],
                "missing": [name for name in sought if not sought[name]],
            }
        )

    def _send(self, answer: dict[str, Any]) -> None:
        with open(self._report, "w", encoding="utf-8") as pipe:
            json.dump(answer, pipe)

    def watch(self, undo: ExitStack, environment: dict[str, str], report: int) -> None:
        self._report, self._requested, self._folder = report, None, os.getcwd()
        self._enter_environment(undo, environment)
        self._check_configuration()
        self._capture_output(undo)
        replace(undo, builtins, "__IPYTHON__", True)
        replace(undo, builtins, "get_ipython", lambda: Shell(self))
        replace(undo, InteractiveShell, "initialized", lambda: Shell(self).initialized)
        self._watch_lookups(undo)
        signal.alarm(LONGEST_IMPORT_SECONDS)
        undo.callback(signal.alarm, 0)
        replace(undo, self, "_is_watching", True)

    @contextmanager
    def importing(self, name: str) -> Iterator[None]:
        self._requested, before = name, process_settings()
        try:
            yield
        except BaseException as error:
            self.refuse(f"{type(error).__name__}: {error}")
        for thread in threading.enumerate():
            # matplotlib has cancelled the one that would tell of a slow search for fonts.
            if isinstance(thread, threading.Timer) and thread.finished.is_set():
                thread.join()
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
        ctypes.CDLL(None).fflush(None)
        if os.fstat(1).st_size:
            self.refuse("it prints or warns")
        after = process_settings()
        for what in before:
            if before[what] != after[what]:
                self.refuse(f"it changes {what}")
        if has_thread_that_forks_lose():
            self.refuse("it starts a thread")
        if self._numpy_state != numpy_state():
            self.refuse("it draws random numbers")

    def note_loaded(self, name: str) -> None:
        if name == "numpy.random.mtrand":
            self._numpy_state = numpy_state()

    def _enter_environment(self, undo: ExitStack, environment: dict[str, str]) -> None:
        """As a kernel has it. What libraries set, they set again in each."""
        before = dict(os.environ)
        undo.callback(os.environ.update, before)
        undo.callback(os.environ.clear)
        os.environ.update(environment)
        os.environ.setdefault("MPLBACKEND", "module://matplotlib_inline.backend_inline")
        shell: Any = ZMQInteractiveShell
        shell.init_environment(None)

    def _check_configuration(self) -> None:
        """For code that runs before a notebook does, and that nobody has analysed."""
        if "NBWARDEN_COVERAGE" in os.environ:
            self.refuse("coverage may measure what is imported")
        # Else the first kernel would make it, which would count as a change.
        profiles: Any = ProfileDir
        profile = profiles.create_profile_dir_by_name(get_ipython_dir()).location
        files = [os.environ["PYTHONSTARTUP"]] if os.environ.get("PYTHONSTARTUP") else []
        for folder in (profile, *ENV_CONFIG_DIRS, *SYSTEM_CONFIG_DIRS):
            startup = os.path.join(folder, "startup")
            files += [os.path.join(folder, name) for name in CONFIG_FILES]
            files += glob.glob(os.path.join(glob.escape(startup), "*py"))
            self._read.add(startup)
        self._read.update(files)
        for path in filter(os.path.isfile, files):
            with open(path, encoding="utf-8-sig", errors="replace") as lines:
                if not all(map(IDLE_LINE.fullmatch, lines)):
                    self.refuse(f"IPython runs {path} first")

    def _capture_output(self, undo: ExitStack) -> None:
        with tempfile.TemporaryFile(dir=self._folder) as output:
            for descriptor, name in enumerate(("stdout", "stderr"), 1):
                os.dup2(output.fileno(), descriptor)
                replace(undo, sys, name, Stream(name))

    def _watch_lookups(self, undo: ExitStack) -> None:
        look_up, stat = type(os.environ).__getitem__, os.stat

        def noted_look_up(environment: Any, name: Any) -> Any:
            key = os.fsencode(name)
            if key.startswith((b"JPY_", b"NBWARDEN_")) and key not in variables:
                self.refuse(f"it reads ${os.fsdecode(name)}")
            self._stack[-1].variables[key] = variables.get(key)
            return look_up(environment, name)

        def noted_stat(path: Any, *arguments: Any, **options: Any) -> Any:
            if self._is_watching:
                self._note_path(path, self._probed)
            return stat(path, *arguments, **options)

        replace(undo, type(os.environ), "__getitem__", noted_look_up)
        replace(undo, os, "stat", noted_stat)

    def _on_event(self, event: str, arguments: tuple[Any, ...]) -> None:
        if not self._is_watching:
            return
        is_effect = arguments[2] & WRITING if event == "open" else EFFECTS.fullmatch(event)
        if not (is_effect or event in ("open", "os.listdir", "os.scandir")):
            return
        if sys._getframe(1).f_globals.get("__name__") == "importlib._bootstrap_external":
            return
        if not is_effect:
            self._note_path(arguments[0], self._read)
        elif self._stack[-1].spec.name not in HOUSEKEEPERS:
            self.refuse(f"it has an effect ({event})")
        elif event == "os.mkdir":
            self._note_path(arguments[0], self._probed)

    def _note_path(self, given: Any, paths: set[str]) -> None:
        if isinstance(given, int):
            return
        path = os.fsdecode(given or ".")
        if os.path.isabs(path) and not path.startswith(self._folder):
            if not path.startswith(("/proc/", "/sys/", "/dev/")):
                paths.add(path)
        elif os.path.isabs(path) or os.access(path, os.F_OK):
            self.refuse("it uses the working directory")
        else:
            self._local_files.add(path)
            self._stack[-1].local_files.add(path)


def process_settings() -> dict[str, object]:
    """What hidden.py neither takes back nor repeats."""
    return {
        "sys.path": [*sys.path, *sys.path_hooks],
        "a hook": (sys.excepthook, sys.displayhook, warnings.showwarning, sys.gettrace()),
        "the recursion limit": sys.getrecursionlimit(),
        "a signal's handler": [signal.getsignal(number) for number in signal.valid_signals()],
        "the root logger": (logging.root.level, *logging.root.handlers),
        # Kernels would share each one's position.
        "the open files": os.listdir("/proc/self/fd"),
        "the random state": random.getstate(),
    }


def other_threads() -> list[str]:
    """Also those of compiled code."""
    threads = []
    for thread in os.listdir("/proc/self/task"):
        with suppress(OSError), open(f"/proc/self/task/{thread}/stat", "rb") as file:
            name, _, fields = file.read().partition(b"(")[2].rpartition(b")")
            if name != DISPENSABLE_THREAD and not int(fields.split()[6]) & PF_EXITING:
                threads.append(thread)
    return [thread for thread in threads if int(thread) != os.getpid()]


def has_thread_that_forks_lose() -> bool:
    """OpenBLAS ends its threads for a fork. GNU OpenMP does not, and waits for them for ever."""
    if not other_threads():
        return False
    # `os.fork` would count as an effect.
    child = ctypes.PyDLL(None).fork()
    if child == 0:
        os._exit(0)
    if child > 0:
        os.waitpid(child, 0)
    return bool(other_threads())


def numpy_state() -> object:
    if (mtrand := sys.modules.get("numpy.random.mtrand")) is None:
        return None
    _, keys, *rest = mtrand._rand.get_state()
    return keys.tobytes(), *rest
