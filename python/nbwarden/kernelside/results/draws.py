"""What a cell took from the global random generators, and how it left them."""

from __future__ import annotations

import functools
import re
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import Any

from ..executions.generators import GENERATORS, states
from ..runtime.wrapping import AfterImport, Function, replace
from .buffers import digest_of
from .contents import plain_pickle
from .reasons import Outdated

UNSEEDED = "unseeded"
SEEDING = re.compile(r"seed\s*\(|seed_everything|set_?(rng_)?state")

# By module, the functions that replace the generator's state, and the one that shows it.
_SEEDERS = {
    "random": ("seed setstate", "getstate"),
    "numpy.random": ("seed set_state set_bit_generator", "get_state"),
    "torch": ("manual_seed set_rng_state", "get_rng_state"),
}


def _digest(state: Any) -> str:
    return digest_of(plain_pickle(state))


class Seeds:
    """Knows which generators were seeded. Draws from any other differ from kernel to kernel."""

    def __init__(self, user_ns: dict[str, Any], earlier_code: Iterable[str]) -> None:
        text = "\n".join(earlier_code)
        self.seeded = set(_SEEDERS) if SEEDING.search(text) else set()
        if not SEEDING.search(re.sub(r"\b(np|numpy)\.random\.seed", "", text)):
            self.seeded &= {"numpy.random"}
        self.draws: Draws | None = None
        AfterImport(_SEEDERS, self._patch, user_ns)
        for name in _SEEDERS.keys() & sys.modules.keys():
            self._patch(name, sys.modules[name])

    def condition(self, name: str, state: Any) -> str:
        return _digest(state) if name in self.seeded else UNSEEDED

    def check(self, saved: dict[str, str]) -> None:
        now = states()
        for name, condition in saved.items():
            if self.condition(name, now.get(name)) != condition:
                raise Outdated("random-state")

    def restore(self, saved: dict[str, Any]) -> None:
        for name, state in saved.items():
            GENERATORS[name].write(sys.modules[name], state)
            self.seeded.add(name)

    def _patch(self, name: str, module: ModuleType) -> None:
        if self.draws:
            self.draws.note_import(name)
        seeders, getter = _SEEDERS[name]
        for function in seeders.split():
            self._before(module, function, functools.partial(self._note_seed, name))
        self._before(module, getter, lambda _: self._note_look(name))
        if name == "numpy.random":
            self._before(module, "default_rng", self._note_new_generator)

    def _before(self, module: ModuleType, name: str, note: Callable[[bool], object]) -> None:
        def make(original: Function) -> Function:
            @functools.wraps(original)
            def stand_in(*args: Any, **kwargs: Any) -> Any:
                note(any(it is not None for it in (*args[:1], *kwargs.values())))
                return original(*args, **kwargs)

            stand_in.__module__, stand_in.__qualname__ = module.__name__, name
            return stand_in

        replace(module, name, make)

    def _note_seed(self, name: str, has_seed: bool) -> None:
        if self.draws:
            self.draws.note_seed(name, has_seed)
        (self.seeded.add if has_seed else self.seeded.discard)(name)

    def _note_look(self, name: str) -> None:
        if self.draws:
            self.draws.note_look(name)

    def _note_new_generator(self, has_seed: bool) -> None:
        if self.draws and not has_seed and not self.draws.is_importing():
            self.draws.varies = True


class Draws:
    """Of one execution."""

    def __init__(
        self, seeds: Seeds, before: dict[str, Any], is_importing: Callable[[], bool] = bool
    ) -> None:
        # By generator, the state that the result rests on.
        self.conditions: dict[str, str] = {}
        self.varies = False
        # A generator that a module makes for itself counts once the cell draws from it.
        self.is_importing = is_importing
        self._seeds = seeds
        self._before = dict(before)
        self._reseeded: set[str] = set()

    @property
    def generators(self) -> list[str]:
        """Those that it used."""
        return sorted(self.conditions.keys() | self._reseeded)

    def note_import(self, name: str) -> None:
        self._before[name] = states()[name]

    def note_look(self, name: str) -> None:
        if name not in self._reseeded:
            self.conditions[name] = self._seeds.condition(name, self._before.get(name))
            self.varies |= self.conditions[name] == UNSEEDED

    def note_seed(self, name: str, has_seed: bool) -> None:
        self._note_if_drawn(name, states().get(name))
        self._reseeded.add(name)
        self.varies |= not has_seed

    def finish(self, after: dict[str, Any]) -> dict[str, Any]:
        """The states that a restore must set."""
        for name, state in after.items():
            self._note_if_drawn(name, state)
        return {name: after[name] for name in self.generators if name in self._seeds.seeded}

    def _note_if_drawn(self, name: str, state: Any) -> None:
        if self._before.get(name, state) != state:
            self.note_look(name)
