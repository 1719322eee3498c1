"""Sees which of the project's modules an execution loads, or looks for in vain."""

from __future__ import annotations

import os
import sys
from contextlib import suppress
from types import CodeType, FrameType, ModuleType
from typing import Any

from ..runtime.authorship import is_users, is_users_file
from .disk import changed_ns
from .modules import is_project_module
from .observer import Observation, Observer, OldBytecode, is_importer
from .reloading import Reloader


class Importing:
    def __init__(self, observer: Observer, reloader: Reloader) -> None:
        self._observer = observer
        self._files = observer.files
        self._modules = observer.modules
        self._places = observer.places
        self._reloader = reloader

    def on_import(self, frame: FrameType, name: str, file: str | None, *_: Any) -> None:
        if self._observer.now and (file is not None or is_users(frame)):
            self._observer.now.wanted.add(name)

    def on_unpickle(self, _: FrameType, module: str, name: str) -> None:
        if self._observer.now and module in self._modules.loads:
            self._observer.now.unpickled.add(module)

    def on_exec(self, frame: FrameType, code: Any) -> None:
        if not (
            self._observer.now
            and isinstance(code, CodeType)
            and frame.f_back
            and is_importer(frame)
        ):
            return
        module = frame.f_back.f_locals.get("module")
        name = str(getattr(getattr(module, "__spec__", None), "name", "__main__"))
        if not isinstance(module, ModuleType) or not is_project_module(name, code.co_filename):
            return
        known = self._modules.loads.get(name)
        if known and known.module is module and not known.is_superseded:
            # A reload. What came from the module before gets the new code too, if it can.
            self._reloader.swap([known])
            if known.source is self._modules.on_disk(known.watch):
                code_only = {key: it for key, it in vars(module).items() if callable(it)}
                known.earlier.append(code_only)
                return
        path = os.path.abspath(code.co_filename)
        self._observer.now.loads.append(self._modules.begin_load(module, name, path))

    def finish(self, now: Observation) -> None:
        loads = [load for load in now.loads if sys.modules.get(load.name) is load.module]
        for name in now.wanted - {load.name for load in now.loads}:
            module = sys.modules.get(name)
            file = vars(module).get("__file__") if type(module) is ModuleType else None
            if module is None:
                self._await_module(name)
            elif is_project_module(name, file) and not str(file).endswith(".py"):
                loads.append(self._modules.begin_load(module, name, str(file)))
        for load in loads:
            load.made = None if now.has_overwritten or now.is_partial else now.written
        self._modules.end_loads(loads)
        now.loaded = [load.name for load in loads]
        # A module that failed to load is a file like any other.
        loaded = {load.watch.path for load in self._modules.loads.values() if load in loads}
        tried = now.sources | {load.watch.path for load in now.loads}
        for path in tried - loaded:
            known = self._modules.by_path.get(path)
            if not known or known in now.loads or known.name not in sys.modules:
                self._observer.read(None, self._files.file(path))

    def _await_module(self, name: str) -> None:
        for folder in sys.path:
            path = self._places.resolve(os.path.join(folder, *name.split(".")))
            for each in (path, f"{path}.py") if path else ():
                self._observer.read(None, self._files.presence(each))


def refuse_old_bytecode(bytecode: str) -> None:
    """Python trusts it if the source has the same size, and changed within the same second."""
    folder, name = os.path.split(bytecode)
    source = os.path.join(os.path.dirname(folder), name.partition(".")[0] + ".py")
    is_old = False
    if is_users_file(source):
        with suppress(OSError):
            is_old = changed_ns(os.stat(source)) >= os.stat(bytecode).st_mtime_ns
    if is_old:
        raise OldBytecode
