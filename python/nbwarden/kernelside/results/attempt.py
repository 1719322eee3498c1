"""One cell's request: restores its result, or lets it run and saves that."""

from __future__ import annotations

import ast
import gc
import re
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, Protocol

from ..runtime.patching import override
from . import pace, settings
from .buffers import digest_of_text
from .context import Context
from .draws import Draws
from .effects import Effects, has_background_work
from .names import Names, without_cache_line
from .outputs import Recorder
from .reading import Reading
from .reasons import Json, NotSaved, Outdated
from .restoring import OtherInputs, Restoring
from .saving import Run, Saving, named_files
from .setters import Setters
from .store import Entry, Store

_IPYTHONS_NAMES = re.compile(r"_+|_i*\d*|_[dio]h|_exit_code|__\w+__")


class Limit(Protocol):
    """The cell's clock."""

    seconds: float | None
    stopped: str | None

    @property
    def elapsed(self) -> float: ...

    def pause(self) -> None: ...

    def resume(self) -> None: ...


def reason_for(error: Exception) -> Json:
    if isinstance(error, NotSaved):
        return error.fields
    text = error.strerror if isinstance(error, OSError) else None
    return {"why": "store", "error": text or f"{type(error).__name__}: {error}"[:200]}


class Attempt:
    def __init__(
        self, context: Context, request_id: str, code: str, terms: Json, limit: Limit
    ) -> None:
        self.receipt: Json | None = None
        self._context = context
        self._request_id = request_id
        self._source = without_cache_line(code)
        self._folder = digest_of_text(self._source)
        self._terms = terms
        self._limit = limit
        self._store = Store()
        # Until the request ends: the lock, and the recording of outputs.
        self._held = ExitStack()
        self._lock: Json = {}
        self._has_begun = False
        self._started: float | None = None
        self._reason: Json | None = None
        self._outdated: Json | None = None
        self._run: Run | None = None
        self._recorder: Recorder | None = None
        self._entry: Entry | None = None
        self._quick_pace = "quick"
        self._is_notable = True

    def set_up(self, undo: ExitStack) -> None:
        """IPython calls `run_ast_nodes` once the cell is counted and its modules are fresh."""
        shell = self._context.shell
        run_nodes = shell.run_ast_nodes

        async def run_ast_nodes(nodes: list[ast.stmt], *args: Any, **kwargs: Any) -> Any:
            if self._has_begun:
                return await run_nodes(nodes, *args, **kwargs)
            self._has_begun = True
            try:
                if self._restore_or_prepare(nodes):
                    return False
            except KeyboardInterrupt as error:
                kwargs["result"].error_in_exec = error
                shell.showtraceback(exception_only=True)
                return True
            with self._watching():
                return await run_nodes(nodes, *args, **kwargs)

        override(undo, shell, "run_ast_nodes", run_ast_nodes)
        override(undo, self._context.unloaded, "is_managed", True)

    def save(self) -> None:
        """For a cell that ended well, while the guard is still on."""
        run, recorder = self._run, self._recorder
        if self._started is None:
            return
        # A figure is drawn after the cell's last statement.
        seconds = self._limit.elapsed - self._started
        is_quick = self._terms["choice"] == "switch" and seconds < pace.SLOW_SECONDS
        with self._off_the_clock(), self._context.observer.quiet(), self._noting_reason():
            if is_quick:
                self._is_notable = False
                self._reason = NotSaved("not-worth-it").fields
            elif run and recorder and not self._reason:
                if settings.has_open_figures():
                    raise NotSaved("setting", name="pyplot's open figures")
                run.seconds, run.outputs = seconds, recorder.outputs()
                run.shown = recorder.values
                self._entry = Saving(self._context, self._store, run).write()
            if self._terms["choice"] == "switch" and (run or not is_quick):
                self._store.note_pace(self._folder, self._quick_pace if is_quick else "slow")

    def finish(self, has_ended_well: bool, warnings: list[Json]) -> None:
        """A restore would not repeat a warning, so a cell that has one is not saved."""
        entry = self._entry
        with self._held, self._context.observer.quiet():
            if entry and warnings:
                is_cut = warnings[0]["kind"] == "output-cut"
                self._reason = NotSaved("output" if is_cut else "background").fields
            if entry and has_ended_well and not self._reason:
                with self._noting_reason():
                    self._remove_refreshed()
                    entry.publish()
                    self.receipt = {"kind": "saved", "bytes": entry.manifest["bytes"]}
            if entry and not self.receipt:
                entry.remove_data()
            if has_ended_well and self._reason:
                self.receipt = {"kind": "not-saved", "reason": self._reason}
                self._lock["is_futile"] = True
        if self.receipt and self._outdated and self.receipt["kind"] != "restored":
            self.receipt["outdated"] = self._outdated
        if self.receipt and self._is_notable:
            self._note_in_log(self.receipt)
        self._run = self._recorder = None

    def _note_in_log(self, receipt: Json) -> None:
        """For a page that opens later."""
        log = self._context.log
        if log.bindings(self._request_id) is not None:
            entries = log.numbered_entries()
            entries[max(entries)]["result"] = receipt

    def _remove_refreshed(self) -> None:
        """One that was saved under other conditions could come back after a restart."""
        if self._run and self._terms.get("refresh"):
            for earlier in self._store.entries(self._folder, self._run.reading.key):
                if earlier:
                    earlier.remove()

    @contextmanager
    def _noting_reason(self) -> Iterator[None]:
        """Whatever goes wrong here, the cell runs and keeps its result."""
        try:
            yield
        except Exception as error:
            self._reason = reason_for(error)

    @contextmanager
    def _off_the_clock(self) -> Iterator[None]:
        """A full collection, which the walk's many objects would bring on, finds none of them."""
        was_collecting = gc.isenabled()
        self._limit.pause()
        gc.disable()
        try:
            yield
        finally:
            if was_collecting:
                gc.enable()
            self._limit.resume()

    def _restore_or_prepare(self, nodes: list[ast.stmt]) -> bool:
        context, terms = self._context, self._terms
        self._reason = terms.get("obstacle")
        with self._noting_reason():
            if not self._reason:
                self._refuse_if_quick(nodes)
                names = Names(nodes, context.shell.transform_cell)
                if settings.has_open_figures():
                    raise NotSaved("setting", name="pyplot's open figures")
                if has_background_work():
                    raise NotSaved("background")
                self._look_up_or_prepare(names)
        if not self.receipt:
            context.unloaded.load_for(self._source)
        if self._limit.stopped and not self.receipt:
            raise KeyboardInterrupt
        return bool(self.receipt)

    def _refuse_if_quick(self, nodes: list[ast.stmt]) -> None:
        """Looking at a cell's inputs takes time, which a quick cell must not pay."""
        if self._terms["choice"] == "switch":
            if pace.only_imports(nodes):
                raise NotSaved("not-worth-it")
            self._quick_pace = f"quick-{pace.scale_of(self._source, self._context.variables)}"
            if not self._store.has_pace(self._folder, "slow") and (
                pace.is_plainly_quick(nodes) or self._store.has_pace(self._folder, self._quick_pace)
            ):
                raise NotSaved("not-worth-it")

    def _look_up_or_prepare(self, names: Names) -> None:
        context, started = self._context, time.process_time()
        with context.observer.quiet():
            self._store.open()
        reading = self._read(names)
        checking_seconds = time.process_time() - started
        if self._restore(reading):
            return
        with self._off_the_clock(), context.observer.quiet():
            reading.complete(context.observer.modules.loads)
            while context.unloaded.load_for(self._source, reading.reads):
                reading = self._read(names)
                reading.complete(context.observer.modules.loads)
            name = digest_of_text(repr((reading.key, reading.conditions)))
            lock = self._store.lock(self._folder, name, self._patience())
            self._lock = self._held.enter_context(lock)
        if self._restore(reading):
            return
        if self._lock["has_waited"]:
            # The other kernel's result was of no use, so this one's will be of none to the next.
            self._held.close()
        with self._off_the_clock(), context.observer.quiet():
            self._prepare(reading, checking_seconds)

    def _read(self, names: Names) -> Reading:
        context = self._context
        with self._off_the_clock(), context.observer.quiet():
            setters = Setters(context.log.sources(), context.shell)
            return Reading(context.shell, names, self._terms, setters, context.unloaded.digests)

    def _patience(self) -> Callable[[], bool]:
        """It waits for another kernel no longer than it may run itself."""
        limit, started = self._limit, time.monotonic()
        is_useless = self._terms.get("refresh")
        return lambda: (
            not (limit.stopped or is_useless)
            and (limit.seconds is None or time.monotonic() - started < limit.seconds)
        )

    def _restore(self, reading: Reading) -> bool:
        if self._terms.get("refresh"):
            return False
        with self._context.observer.quiet():
            entries = list(self._store.entries(self._folder, reading.key))
        for entry in entries:
            try:
                if entry is None:
                    raise Outdated("damaged")
                if self._terms["choice"] == "line" or not entry.manifest["needsLine"]:
                    restoring = Restoring(self._context, reading, entry)
                    self.receipt = restoring.restore(bool(self._terms.get("feedsOnly")))
                    return True
            except Outdated as outdated:
                self._outdated = self._outdated or outdated.fields
            except OtherInputs:
                continue
        return False

    def _prepare(self, reading: Reading, checking_seconds: float) -> None:
        context, seen = self._context, self._context.observer.now
        if seen is None:
            raise NotSaved("not-held")
        started = time.process_time()
        effects = Effects(context, reading)
        draws = Draws(context.seeds, seen.generators_before, lambda: effects.is_importing)
        paths = named_files(context, reading)
        run = Run(self._source, self._terms, reading, seen, effects, draws, paths)
        run.checking_seconds = checking_seconds + time.process_time() - started
        self._recorder = Recorder(self._held, context.kernel, self._request_id, context.streams)
        self._run = run

    @contextmanager
    def _watching(self) -> Iterator[None]:
        run = self._run
        with ExitStack() as undo:
            if run:
                undo.enter_context(self._noting_bindings(run))
                run.effects.watch(undo)
                override(undo, self._context.seeds, "draws", run.draws)
            self._started = self._limit.elapsed
            yield

    @contextmanager
    def _noting_bindings(self, run: Run) -> Iterator[None]:
        variables, reading = self._context.variables, run.reading
        # A loop may leave a name with the very object that it had, so only its absence tells.
        unread = reading.binds - reading.reads - reading.names.surely_binds
        aside = {name: variables.pop(name) for name in unread & variables.keys()}
        addresses = {name: id(value) for name, value in variables.items()}
        try:
            yield
            run.values = {
                name: variables[name] for name in sorted(reading.binds & variables.keys())
            }
            run.removed = sorted(reading.binds & addresses.keys() - variables.keys())
            for name in (addresses.keys() | variables.keys()) - reading.binds:
                is_same = name in variables and addresses.get(name) == id(variables[name])
                if not is_same and not _IPYTHONS_NAMES.fullmatch(name):
                    self._reason = NotSaved("opaque", name=name).fields
            run.effects.check_settings()
            if has_background_work():
                self._reason = NotSaved("background").fields
        finally:
            variables.update({name: it for name, it in aside.items() if name not in variables})
