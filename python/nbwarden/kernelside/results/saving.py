"""Writes the result of a cell that has run, if loading it gives the same again."""

from __future__ import annotations

import gc
import json
import os
import pickle
import re
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ..executions.observer import Observation
from ..executions.watches import Watch
from . import changes, clocks, connections, files, pickling, settings
from .buffers import digest_of_text
from .context import Context
from .draws import Draws
from .effects import Effects
from .graph import Graph
from .names import EVALUATORS
from .outputs import Output
from .pace import LEAST_GAIN
from .reading import MODULE, Reading
from .reasons import Json, NotSaved, Unsupported
from .store import Entry, Store

# Beside the variables, an entry holds these two values.
SHOWN = "<shown>"
CHANGES = "<changes>"

_BYTES_A_SECOND = 1e9
_TABLE_MAKERS = re.compile(r"\b(create|register|attach|insert)(\b|_)", re.I)
_TABLES = re.compile(r'(?:\bfrom|\bjoin|,)[\s("]*(\w+)', re.I)
_DETAILS = re.compile(r"st_size|(st_|get)[mc]time(_ns)?")


@dataclass
class Run:
    """What is known of an execution that ended well."""

    source: str
    terms: Json
    reading: Reading
    seen: Observation
    effects: Effects
    draws: Draws
    # Of each path that the code names, as it was before.
    named_files: Json
    seconds: float = 0.0
    checking_seconds: float = 0.0
    values: Json = field(default_factory=dict)
    removed: list[str] = field(default_factory=list)
    shown: list[Any] = field(default_factory=list)
    outputs: list[Output] = field(default_factory=list)


def named_files(context: Context, reading: Reading) -> Json:
    """Compiled code reads and writes unseen, and most likely what it is given by name."""
    texts = (text for text in reading.texts if len(text) < 1024 and "." in text[1:])
    paths = filter(None, map(context.observer.places.resolve, texts))
    return {path: files.signature_of(path) for path in paths}


class Saving:
    def __init__(self, context: Context, store: Store, run: Run) -> None:
        self._context = context
        self._store = store
        self._run = run
        self._before = run.reading.graph
        self._is_own_line = run.terms["choice"] == "line"
        self._first_changed = ""

    def write(self) -> Entry:
        """The entry has yet to be published."""
        run = self._run
        generators = run.draws.finish(run.seen.generators_after)
        conditions = self._conditions()
        digests = run.reading.new_digests()
        after = Graph(digests, self._before.nodes)
        values = {**run.values, SHOWN: run.shown, CHANGES: self._changes(after)}
        self._walk(after, values)
        if module := next(after.of_kind("module"), None):
            raise NotSaved("module-state", name=module.value.__name__)
        run.effects.libraries.check_unchanged()
        conditions["libraries"] = run.effects.libraries.conditions()
        try:
            pickled = pickling.dump(values, self._before, after)
        except NotSaved as reason:
            reason.fields["name"] = self._name_of(reason.fields["name"])
            raise
        buffers = [*pickled.buffers, memoryview(pickle.dumps((run.outputs, generators), 5))]
        self._check_worth(sum(map(len, buffers)) / _BYTES_A_SECOND)
        variant = digest_of_text(json.dumps(_without_signatures(conditions)))
        name = f"{run.reading.key}-{variant}"
        with ExitStack() as on_failure:
            with digests.meanwhile(buffers) as hashed:
                entry = self._store.write(digest_of_text(run.source), name, buffers)
                on_failure.callback(entry.remove_data)
                self._check_round_trip(entry, after, values, hashed)
            entry.set_digests(hashed)
            is_alone = not (after.is_linked or after.functions or after.is_lazy or run.shown)
            is_alone = is_alone and not (pickled.refers_to or values[CHANGES])
            entry.manifest.update(
                conditions,
                **self._description(),
                removed=run.removed,
                refersTo=pickled.refers_to,
                digests={name: after.digests[name] for name in run.values} if is_alone else None,
            )
            digests.refuse_secrets(
                json.dumps(entry.manifest, ensure_ascii=False).encode(errors="replace")
            )
            on_failure.pop_all()
        if next(after.of_kind("class"), None):
            # The copies that were loaded would stay among their bases' subclasses.
            gc.collect(0)
        return entry

    def _description(self) -> Json:
        run = self._run
        lines = (line.strip() for line in run.source.splitlines())
        return {
            "notebook": run.terms.get("notebook"),
            "title": next((line[:100] for line in lines if line and line[0] not in "#%"), ""),
            "variables": list(run.values),
            "seconds": run.seconds,
            "computedAt": time.time(),
        }

    def _conditions(self) -> Json:
        run, observer = self._run, self._context.observer
        effects, seen = run.effects, run.seen
        if effects.obstacle:
            raise effects.obstacle
        if effects.variables.keys() & set(run.terms.get("secrets", ())):
            raise NotSaved("secret")
        has_hidden_reads = effects.has_used_workers() and self._may_read_files()
        if (effects.has_program or has_hidden_reads) and not seen.has_declared:
            raise NotSaved("process")
        self._check_duckdb()
        words = run.reading.words | run.reading.reads
        run.reading.setters.check(words, effects.libraries.packages)
        if "atexit" in words:
            raise NotSaved("setting", name="the exit hooks")
        if "__subclasses__" in words:
            raise NotSaved("opaque", name="__subclasses__")
        loggers = effects.logs.conditions()
        watched = self._files()
        self._check_queries(watched)
        other_files = [*effects.other_files, *self._measured(watched)]
        is_remote = seen.is_remote or effects.is_remote or bool(self._before.inspector.addresses)
        is_remote = is_remote or any(it["kind"] == "database" for it in watched)
        varies = run.draws.varies or bool(run.terms.get("varies")) or self._reads_clock()
        varies |= effects.unseeded.has_drawn(run.reading.texts, words, effects.has_used_workers())
        if (is_remote or varies) and not self._is_own_line:
            raise NotSaved("server" if is_remote else "varies")
        modules = {
            node.value.__name__: node.value.__file__ for node in self._before.of_kind("module")
        }
        named = (name.removeprefix(MODULE) for name in run.reading.conditions if MODULE in name)
        imports = (*effects.imports, *run.reading.names.imports, *named, *run.draws.generators)
        return {
            "needsLine": is_remote or varies,
            "isRemote": seen.is_remote,
            "inputs": run.reading.conditions,
            "files": watched,
            "otherFiles": {path: files.signature_of(path) for path in other_files},
            "loggers": loggers,
            "environment": effects.variables,
            "draws": run.draws.conditions,
            "imports": [name for name in dict.fromkeys(imports) if name in sys.modules],
            # An import may have seeded or drawn, which it does only once.
            "importsAnew": seen.loaded if run.draws.generators else [],
            "modules": {
                name: [path, files.module_version(observer, name, path)]
                for name, path in modules.items()
            },
            "packages": files.packages(),
            "settings": settings.conditions(
                effects.may_have_plotted or bool(self._before.unstable), words
            ),
        }

    def _reads_clock(self) -> bool:
        effects, reading = self._run.effects, self._run.reading
        unseen = reading.words if effects.has_used_workers() else ()
        is_seen = effects.clocks.was_read or self._before.inspector.has_clock
        return is_seen or clocks.is_named_in(reading.texts, unseen)

    def _may_read_files(self) -> bool:
        reading = self._run.reading
        readers = re.compile(
            r"(read|scan|load)(_\w+)?|(im|h5)?(open|read)|load(txt|mat)|genfromtxt"
        )
        is_named = any(map(readers.fullmatch, reading.words | reading.reads))
        return is_named or bool(self._run.terms.get("readsFiles"))

    def _check_duckdb(self) -> None:
        """Its functions share one database in memory, whose tables no variable holds."""
        module, run = sys.modules.get("duckdb"), self._run
        is_used = id(module) in self._before.nodes or "duckdb" in run.reading.words
        if module and is_used and any(map(_TABLE_MAKERS.search, self._context.log.sources())):
            raise NotSaved("module-state", name="duckdb")

    def _check_queries(self, watched: list[Json]) -> None:
        """DuckDB and Polars find a variable by its name in a query, which a file may hold."""
        reading, variables = self._run.reading, self._context.variables
        if not (
            reading.words & EVALUATORS and reading.packages() & {"duckdb", "_duckdb", "polars"}
        ):
            return
        for path in (it["path"] for it in watched if it["path"].lower().endswith(".sql")):
            text = Path(path).read_text(errors="replace") if os.path.isfile(path) else ""
            tables = set(_TABLES.findall(text)) & variables.keys()
            for name in sorted(tables - reading.reads - reading.names.surely_binds):
                raise NotSaved("opaque", name=f"{name} by way of {os.path.basename(path)}")

    def _measured(self, watched: list[Json]) -> list[str]:
        """The files whose size or time counts, and not only their contents."""
        paths, words = set(self._run.effects.measured), self._run.reading.words
        for it in watched if any(map(_DETAILS.fullmatch, words)) else ():
            paths.add(it["path"])
            if it["kind"] == "folder" and words & {"scandir", "listdir", "walk"}:
                paths.update(map(str, Path(it["path"]).glob("*")))
        return sorted(paths)

    def _files(self) -> list[Json]:
        run, known = self._run, self._context.observer.files
        written, read = set(run.seen.written), list[Watch]()
        for path, earlier in run.named_files.items():
            if files.signature_of(path) != earlier:
                written.add(path)
            elif earlier:
                read.append(known.file(path))
        for node in self._before.of_kind("connection"):
            address = self._before.inspector.addresses[id(node.value)]
            if connections.address_of(node.value) != address:
                raise NotSaved("change", name=node.place[0], type=type(node.value).__name__)
            for path in map(os.path.abspath, address.files):
                read += known.database(path), known.database(f"{path}-wal")
                if path in written:
                    raise NotSaved("change", name=node.place[0], type=type(node.value).__name__)
        # A run would remove whatever has come into it since.
        for tree in run.effects.removed_trees:
            read += (known.folder(folder) for folder, *_ in os.walk(tree))
        # A lazy table reads the files that an earlier cell named.
        read += known.used() if self._before.is_lazy else ()
        read += self._native_reads({*written, *(it.path for it in (*read, *run.seen.watches))})
        return self._context.files.of(run.seen, read, written)

    def _native_reads(self, known: set[str]) -> list[Watch]:
        """`known` has the paths that the cell was seen to use, or that it names."""
        observer, effects = self._context.observer, self._run.effects
        native, files = effects.native, observer.files
        # A thread of IPython's writes its history while the cell runs.
        history = os.path.abspath(self._context.shell.history_manager.hist_file or ":memory:")
        databases = (history, *(it.path for it in self._run.seen.watches if it.is_database))
        modules = {getattr(it, "__dict__", {}).get("__file__") for it in list(sys.modules.values())}

        def unknown(paths: set[str]) -> list[str]:
            rest = (it for it in sorted(paths - known - modules) if not it.startswith(databases))
            return [it for it in rest if observer.places.resolve(it) and os.path.exists(it)]

        # There is no telling whether it replaced the file or added to it.
        for path in unknown(native.written):
            if not native.is_pythons(path):
                raise NotSaved("native-write", path=observer.places.shown(path))
        paths = unknown(native.read)
        for path in filter(native.has_changed, paths):
            raise NotSaved("file", path=observer.places.shown(path))
        if not effects.libraries.has_compiled_code():
            return [files.file(it) for it in paths]
        is_counted = native.counter.is_available and not effects.has_used_workers()
        is_hidden = native.has_unexplained_reads(known) if is_counted else self._may_read_files()
        if is_hidden and not self._run.seen.has_declared:
            raise NotSaved("native-read")
        return [*map(files.file, paths), *map(files.folder, unknown(native.listed))]

    def _changes(self, after: Graph) -> list[Any]:
        found = list(changes.Comparison(self._before, after.inspector).changes())
        for node, change in found:
            try:
                changes.check([change], self._context.variables)
            except Unsupported as error:
                raise NotSaved("change", name=node.place[0], type=error.kind) from error
        self._first_changed = next((node.place[0] for node, _ in found), "")
        return [tuple(change) for _, change in found]

    def _name_of(self, name: str) -> str:
        return {SHOWN: "_", CHANGES: self._first_changed}.get(name, name)

    def _walk(self, graph: Graph, values: Json) -> None:
        for name, value in values.items():
            try:
                graph.add(name, value)
            except (Unsupported, RecursionError) as error:
                kind = getattr(error, "kind", type(value).__name__)
                raise NotSaved("value", name=self._name_of(name), type=kind) from error

    def _check_round_trip(
        self, entry: Entry, after: Graph, values: Json, hashed: list[str]
    ) -> None:
        digests, started = after.inspector.digests, time.thread_time()
        buffers = entry.buffers(is_just_written=True)
        for buffer, digest in zip(buffers, hashed, strict=True):
            if digest:
                digests.note(buffer, digest)
        copies: Json = {}
        try:
            for name, value in pickling.load(buffers, len(values), self._before):
                copies[name] = value
        except Exception as error:
            raise self._lost(list(values)[len(copies)], values) from error
        self._check_worth(time.thread_time() - started)
        again = Graph(digests, self._before.nodes)
        self._walk(again, {name: it for name, it in copies.items() if name not in after.unstable})
        for name, digest in again.digests.items():
            if digest != after.digests[name]:
                raise self._lost(name, values)

    def _lost(self, name: str, values: Json) -> NotSaved:
        value = {SHOWN: values[SHOWN][:1], CHANGES: [it[0] for it in values[CHANGES]]}.get(name)
        kind = type(value[0] if value else values[name]).__name__
        return NotSaved("value", name=self._name_of(name), type=kind)

    def _check_worth(self, loading_seconds: float) -> None:
        cost = loading_seconds + self._run.checking_seconds
        # A restore imports what the cell imported.
        gain = self._run.seconds - self._run.effects.importing_seconds
        if not self._is_own_line and cost * LEAST_GAIN > gain:
            raise NotSaved("not-worth-it")


def _without_signatures(conditions: Json) -> Json:
    """A file that was only touched makes no other result."""
    return {**conditions, "files": [{**it, "signature": None} for it in conditions["files"]]}
