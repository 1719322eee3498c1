"""Sees which common settings an execution changes, also in code that analysis cannot read."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

Snapshot = dict[tuple[str, str], object]


def _plot_settings(matplotlib: Any) -> object:
    # The inline backend sets some of its own as the first figure is made.
    sys.modules["matplotlib_inline.backend_inline"]
    return {**dict(dict.items(matplotlib.rcParams)), "backend": None, "interactive": None}


# By the kind of state and the module that holds it.
_READERS: dict[tuple[str, str], Callable[[Any], object]] = {
    ("interpreter", "os"): lambda _: os.getcwd(),
    ("libraries", "numpy"): lambda numpy: numpy.get_printoptions(),
    ("libraries", "pandas._config.config"): lambda config: repr(config._global_config["display"]),
    ("plots", "matplotlib"): _plot_settings,
}


def snapshot() -> Snapshot:
    found: Snapshot = {}
    for key, read in _READERS.items():
        if key[1] in sys.modules:
            with suppress(Exception):
                found[key] = read(sys.modules[key[1]])
    return found


def changed_since(before: Snapshot) -> list[str]:
    """A library that was not loaded then has nothing to compare with."""
    with suppress(Exception):
        return sorted({key[0] for key, now in snapshot().items() if before.get(key, now) != now})
    return []
