"""Keeps account of the files that executions read, and says which have changed since."""

from __future__ import annotations

import bisect
import os
import time
from collections.abc import Iterable, Iterator
from typing import Any

from .digests import Digests
from .disk import changed_ns
from .watches import ABSENT, SMALL, FolderWatch, PresenceWatch, Signature, State, Watch, Writer

Json = dict[str, Any]

MOST_FILES = 50_000
# Those that stay open for writing are looked at around every execution.
_MOST_KEPT_OPEN = 32
# What hashing one file costs beside its bytes, in bytes.
_COST_OF_A_FILE = 16 << 10
# A file's time comes from a clock that lags by up to this.
_LAG_NS = 10_000_000


class TooManyFiles(Exception):
    pass


class Files:
    def __init__(self) -> None:
        self._digests = Digests()
        self._watches: dict[str, dict[object, Watch]] = {}
        self._running: int | None = None
        # By path, whether the running execution surely writes it.
        self._writing: dict[str, bool] = {}
        self._kept_open: dict[str, None] = {}
        self._last_writers: dict[str, Writer] = {}
        self._unhashed: list[tuple[Watch, State]] = []
        self._started = 0
        # Each execution's end, start and number, in order.
        self._periods: list[tuple[int, int, int]] = []

    @property
    def is_watching(self) -> bool:
        return bool(self._watches)

    def begin(self, execution: int) -> None:
        self._look_at(self._kept_open)
        self._running, self._started = execution, time.time_ns()
        self._writing = dict.fromkeys(self._kept_open, False)

    def end(self) -> None:
        if self._running is not None:
            for path, is_sure in list(self._writing.items()):
                self._settle(path, Writer(self._running, is_sure))
            self._periods.append((time.time_ns(), self._started, self._running))
        self._running, self._writing = None, {}
        budget = SMALL
        unhashed, self._unhashed = self._unhashed, []
        for watch, state in unhashed:
            budget -= state.signature.size + _COST_OF_A_FILE
            watch.fill(state, may_wait=budget > 0)

    def file(self, path: str) -> Watch:
        return self._watch(path, Watch)

    def presence(self, path: str) -> Watch:
        # What the execution finds missing, it may go on to make in a way that we cannot see.
        watch = self._watch(path, PresenceWatch)
        if self.look(watch).signature == ABSENT and self._running is not None:
            self._writing.setdefault(path, False)
        return watch

    def folder(self, path: str, patterns: frozenset[str] = frozenset()) -> Watch:
        return self._watch(path, FolderWatch, patterns)

    def database(self, path: str) -> Watch:
        watch = self.file(path)
        watch.is_database = True
        return watch

    def look(self, watch: Watch) -> State:
        is_sure = self._writing.get(watch.path)
        running = self._running
        return watch.look(None if is_sure is None or running is None else Writer(running, is_sure))

    def use(self, watch: Watch) -> State:
        """Its present state, whose contents are then kept for comparing."""
        state = self.look(watch)
        watch.is_used = True
        if not state.is_used:
            state.is_used = True
            if isinstance(watch, FolderWatch | PresenceWatch):
                watch.fill(state)
            else:
                self._unhashed.append((watch, state))
        return state

    def read(self, watch: Watch, execution: int) -> State:
        state = self.use(watch)
        if execution not in state.readers[-1:]:
            state.readers.append(execution)
        return state

    def adopt(self, path: str, execution: int, not_before: float) -> None:
        """For a read at an unknown time. A file that has changed since may have held anything."""
        watch = self.file(path)
        if changed_ns(os.stat(path)) / 1e9 <= not_before:
            self.read(watch, execution)
            return
        unknown = State(Signature(-1, -1), None)
        unknown.readers.append(execution)
        unknown.is_used = watch.is_used = True
        watch.states.insert(0, unknown)

    def will_write(self, path: str, is_sure: bool = True, stays_open: bool = False) -> None:
        # A change from outside must not pass for this write.
        self._look_at([path])
        self._writing[path] = is_sure or self._writing.get(path, False)
        if stays_open:
            self._kept_open.pop(path, None)
            self._kept_open[path] = None
            if len(self._kept_open) > _MOST_KEPT_OPEN:
                del self._kept_open[next(iter(self._kept_open))]

    def is_written(self, path: str) -> bool:
        """By the running execution."""
        return path in self._writing

    def will_remove_tree(self, folder: str) -> None:
        for path in [path for path in self._watches if path.startswith(folder + os.sep)]:
            self.will_write(path)
        self.will_write(folder)

    def has_changed(self, watch: Watch, state: State) -> bool | None:
        """None while a large file is being hashed."""
        return self._differs(watch, state, self.look(watch))

    def changes(self) -> tuple[list[Json], bool]:
        """Each state that was read and is gone, and whether the hashing of any is under way."""
        found: list[Json] = []
        is_pending = False
        for watch in self.used():
            now = self.look(watch)
            for state, writers in self._earlier(watch, now):
                differs = self._differs(watch, state, now)
                is_pending |= differs is None
                if differs is not False:
                    found.append(self._describe(watch, state, now, writers))
        return found, is_pending

    def used(self) -> list[Watch]:
        kinds = list(self._watches.values())
        return [watch for kind in kinds for watch in list(kind.values()) if watch.is_used]

    def _earlier(self, watch: Watch, now: State) -> Iterator[tuple[State, set[Writer | None]]]:
        """The states that were used, each with those who have changed the file since."""
        writers: set[Writer | None] = set()
        later = now
        for state in watch.states[-2::-1]:
            if not state.equals(later):
                writers.add(later.writer)
            if state.is_used:
                yield state, writers
            later = state

    def _differs(self, watch: Watch, state: State, now: State) -> bool | None:
        if state is now:
            return False
        if type(watch) is Watch and (
            state.signature.size != now.signature.size
            or (state.contents is None and not state.is_hashing)
        ):
            return state.signature != ABSENT or now.signature != ABSENT
        watch.fill(now)
        return None if now.is_hashing or state.is_hashing else not state.equals(now)

    def _describe(
        self, watch: Watch, state: State, now: State, writers: set[Writer | None]
    ) -> Json:
        if isinstance(state.contents, frozenset) and isinstance(now.contents, frozenset):
            paths = (os.path.join(watch.path, name) for name in state.contents ^ now.contents)
            writers = {self._last_writers.get(path) for path in paths}
        is_outside = None in writers or not writers
        return {
            "path": watch.path,
            "readers": list(state.readers),
            "writers": None if is_outside else [writer for writer in writers if writer],
            "makers": self._makers(watch, state) if is_outside and type(watch) is Watch else [],
        }

    def _makers(self, watch: Watch, state: State) -> list[Writer]:
        """Those who may have written a state."""
        if state.writer:
            return [state.writer]
        changed = state.signature.changed
        first = bisect.bisect_left(self._periods, (changed,))
        near = self._periods[first : first + 8]
        numbers = [number for _, start, number in near if start - _LAG_NS <= changed]
        last = self._last_writers.get(watch.path)
        if last and last.execution in numbers:
            return [last]
        return [Writer(number, False) for number in numbers]

    def _watch(self, path: str, kind: type[Watch], *details: Any) -> Watch:
        if path not in self._watches and len(self._watches) >= MOST_FILES:
            raise TooManyFiles
        watches = self._watches.setdefault(path, {})
        key = (kind, *details)
        if key not in watches:
            watches[key] = kind(path, self._digests, *details)
        return watches[key]

    def _look_at(self, paths: Iterable[str]) -> None:
        for path in paths:
            for watch in self._watches.get(path, {}).values():
                self.look(watch)

    def _settle(self, path: str, writer: Writer) -> None:
        """Notes what the execution has left at a path that it may have written."""
        watches = list(self._watches.get(path, {}).values())
        writers = [self.look(watch).writer for watch in watches]
        if writer.is_sure or writer in writers:
            self._last_writers.pop(path, None)
            self._last_writers[path] = writer
            if len(self._last_writers) > MOST_FILES:
                del self._last_writers[next(iter(self._last_writers))]
        is_own = watches and all(watch.states[0].writer == writer for watch in watches)
        if is_own and not os.path.lexists(path):
            del self._watches[path]
