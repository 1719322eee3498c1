"""The states of the global random generators, as plain values."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple


class Generator(NamedTuple):
    read: Callable[[Any], Any]
    write: Callable[[Any, Any], object]


def _read_numpy(module: Any) -> Any:
    name, keys, *rest = module.mtrand._rand.get_state()
    return name, keys.tobytes(), *rest


def _write_numpy(module: Any, state: Any) -> None:
    name, keys, *rest = state
    module.mtrand._rand.set_state((name, sys.modules["numpy"].frombuffer(keys, "u4"), *rest))


GENERATORS = {
    "random": Generator(lambda it: it._inst.getstate(), lambda it, state: it._inst.setstate(state)),
    "numpy.random": Generator(_read_numpy, _write_numpy),
    "torch": Generator(
        lambda it: bytes(it.default_generator.get_state().tolist()),
        lambda it, state: it.default_generator.set_state(it.ByteTensor(list(state))),
    ),
}


def states() -> dict[str, Any]:
    found = {}
    for name, generator in GENERATORS.items():
        if name in sys.modules:
            with suppress(Exception):
                found[name] = generator.read(sys.modules[name])
    return found
