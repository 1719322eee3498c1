"""Does, inside a request, what Python does as it exits, so that the outcome can be reported."""

from __future__ import annotations

import asyncio
import atexit
import gc
import math
import sys
import threading
import time
import types
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from ..runtime.authorship import is_users_file
from ..runtime.ipython import Warn, is_block

# For threads that were granted nothing. They lose nothing when ended, but may yet be blocked.
GRACE_SECONDS = 3.0
POLL_SECONDS = 0.002

_own_threads: set[threading.Thread] = set()
_hooks: list[tuple[Callable[..., Any], tuple[Any, ...], dict[str, Any]]] = []
_own_finalizers: set[weakref.finalize[Any, Any]] = set()


def prepare() -> None:
    """From now on, exit hooks are kept apart from the kernel's own, which close its sockets."""
    if _own_threads:
        return
    _own_threads.update(threading.enumerate())
    _own_finalizers.update(_exit_finalizers())
    unregister_earlier = atexit.unregister

    def register(hook: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Callable[..., Any]:
        if not callable(hook):
            raise TypeError("the first argument must be callable")
        _hooks.append((hook, args, kwargs))
        return hook

    def unregister(hook: Callable[..., Any], /) -> None:
        _hooks[:] = [entry for entry in _hooks if entry[0] != hook]
        unregister_earlier(hook)

    # For a run that is stopped before it can close its kernel.
    atexit.register(_run_hooks, lambda kind, **fields: None)
    vars(atexit).update(register=register, unregister=unregister)


def close(shell: Any, waits_for_threads: bool, warn: Warn) -> None:
    deadline = math.inf if waits_for_threads else time.monotonic() + GRACE_SECONDS
    # These let pools finish their jobs, and may wait for good.
    pools = threading.Thread(target=_close_pools, daemon=True)
    if sys.modules.keys() & {"concurrent.futures.thread", "concurrent.futures.process"}:
        pools.start()
    while (pools.is_alive() or _is_at_work()) and time.monotonic() < deadline:
        time.sleep(POLL_SECONDS)
    if (waits_for_threads or _is_at_work()) and _has_background_work(shell.user_ns):
        warn("work-ended")
    _run_hooks(warn)
    # Python calls these from a hook that is older than the run.
    _hooks.extend((each, (), {}) for each in _exit_finalizers() if each not in _own_finalizers)
    _run_hooks(warn)
    _run_finalizers()


def _exit_finalizers() -> list[weakref.finalize[Any, Any]]:
    """Oldest first."""
    return [each for each in list(vars(weakref.finalize)["_registry"]) if each.atexit]


def _close_pools() -> None:
    for callback in reversed(getattr(threading, "_threading_atexits", [])):
        callback()


def _is_at_work() -> bool:
    workers: list[Any] = [each for each in threading.enumerate() if each not in _own_threads]
    if "multiprocessing" in sys.modules:
        children = sys.modules["multiprocessing"].active_children()
        # A manager serves until an exit hook shuts it down.
        workers += [child for child in children if "Manager" not in child.name]
    return any(not worker.daemon for worker in workers)


def _has_background_work(namespace: dict[str, Any]) -> bool:
    frames: list[types.FrameType | None] = [
        frame for ident, frame in sys._current_frames().items() if ident != threading.get_ident()
    ]
    frames += [frame for task in asyncio.all_tasks() for frame in task.get_stack(limit=1)]
    for frame in frames:
        while frame is not None:
            if frame.f_globals is namespace and frame.f_code.co_name != "<module>":
                return True
            frame = frame.f_back
    return False


def _run_hooks(warn: Warn) -> None:
    while _hooks:
        hook, args, kwargs = _hooks.pop()
        try:
            hook(*args, **kwargs)
        except (Exception, SystemExit) as error:
            if not is_block(type(error)):
                warn("hook-raised", error=f"{type(error).__name__}: {error}")


def _run_finalizers() -> None:
    """Those of the user's own classes. No variable is dropped: a patched function may need it."""
    objects = gc.get_objects()
    owners = {kind: _finalizer_owner(kind) for kind in set(map(type, objects))}
    finalizers = {kind: vars(owner)["__del__"] for kind, owner in owners.items() if owner}
    for found in objects if finalizers else ():
        if finalize := finalizers.get(type(found)):
            with suppress(Exception):
                finalize(found)
    for owner in set(filter(None, owners.values())):
        type.__setattr__(owner, "__del__", lambda self: None)


def _finalizer_owner(kind: type) -> type | None:
    owner = next((base for base in kind.__mro__ if "__del__" in vars(base)), None)
    code = getattr(vars(owner)["__del__"], "__code__", None) if owner else None
    return owner if code is not None and is_users_file(code.co_filename) else None
