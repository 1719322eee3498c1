"""Waits on Node and on every kernel at once."""

from __future__ import annotations

import json
import os
import tempfile
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import zmq

from .bursts import GATHER_SECONDS
from .confinement.support import obstacle, tracing_obstacle
from .kernel import Kernel
from .pipe import Frame
from .system import Pipe, Processes, Signals, folder_for_sockets


class Relay:
    def __init__(self, pipe: int, processes: Processes) -> None:
        self._pipe = Pipe(pipe)
        self._processes = processes
        self._kernels: dict[int, Kernel] = {}
        self._ending = False
        self._signals = Signals()
        self._folder = tempfile.TemporaryDirectory(
            prefix="nbwarden-",
            dir=folder_for_sockets(tempfile.gettempdir()),
            ignore_cleanup_errors=True,
        )

    def run(self) -> None:
        with self._folder:
            while not self._ending or self._kernels:
                self._wait()
                self._advance()
                self._pipe.flush()
                if self._may_gather():
                    time.sleep(GATHER_SECONDS)

    def _may_gather(self) -> bool:
        kernels = self._kernels.values()
        is_behind = self._pipe.unsent or any(kernel.has_more for kernel in kernels)
        return not is_behind and any(kernel.burst.is_on() for kernel in kernels)

    def _wait(self) -> None:
        handlers: dict[Any, Callable[[], None]] = {self._signals.descriptor: self._on_signals}
        if not self._pipe.closed:
            handlers[self._pipe.descriptor] = self._on_pipe
        handlers.update(dict.fromkeys(self._processes.awaited(), self._processes.collect))
        for kernel in self._kernels.values():
            for name, channel in kernel.channels.sockets.items():
                handlers[channel] = partial(kernel.read, name)
            handlers.update(kernel.process.readers())
        watched = [(source, zmq.POLLIN.value) for source in handlers]
        if self._pipe.unsent and not self._pipe.closed:
            watched.append((self._pipe.descriptor, zmq.POLLOUT.value))
        deadlines = [k.deadline for k in self._kernels.values() if k.deadline is not None]
        timeout = max(0, int((min(deadlines) - time.monotonic()) * 1000) + 1) if deadlines else -1
        for source in dict(zmq.zmq_poll(watched, timeout)):
            handlers[source]()

    def _advance(self) -> None:
        self._ending = self._ending or self._pipe.closed
        now = time.monotonic()
        for number, kernel in list(self._kernels.items()):
            if self._ending:
                kernel.stop(gently=True)
            kernel.advance(now)
            if kernel.phase == "gone":
                del self._kernels[number]
                if not self._kernels and not self._ending:
                    self._processes.sweep()

    def _on_signals(self) -> None:
        if self._signals.take():
            self._ending = True
        self._processes.collect()

    def _on_pipe(self) -> None:
        for frame in self._pipe.receive():
            self._obey(frame)

    def _obey(self, frame: Frame) -> None:
        number, name, parts = frame
        if name == "start":
            self._start(number, json.loads(parts[0]))
        elif name == "preload":
            answer = partial(self._pipe.tell, number, name)
            self._processes.preload(number, json.loads(parts[0]), self._folder.name, answer)
        elif name == "unload":
            self._processes.unload(number)
        elif name == "kernelspecs":
            from .specs import languages

            self._pipe.tell(number, name, languages())
        elif name == "landlock":
            self._pipe.tell(number, name, {"obstacle": obstacle()})
        elif name == "tracing":
            self._pipe.tell(number, name, {"obstacle": tracing_obstacle()})
        elif name == "launch":
            from .specs import describe

            self._pipe.tell(number, name, describe(json.loads(parts[0])["kernelspec"]))
        elif kernel := self._kernels.get(number):
            if name == "interrupt":
                kernel.interrupt()
            elif name == "stop":
                kernel.stop(json.loads(parts[0])["gently"])
            elif name in kernel.channels.sockets:
                kernel.send(name, parts)

    def _start(self, number: int, order: dict[str, Any]) -> None:
        stem = os.path.join(self._folder.name, f"kernel-{number}")
        try:
            self._kernels[number] = Kernel(number, order, stem, self._pipe, self._processes)
        except Exception as error:
            # One kernel's bad spec or missing folder must not end the others.
            self._pipe.tell(number, "exit", {"ending": str(error), "log": ""})
