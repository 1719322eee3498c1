"""What saving and restoring need of a kernel, kept for its life."""

from __future__ import annotations

import functools
from typing import Any

from .. import executions
from ..runtime import ipython
from .draws import Seeds
from .fanotify import FileEvents
from .files import FileConditions
from .unloaded import Unloaded


class Context:
    def __init__(self, kernel: Any) -> None:
        self.kernel = kernel
        self.shell = kernel.shell
        self.variables: dict[str, Any] = kernel.shell.user_ns
        self.streams = ipython.own_streams(kernel)
        self.log = executions.install(kernel)
        self.inputs = self.log.watch_inputs()
        self.observer = self.inputs.observer
        self.files = FileConditions(self.observer)
        self.unloaded = Unloaded(self.shell, self.log)
        self.log.on_unbind = self.unloaded.drop
        modules = [load.source.text or "" for load in self.observer.modules.loads.values()]
        self.seeds = Seeds(self.variables, [*self.log.sources(), *modules])

    @functools.cached_property
    def file_events(self) -> FileEvents:
        return FileEvents()


@functools.cache
def context_of(kernel: Any) -> Context:
    return Context(kernel)
