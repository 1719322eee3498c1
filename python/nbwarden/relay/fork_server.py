"""Imports ipykernel once, and forks a fresh kernel for each request.

Importing is most of a kernel's start. This process never runs a notebook's code and has no
threads, so a fork of it is what `python -m ipykernel_launcher` is after its imports. It runs as
a script on the kernel's Python, where nbwarden may not be installed.

A fork may also import libraries, and serve in its turn: see preloading/.
"""

from __future__ import annotations

import sys

if __name__ == "__main__" and not getattr(sys.flags, "safe_path", False):
    del sys.path[0]

import contextlib
import gc
import importlib
import json
import os
import runpy
import site
import socket
import subprocess
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .preloading.hidden import HiddenModules

RESTRICT = os.path.join(os.path.dirname(__file__), "confinement", "restrict.py")
NOTES = os.path.join(os.path.dirname(__file__), "tracing", "notes.py")
BYTECODE = os.path.join(os.path.dirname(__file__), "bytecode.py")
PRELOADING = os.path.join(os.path.dirname(__file__), "preloading", "__init__.py")
SHELL_STREAM = os.path.join(os.path.dirname(__file__), "../kernelside/runtime/shell_stream.py")

# What a kernel goes on to import as it starts.
PRELOADED = [
    "ipykernel.kernelapp",
    "ipykernel.debugger",
    "ipykernel.comm.comm",
    "IPython.core.completer",
    "IPython.core.completerlib",
    "IPython.core.debugger",
    "IPython.core.magics",
    "IPython.core.oinspect",
    "IPython.core.logger",
    "IPython.extensions.storemagic",
    "concurrent.futures.thread",
    "sqlite3",
    "tornado.platform.asyncio",
]
#: For kernelside/boot.py.
COMPILED: dict[str, Any] = {}


@contextlib.contextmanager
def freezing() -> Iterator[None]:
    """Collections in a kernel then skip what is made here, and its memory stays shared."""
    collecting = gc.isenabled()
    gc.disable()
    yield
    gc.freeze()
    if collecting:
        gc.enable()


def preload() -> None:
    # Nobody can attach a debugger to these kernels, and loading it doubles the wait.
    hidden: dict[str, Any] = {} if "debugpy" in sys.modules else {"debugpy": None}
    sys.modules.update(hidden)
    with freezing():
        for name in PRELOADED:
            # The kernel meets the same fault, and reports it.
            with contextlib.suppress(Exception):
                importlib.import_module(name)
        COMPILED.update(runpy.run_path(BYTECODE)["compiled_by_source"]())
    for name in hidden:
        del sys.modules[name]


def wait_for_birth(relay: socket.socket) -> tuple[dict[str, Any], list[int]]:
    """Returns only in a new process."""
    while True:
        request, descriptors, _, _ = socket.recv_fds(relay, 1 << 16, 3)
        if not request:
            os._exit(0)
        # The second fork makes an orphan, which the relay adopts and can wait for.
        between = os.fork()
        if between == 0:
            kernel = os.fork()
            if kernel == 0:
                return json.loads(request), descriptors
            try:
                relay.send(str(kernel).encode())
            finally:
                os._exit(0)
        for descriptor in descriptors:
            os.close(descriptor)
        if os.waitpid(between, 0)[1] != 0:
            os._exit(1)


def installed() -> set[str]:
    """Changes with each package that is installed, upgraded or removed."""
    folders = [*site.getsitepackages(), site.getusersitepackages()]
    names = {name for folder in filter(os.path.isdir, folders) for name in os.listdir(folder)}
    return names - {"__pycache__"}


def become_kernel(
    request: dict[str, Any], descriptors: list[int], is_stale: bool, hidden: HiddenModules | None
) -> None:
    if hidden:
        hidden.hide()
    lifeline, log, *supervisors = descriptors
    reply_through_stream = runpy.run_path(SHELL_STREAM)["reply_through_stream"]
    os.setsid()
    os.dup2(log, 1)
    os.dup2(log, 2)
    subprocess.run(["/bin/sh", "-c", request["watchdog"]], stdin=lifeline, check=True)
    os.close(log)
    os.close(lifeline)
    for descriptor in supervisors:
        with socket.socket(fileno=descriptor) as supervisor:
            runpy.run_path(RESTRICT)["restrict"](supervisor, request["traces"])
    os.chdir(request["cwd"])
    os.environ.update(request["env"])
    if is_stale:
        # Only a new process reads new `.pth` files, and new versions of what is loaded here.
        command = [sys.executable, "-m", "ipykernel_launcher", *request["arguments"]]
        os.execv(sys.executable, command)
    if request.get("traces"):
        with open(NOTES, encoding="utf-8") as notes:
            exec(notes.read(), {"__name__": "notes"})

    from ipykernel import kernelapp

    launcher = importlib.import_module("ipykernel_launcher")
    sys.argv = [str(launcher.__file__), *request["arguments"]]
    # Worker processes that a cell spawns load the main module again.
    sys.modules["__main__"].__spec__ = launcher.__spec__
    # ipykernel read this variable when it was imported.
    sys.argv.append(f"--IPKernelApp.parent_handle={request['env']['JPY_PARENT_PID']}")
    app: Any = kernelapp.IPKernelApp.instance()
    app.initialize()
    # Its logger builds a debug record for every message, only for the handler to drop it.
    app.log.setLevel(app.log_level)
    # A run would do this too late for the first requests.
    reply_through_stream(app.kernel)
    app.kernel._nbwarden_compiled = COMPILED
    if hidden:
        hidden.watch_variables()
    app.start()


def serve(connection: int) -> None:
    at_start = installed()
    preload()
    recorder = None
    while True:
        with socket.socket(fileno=connection) as relay:
            request, descriptors = wait_for_birth(relay)
        is_stale = installed() != at_start
        if "modules" not in request:
            return become_kernel(request, descriptors, is_stale, recorder and recorder.hidden)
        if is_stale:
            os._exit(0)
        connection, report = descriptors
        os.chdir(request["cwd"])
        with freezing():
            recorder = recorder or runpy.run_path(PRELOADING)["new_recorder"]()
            recorder.load(request["modules"], request["env"], report)


if __name__ == "__main__":
    serve(int(sys.argv[1]))
