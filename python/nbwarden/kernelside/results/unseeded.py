"""Sees a cell draw from a generator that nobody has seeded, and whose state cannot be read."""

from __future__ import annotations

import functools
import random
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ..runtime.authorship import is_users

_SQL = re.compile(r"\b(rand(om)?|(gen_random_)?uuid)\(\)|\b(using\s+|table)sample\b", re.I)
_DRAWS = {"random", "sample", "shuffle", "rvs"}
_SEEDS = {"seed", "default_rng", "RandomState", "Random", "SeedSequence"}
_POLARS_DRAWS = (
    "DataFrame.sample",
    "Series.sample",
    "Series.shuffle",
    "Expr.sample",
    "Expr.shuffle",
)


class Unseeded:
    """Of one execution."""

    def __init__(self) -> None:
        self._has_drawn = False
        self._has_sent_model = False
        self._undo = ExitStack()
        self._watched: set[tuple[type, str]] = set()

    def watch(self, undo: ExitStack) -> None:
        undo.enter_context(self._undo)
        self._before(random.Random, "__init__", self._note_generator)
        self.watch_libraries()

    def watch_libraries(self) -> None:
        """Also after an import, which may have brought one."""
        polars, base = sys.modules.get("polars"), sys.modules.get("sklearn.base")
        for kind, name in (it.split(".") for it in _POLARS_DRAWS if polars):
            self._before(getattr(polars, kind, None), name, self._note_sample)
        self._before(getattr(base, "BaseEstimator", None), "__getstate__", self._note_model)

    def has_drawn(self, texts: set[str], words: set[str], has_workers: bool) -> bool:
        """A worker process has generators of its own, whatever the kernel has seeded."""
        in_worker = self._has_sent_model or bool(words & _DRAWS and not words & _SEEDS)
        return self._has_drawn or (has_workers and in_worker) or any(map(_SQL.search, texts))

    def _note_generator(self, _: Any, *args: Any, **kwargs: Any) -> None:
        has_seed = any(it is not None for it in (*args, *kwargs.values()))
        self._has_drawn |= not has_seed and is_users(sys._getframe(2))

    def _note_sample(self, *_: Any, **kwargs: Any) -> None:
        self._has_drawn |= kwargs.get("seed") is None and is_users(sys._getframe(2))

    def _note_model(self, model: Any) -> None:
        is_own = type(model).__module__.startswith("sklearn.")
        self._has_sent_model |= is_own and vars(model).get("random_state", 0) is None

    def _before(self, kind: Any, name: str, note: Callable[..., None]) -> None:
        original = vars(kind).get(name) if kind else None
        if original is None or (kind, name) in self._watched:
            return

        @functools.wraps(original)
        def stand_in(owner: Any, /, *args: Any, **kwargs: Any) -> Any:
            note(owner, *args, **kwargs)
            return original(owner, *args, **kwargs)

        self._watched.add((kind, name))
        setattr(kind, name, stand_in)
        self._undo.callback(setattr, kind, name, original)
