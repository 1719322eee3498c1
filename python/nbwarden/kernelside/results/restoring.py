"""Puts a saved result in the kernel, if all that it rests on is the same."""

from __future__ import annotations

import importlib
import pickle
import signal
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from typing import Any

from ..executions import generators
from . import changes, files, library_state, logs, outputs, pickling, settings
from .contents import is_users_module
from .context import Context
from .effects import check_environment
from .graph import Graph
from .reading import MODULE, Reading
from .reasons import Json, NotSaved, Outdated, Unsupported
from .saving import CHANGES, SHOWN
from .store import Entry


class OtherInputs(Exception):
    """The entry is for other values of the variables, which is nothing to report."""


@contextmanager
def _uninterrupted() -> Iterator[None]:
    handler = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)


class _Muted:
    """A library may ask it for its encoding, or keep it for a logging handler."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream
        self.is_muted = True

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def write(self, text: str) -> Any:
        return len(text) if self.is_muted else self._stream.write(text)

    def writelines(self, lines: Iterable[str]) -> None:
        for line in lines:
            self.write(line)


@contextmanager
def _silently() -> Iterator[None]:
    """What imports and loading print is among the saved outputs, or was never printed."""
    stdout: Any = _Muted(sys.stdout)
    stderr: Any = _Muted(sys.stderr)
    try:
        with redirect_stdout(stdout), redirect_stderr(stderr):
            yield
    finally:
        stdout.is_muted = stderr.is_muted = False


class Restoring:
    def __init__(self, context: Context, reading: Reading, entry: Entry) -> None:
        self._context = context
        self._reading = reading
        self._entry = entry
        self._manifest = entry.manifest

    def restore(self, feeds_only: bool) -> Json:
        """Returns the receipt. If it raises, the kernel is as it was but for libraries' imports."""
        context, manifest = self._context, self._manifest
        if context.unloaded.digests.keys() & set(manifest["refersTo"]):
            raise OtherInputs
        with self._undone_on_failure():
            with context.observer.quiet():
                self._check_surroundings()
            with _silently():
                for name in manifest["imports"]:
                    importlib.import_module(name)
                library_state.load(manifest["libraries"])
            with context.observer.quiet():
                graph = self._check_kernel()
                buffers = self._entry.buffers()
                shown, states = pickle.loads(buffers[-1])
                stays = feeds_only and self._may_stay_on_disk()
                values = {SHOWN: [], CHANGES: []} if stays else self._load(buffers, graph)
                changed = [changes.Change(*change) for change in values.pop(CHANGES)]
                displayed = values.pop(SHOWN)
                changes.check(changed, context.variables)
            with _uninterrupted():
                changes.apply(changed)
                self._bind(values, states)
                if stays:
                    context.unloaded.add(manifest["digests"], lambda: self._load(buffers, None))
        self._record()
        outputs.replay(context.shell, context.streams, shown, displayed)
        facts = {name: manifest[name] for name in ("computedAt", "seconds", "bytes")}
        return {"kind": "restored", **facts, "isLoaded": not stays}

    @contextmanager
    def _undone_on_failure(self) -> Iterator[None]:
        modules, states = set(sys.modules), generators.states()
        seeded = set(self._context.seeds.seeded)
        try:
            yield
        except BaseException as error:
            for name in filter(is_users_module, sys.modules.keys() - modules):
                del sys.modules[name]
            self._context.seeds.restore(states)
            self._context.seeds.seeded = seeded
            if isinstance(error, Unsupported | NotSaved):
                raise OtherInputs from error
            if isinstance(error, Exception) and not isinstance(error, Outdated | OtherInputs):
                raise Outdated("damaged") from error
            raise

    def _check_surroundings(self) -> None:
        context, manifest = self._context, self._manifest
        context.seeds.check(manifest["draws"])
        if sys.modules.keys() & set(manifest["importsAnew"]):
            raise Outdated("random-state")
        check_environment(manifest["environment"], manifest["otherFiles"])
        self._check_modules()
        context.files.check(manifest["files"])

    def _check_modules(self) -> None:
        for name, (path, version) in self._manifest["modules"].items():
            is_elsewhere = getattr(sys.modules.get(name), "__file__", path) != path
            if is_elsewhere or files.module_version(self._context.observer, name, path) != version:
                raise Outdated("module", name=name)

    def _check_kernel(self) -> Graph:
        files.check_packages(self._manifest["packages"])
        settings.check(self._manifest["settings"])
        logs.check(self._manifest["loggers"])
        library_state.check(self._manifest["libraries"])
        graph = self._reading.key_graph.fork()
        for name, digest in self._manifest["inputs"].items():
            if self._reading.digest_in(graph, name) != digest:
                is_module = name.startswith(MODULE)
                raise (
                    Outdated("module", name=name.removeprefix(MODULE)) if is_module else OtherInputs
                )
        return graph

    def _may_stay_on_disk(self) -> bool:
        digests = self._manifest["digests"]
        return bool(digests) and not digests.keys() & self._context.unloaded.used_by_functions()

    def _load(self, buffers: list[memoryview], graph: Graph | None) -> dict[str, Any]:
        with _silently():
            return dict(pickling.load(buffers, len(self._manifest["variables"]) + 2, graph))

    def _bind(self, values: Json, states: Json) -> None:
        context, manifest = self._context, self._manifest
        context.unloaded.drop([*manifest["variables"], *manifest["removed"]])
        context.variables.update(values)
        for name in manifest["removed"]:
            context.variables.pop(name, None)
        context.seeds.restore(states)

    def _record(self) -> None:
        context, manifest = self._context, self._manifest
        with context.observer.quiet():
            context.files.record(manifest["files"])
            self._entry.note_use()
        if context.observer.now:
            context.observer.now.is_remote |= manifest["isRemote"]
        if context.unloaded.digests.keys() & set(manifest["variables"]):
            context.log.count_as_bound(manifest["variables"], True)
