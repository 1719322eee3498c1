"""Keeps account of the project's modules that the kernel has loaded, and of their sources."""

from __future__ import annotations

import functools
import importlib.util
import os
import re
import sys
from contextlib import suppress
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..runtime.authorship import is_users_file
from .disk import changed_ns
from .files import Files
from .watches import State, Watch

if TYPE_CHECKING:
    from .outline import Outline

Json = dict[str, Any]

# Of source that a client is sent for analysis. The modules beyond it are watched all the same.
_MOST_SENT = 4 << 20
_IMPORT = re.compile(r"^\s*(?:from\s+[\w.]+\s+)?import\s*(?:\([^)]*\)|(?:\\\n|.)*)", re.M)


class Source:
    """`text` is None for a file that is compiled, gone, unreadable or was never seen."""

    def __init__(self, text: str | None, state: State | None) -> None:
        self.text = text
        self.state = state

    @functools.cached_property
    def outline(self) -> Outline | None:
        from .outline import Outline

        with suppress(SyntaxError, ValueError, RecursionError):
            return None if self.text is None else Outline(self.text)
        return None

    @functools.cached_property
    def imported_words(self) -> set[str]:
        return set(re.findall(r"\w+", " ".join(_IMPORT.findall(self.text or ""))))


class Load:
    """One module object, from its import until another takes its name."""

    def __init__(self, module: ModuleType, name: str, watch: Watch, source: Source) -> None:
        self.module = module
        self.name = name
        self.watch = watch
        self.source = source
        self.is_compiled = not watch.path.endswith(".py")
        # It, or a module that it took names from, is no longer the one that an import gives.
        self.is_superseded = False
        # What `importlib.reload` has replaced, and a variable may still hold.
        self.earlier: list[dict[str, Any]] = []
        # By the function that read it, or `<module>`.
        self.reads: dict[tuple[str, Watch], State] = {}
        # The folders and logs that its import made. None if that may have written anything else.
        self.made: set[str] | None = None

    def imports(self, other: Load) -> bool:
        is_parent = self.name.startswith(f"{other.name}.")
        return is_parent or other.name.rpartition(".")[2] in self.source.imported_words


def is_project_module(name: str, file: object) -> bool:
    is_ours = name.partition(".")[0] in ("nbwarden", "__main__", "__mp_main__")
    return isinstance(file, str) and is_users_file(file) and not is_ours and os.path.isfile(file)


class Modules:
    def __init__(self, files: Files) -> None:
        self.loads: dict[str, Load] = {}
        self.by_path: dict[str, Load] = {}
        # A version is a load with one of its sources, and clients know it by its place here.
        self.versions: list[tuple[Load, Source]] = []
        self._numbers: dict[tuple[Load, Source], int] = {}
        self._files = files
        self._sources: dict[tuple[Watch, str | None], Source] = {}
        self._on_disk: dict[Watch, Source] = {}
        self._news: dict[str, int] = {}

    def number(self, load: Load, source: Source) -> int:
        if (load, source) not in self._numbers:
            self._numbers[load, source] = len(self.versions)
            self.versions.append((load, source))
        return self._numbers[load, source]

    def on_disk(self, watch: Watch) -> Source:
        state = self._files.look(watch)
        known = self._on_disk.get(watch)
        if known is None or known.state is not state:
            watch.fill(state)
            text = self._text(watch.path)
            known = self._sources.get((watch, text)) if text is not None else known
            if known is None or (text is None and not (known.state and known.state.equals(state))):
                known = Source(text, state)
            known.state = state
            self._on_disk[watch] = self._sources[watch, text] = known
        return known

    def begin_load(self, module: ModuleType, name: str, path: str) -> Load:
        """The module is about to run its source. It counts once `end_load` is called."""
        watch = self._files.file(path)
        self._files.use(watch)
        load = self.by_path[path] = Load(module, name, watch, self.on_disk(watch))
        return load

    def end_loads(self, loads: list[Load]) -> None:
        replaced = [self.loads[load.name] for load in loads if load.name in self.loads]
        for old in self.with_importers(replaced):
            old.is_superseded = True
        for load in loads:
            self.loads[load.name] = load
            self.take(load, load.source)

    def take(self, load: Load, source: Source) -> None:
        """The module now runs as this source says."""
        load.source = source
        self._news[load.name] = self.number(load, source)

    def take_news(self) -> dict[str, int]:
        """By name, the versions that have come into force since the last call."""
        news, self._news = self._news, {}
        return news

    def adopt_loaded(self, kernel_started: float) -> None:
        """For the modules that came before the log. One that has changed since may be any."""
        loads = []
        for name, module in list(sys.modules.items()):
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if name not in self.loads and is_project_module(name, file):
                load = self.begin_load(module, name, os.path.abspath(str(file)))
                if changed_ns(os.stat(load.watch.path)) / 1e9 > kernel_started:
                    load.source = Source(None, None)
                loads.append(load)
        self.end_loads(loads)

    def with_intact_files(self) -> list[str]:
        """The modules whose import would find nothing on disk to put right."""
        exists = functools.cache(os.path.lexists)
        loads = list(self.loads.values())
        return [it.name for it in loads if it.made is not None and all(map(exists, it.made))]

    def with_importers(self, loads: list[Load]) -> list[Load]:
        found = dict.fromkeys(loads)
        for load in (queue := list(found)):
            for other in list(self.loads.values()):
                if other not in found and other.imports(load):
                    found[other] = None
                    queue.append(other)
        return list(found)

    def describe(self, start: int) -> list[Json]:
        """The versions from this one on."""
        room = _MOST_SENT
        described = []
        for load, source in self.versions[start:]:
            room -= len(source.text or "")
            described.append(
                {
                    "name": load.name,
                    "path": load.watch.path,
                    "source": source.text if room >= 0 else None,
                    "imports": sorted(source.imported_words),
                }
            )
        return described

    @staticmethod
    def _text(path: str) -> str | None:
        if path.endswith(".py"):
            with suppress(OSError, SyntaxError, ValueError), open(path, "rb") as file:
                return importlib.util.decode_source(file.read())
        return None
