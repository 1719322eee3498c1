"""What saving and restoring need of a kernel, kept for its life."""

from __future__ import annotations

import functools
from typing import Any

from .. import history
from ..runtime import ipython
from .draws import Seeds
from .files import FileConditions
from .unloaded import Unloaded


class Context:
    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        self.shell = kernel.shell
        self.variables: dict[str, Any] = kernel.shell.user_ns
        self.streams = ipython.own_streams(kernel)
        self.history = history.install(kernel)
        self.inputs = self.history.watch_inputs()
        self.observer = self.inputs.observer
        self.files = FileConditions(self.observer)
        self.unloaded = Unloaded(self.shell, self.history)
        self.history.on_unbind = self.unloaded.drop
        modules = [load.source.text or "" for load in self.observer.modules.loads.values()]
        self.seeds = Seeds(self.variables, [*self.history.sources(), *modules])


@functools.cache
def context_of(kernel: Any) -> Context:
    return Context(kernel)
