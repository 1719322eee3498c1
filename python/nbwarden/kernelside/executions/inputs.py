"""The files and modules behind each execution, as the log and its clients need them."""

from __future__ import annotations

import logging
import os
from typing import Any

from . import places, readers, settings
from .events import Events
from .files import Files
from .importing import Importing
from .modules import Modules
from .observer import Observation, Observer
from .places import Places
from .reloading import Comparison, Reloader

Json = dict[str, Any]

# An execution's result can be saved afterwards until so many others have followed it.
_MOST_OBSERVATIONS = 100


def _kernel_started() -> float:
    record = logging.makeLogRecord({})
    return record.created - record.relativeCreated / 1000


class Inputs:
    def __init__(self, shell: Any) -> None:
        self._shell = shell
        self._places = Places(shell.starting_dir)
        self._files = Files()
        self._modules = Modules(self._files)
        self._reloader = Reloader(self._modules, self._files)
        self.observer = Observer(self._files, self._modules, self._places)
        self._importing = Importing(self.observer, self._reloader)
        self.observations: dict[int, Observation] = {}
        self._has_written = False
        self._settings: settings.Snapshot = {}
        self._modules.adopt_loaded(_kernel_started())
        Events(self.observer).install(self._importing)
        readers.install(self.observer, shell.user_ns)

    def adopt(self, entries: list[Json], first: int) -> None:
        """Of what ran unobserved, only the files that the source names are known."""
        for number, entry in enumerate(entries, first):
            for given in places.read_by_name(entry["source"], self._shell.user_ns):
                path = self._places.resolve(given)
                if path and os.path.isfile(path):
                    self._files.adopt(path, number, _kernel_started())
        self._files.end()
        if entries:
            entries[0]["modules"] = self._modules.take_news()

    def begin(self, number: int, source: str, run: Json | None) -> None:
        """`run` is None for code that nbwarden did not send."""
        with self.observer.quiet():
            if run is not None:
                self._reloader.before_step(run["id"], run["renew"], self._has_written)
            else:
                self._reloader.show_hidden()
                if self._is_autoreloading():
                    self._reloader.swap(self._modules.loads.values())
        self._settings = settings.snapshot()
        self.observer.begin(number, source)

    def end(self) -> Json:
        """The fields that the execution's entry gains."""
        self.observer.note(self._importing.finish, self.observer.now)
        seen = self.observer.end(self._shell.user_ns)
        if seen is None:
            return {}
        self.observations[seen.number] = seen
        if len(self.observations) > _MOST_OBSERVATIONS:
            del self.observations[next(iter(self.observations))]
        self._has_written = seen.has_written
        is_whole = bool(seen.watches) and not seen.is_partial
        fields = {
            "modules": self._modules.take_news(),
            "loaded": seen.loaded,
            "unpickled": sorted(seen.unpickled),
            "isWatched": is_whole or seen.has_declared,
            "settings": settings.changed_since(self._settings),
            "isRemote": seen.is_remote,
        }
        return {name: value for name, value in fields.items() if value}

    def answer(self, known_versions: int, executions: range) -> Json:
        try:
            return self._compare(known_versions)
        except Exception:
            # A client waits for an answer, and must not take this one for "nothing has changed".
            change = {"path": os.curdir, "readers": [*executions], "writers": None, "makers": []}
            changes = {"files": [change], "modules": {}, "disk": []}
            return {
                "versions": self._modules.describe(known_versions),
                "changes": changes,
                "isWatching": True,
            }

    def _compare(self, known_versions: int) -> Json:
        with self.observer.quiet():
            modules = self._modules
            comparison = Comparison(modules, self._files)
            disk = [modules.number(load, source) for load, source in comparison.disk.items()]
            changed = comparison.changes()
            intact = modules.with_intact_files()
            files, is_pending = self._files.changes()
        versions = modules.describe(known_versions)
        for each in (*files, *versions, *changed.values()):
            each["path"] = self._places.shown(each["path"])
        return {
            "versions": versions,
            "changes": {"files": files, "modules": changed, "disk": disk, "intact": intact},
            "isPending": is_pending,
            "isWatching": self._files.is_watching,
        }

    def _is_autoreloading(self) -> bool:
        """That extension can change a function with no sign, so the log gets there first."""
        magics = self._shell.magics_manager.registry.get("AutoreloadMagics")
        reloader = getattr(magics, "_reloader", None)
        return bool(reloader and reloader.enabled and reloader.check_all)
