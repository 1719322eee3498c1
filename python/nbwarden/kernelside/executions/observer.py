"""Collects what the running execution reads and writes."""

from __future__ import annotations

import glob
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType
from typing import Any
from urllib.parse import unquote, urlsplit

from ..runtime.authorship import is_users, package_of, stack_from
from . import digests, generators, places
from .files import Files, TooManyFiles
from .modules import Load, Modules
from .places import Places
from .watches import PresenceWatch, Watch

_UNNAMED_CODE = ("<listcomp>", "<dictcomp>", "<setcomp>", "<genexpr>", "<lambda>")


class OldBytecode(OSError):
    """Makes `import` compile the source."""


class Observation:
    """Of one execution."""

    def __init__(self, number: int, source: str) -> None:
        self.number = number
        self.source = source
        self.watches: set[Watch] = set()
        self.loads: list[Load] = []
        self.loaded: list[str] = []
        self.unpickled: set[str] = set()
        self.wanted: set[str] = set()
        self.sources: set[str] = set()
        self.patterns: frozenset[str] = frozenset()
        self.written: set[str] = set()
        self.generators_before = self.generators_after = generators.states()
        # By its end, some cell had made a figure with pyplot.
        self.has_plot_backend = False
        self.has_written = False
        # It did more than make folders and append to files.
        self.has_overwritten = False
        # The paths that a module's function asked for, and may then have made.
        self.asked: set[tuple[Load, str, Watch]] = set()
        # It may have read more than was seen, as another process does.
        self.is_partial = False
        self.has_declared = False
        self.is_remote = False


def is_importer(frame: FrameType) -> bool:
    is_frozen = frame.f_code.co_filename.startswith("<frozen importlib")
    return is_frozen or package_of(frame) in ("importlib", "importlib_metadata")


class Observer:
    def __init__(self, files: Files, modules: Modules, where: Places) -> None:
        self.now: Observation | None = None
        self.files = files
        self.modules = modules
        self.places = where
        self._quiet = threading.local()
        self._kernel_threads = {
            thread.ident
            for thread in threading.enumerate()
            if type(thread).__module__.startswith(("ipykernel", "IPython"))
            or thread.name in ("IOPub", "Control")
        }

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
        self.files.begin(number)
        self.now = Observation(number, source)
        for pattern in places.declared_in(source):
            self.now.has_declared = True
            path = os.path.join(self.places.folder, os.path.expanduser(pattern))
            self.note(self.read_all, None, path)

    def end(self, variables: dict[str, Any]) -> Observation | None:
        now = self.now
        if now is not None:
            self.note(self._read_named, now.source, variables)
            for load, function, watch in list(now.asked):
                if self.files.is_written(watch.path):
                    load.reads[function, watch] = self.files.use(watch)
            now.generators_after = generators.states()
            pyplot = getattr(sys.modules.get("matplotlib.pyplot"), "__dict__", {})
            now.has_plot_backend = pyplot.get("_backend_mod") is not None
            self.now = None
            self.files.end()
        return now

    def read(self, frame: FrameType | None, watch: Watch) -> None:
        now = self.now
        if now is None:
            return
        holders = self.holders(frame)
        if holders is not None:
            now.watches.add(watch)
            state = self.files.read(watch, now.number)
            for load, function in holders:
                if (function, watch) not in load.reads:
                    load.reads[function, watch] = state
                    if isinstance(watch, PresenceWatch):
                        now.asked.add((load, function, watch))

    def read_all(self, frame: FrameType | None, given: Any) -> None:
        """A file, all the files in a folder, or those that a pattern finds."""
        if isinstance(given, str) and "://" in given:
            return self.remote(frame)
        path = self.places.resolve(given and os.path.expanduser(given))
        if path is None:
            return None
        if places.has_wildcard(path):
            folder, pattern = os.path.split(path)
            if glob.has_magic(folder):
                self.read_folders(frame, folder)
            for parent in glob.glob(os.path.join(folder, ""), recursive=True):
                patterns = frozenset([pattern])
                self.read(frame, self.files.folder(os.path.normpath(parent), patterns))
            for match in glob.iglob(path, recursive=True):
                self.read_all(frame, match)
        elif os.path.isdir(path):
            self.read(frame, self.files.folder(path))
            for name in os.listdir(path):
                if not name.startswith("."):
                    self.read_all(frame, os.path.join(path, name))
        else:
            self.read(frame, self.files.file(path))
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
            self.read(frame, self.files.folder(os.path.normpath(parent), patterns))

    def presence(self, frame: FrameType, given: Any) -> None:
        if path := self.places.resolve(given):
            self.read(frame, self.files.presence(path))

    def file(self, frame: FrameType, given: Any) -> None:
        if path := self.places.resolve(given):
            self.read(frame, self.files.file(path))

    def write(
        self, given: Any, is_sure: bool = True, stays_open: bool = False, only_adds: bool = False
    ) -> None:
        if self.now and (path := self.places.resolve(given)):
            self.now.has_written = True
            self.now.has_overwritten |= not only_adds
            self.now.written.update([path] if is_sure else [])
            self.files.will_write(path, is_sure, stays_open)

    def database(self, frame: FrameType, given: Any, log_suffix: str) -> None:
        name = os.fsdecode(given or "")
        name = unquote(urlsplit(name).path) if name.startswith("file:") else name
        path = self.places.resolve(name) if name and not name.startswith(":") else None
        for each in (path, path + log_suffix) if path else ():
            self.read(frame, self.files.database(each))
            self.write(each, is_sure=False, stays_open=True)

    def remote(self, frame: FrameType | None) -> None:
        if self.now and not self.now.is_remote and self.holders(frame) is not None:
            self.now.is_remote = True

    def holders(self, frame: FrameType | None) -> list[tuple[Load, str]] | None:
        """The project's functions on the stack. None if a library is only being imported."""
        holders = []
        is_library = True
        for each in stack_from(frame):
            code = each.f_code
            if load := self.modules.by_path.get(code.co_filename):
                holders.append((load, code.co_name))
            if is_users(each):
                is_library = False
            elif is_library and code.co_name == "<module>" and is_importer(each.f_back or each):
                return None
        # A comprehension or a lambda is part of the function that it runs under.
        named = [it for it in holders if it[1] not in _UNNAMED_CODE]
        return named + [it for it in holders if all(it[0] is not load for load, _ in named)]

    def _read_named(self, source: str, variables: dict[str, Any]) -> None:
        for given in places.read_by_name(source, variables):
            named = self.places.resolve(given)
            if named and os.path.isfile(named) and not self.files.is_written(named):
                self.read(None, self.files.file(named))
