"""Imports libraries in a fork server, so that its kernels need not.

recorder.py makes the imports and notes what each did. In a kernel, hidden.py takes the modules out
of sight, and gives each back when it is imported. They run on the kernel's Python, where nbwarden
may not be installed, so the fork server loads this file by its path.
"""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from .recorder import Recorder

#: Each imports only from those before it.
MODULES = [
    "kernelside.runtime.authorship",
    "relay.preloading.hidden",
    "relay.preloading.surroundings",
    "relay.preloading.recorder",
]
#: Warnings and the guard pass over the frames of the import system, which they know by name.
FILENAME = "<frozen importlib._bootstrap (nbwarden)>"


def new_recorder() -> Recorder:
    """Leaves nothing in `sys.modules`."""
    root = os.path.join(os.path.dirname(__file__), "..", "..")
    for name in MODULES:
        module = sys.modules[f"_nbwarden.{name}"] = ModuleType(f"_nbwarden.{name}")
        module.__package__ = module.__name__.rpartition(".")[0]
        with open(os.path.join(root, *name.split(".")) + ".py", encoding="utf-8") as file:
            exec(compile(file.read(), FILENAME, "exec"), vars(module))
    for name in MODULES:
        del sys.modules[f"_nbwarden.{name}"]
    recorder: Recorder = module.Recorder()
    return recorder
