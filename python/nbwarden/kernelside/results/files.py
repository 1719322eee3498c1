"""The files, project modules and packages that a result rests on."""

from __future__ import annotations

import importlib.util
import os
import stat
import sys
import time
from collections.abc import Iterable
from typing import Any

from ..executions.observer import Observation, Observer
from ..executions.watches import FolderWatch, PresenceWatch, State, Watch
from ..runtime.authorship import is_installed
from .buffers import digest_of_text
from .reasons import Json, NotSaved, Outdated

_HASHING_POLL_SECONDS = 0.002


def signature_of(path: str) -> list[int] | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns] if stat.S_ISREG(status.st_mode) else []


def _contents(watch: Watch, state: State) -> str:
    """A file that is too large to hash goes by its size and times."""
    watch.fill(state)
    while state.is_hashing:
        time.sleep(_HASHING_POLL_SECONDS)
    contents = state.contents if state.contents is not None else state.signature
    return digest_of_text(repr(sorted(contents) if isinstance(contents, frozenset) else contents))


class FileConditions:
    def __init__(self, observer: Observer) -> None:
        self._observer = observer
        self._files = observer.files

    def of(self, seen: Observation, also_read: Iterable[Watch], written: set[str]) -> list[Json]:
        """Each file as it is now, which must be as the execution found or left it."""
        found: dict[Watch, Json] = {}
        for watch in seen.watches:
            read = next(it for it in watch.states if seen.number in it.readers)
            now = self._files.look(watch)
            is_own = read.writer == (seen.number, True)
            found[watch] = self._describe(watch, is_own)
            if not is_own and not (read.equals(now) or read.signature == now.signature):
                raise NotSaved("file", path=self._observer.places.shown(watch.path))
        for path in sorted(written):
            watch = (self._files.presence if os.path.isdir(path) else self._files.file)(path)
            found[watch] = self._describe(watch, not watch.is_database)
        for watch in also_read:
            found.setdefault(watch, self._describe(watch, False))
        return sorted(found.values(), key=lambda it: (it["path"], it["kind"], it["patterns"]))

    def check(self, conditions: list[Json]) -> None:
        for condition in conditions:
            watch = self._watch(condition)
            state = self._files.look(watch)
            if list(state.signature) == condition["signature"]:
                continue
            is_resized = condition["kind"] == "file" and state.signature.size != condition["size"]
            if is_resized or _contents(watch, state) != condition["contents"]:
                why = "written-file" if condition["isWritten"] else "file"
                raise Outdated(why, path=self._observer.places.shown(watch.path))

    def record(self, conditions: list[Json]) -> None:
        """As if the running execution had read and written them."""
        for condition in conditions:
            if condition["isWritten"]:
                self._observer.write(condition["path"])
            else:
                self._observer.read(None, self._watch(condition))

    def _describe(self, watch: Watch, is_written: bool) -> Json:
        state = self._files.look(watch)
        kind = {FolderWatch: "folder", PresenceWatch: "presence"}.get(type(watch), "file")
        return {
            "kind": "database" if watch.is_database else kind,
            "path": watch.path,
            "patterns": sorted(getattr(watch, "patterns", ())),
            "contents": _contents(watch, state),
            "size": state.signature.size,
            "signature": list(state.signature) if state.signature.has_settled() else None,
            "isWritten": is_written,
        }

    def _watch(self, condition: Json) -> Watch:
        if condition["kind"] == "folder":
            return self._files.folder(condition["path"], frozenset(condition["patterns"]))
        watch: Watch = getattr(self._files, condition["kind"])(condition["path"])
        return watch


def module_version(observer: Observer, name: str, path: str) -> str:
    """Of the code that the module runs, or would run if it were imported."""
    modules = observer.modules
    loads = [*(observer.now.loads if observer.now else ())[::-1], modules.loads.get(name)]
    load = next((it for it in loads if it and it.module is sys.modules.get(name)), None)
    source = load.source if load else modules.on_disk(observer.files.file(path))
    if source.text is not None:
        return digest_of_text(source.text)
    return repr(source.state.signature if source.state else os.urandom(8))


def _package(name: str) -> list[Any] | None:
    space = getattr(sys.modules.get(name), "__dict__", {})
    file, version = space.get("__file__"), space.get("__version__")
    if not isinstance(file, str) or not is_installed(file):
        return None
    return [file, signature_of(file), version if isinstance(version, str) else None]


def packages() -> Json:
    """Installing a package anew, or another version of it, writes its first file."""
    found = {name: _package(name) for name in list(sys.modules) if "." not in name}
    return {name: package for name, package in sorted(found.items()) if package}


def check_packages(saved: Json) -> None:
    for name, (file, signature, version) in saved.items():
        if name in sys.modules:
            is_same = _package(name) == [file, signature, version]
        else:
            is_same = signature_of(file) == signature and _is_found_at(name, file)
        if not is_same:
            raise Outdated("package", name=name)


def _is_found_at(name: str, file: str) -> bool:
    """Some compiled modules enter themselves under a name that no import would find."""
    spec = importlib.util.find_spec(name)
    return spec is None or spec.origin == file
