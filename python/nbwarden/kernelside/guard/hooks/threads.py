"""Hands the guard on to the threads, tasks and pool jobs that guarded code starts."""

from __future__ import annotations

import _thread
import sys
import threading
from asyncio import BaseEventLoop
from concurrent.futures import ThreadPoolExecutor
from types import FrameType, ModuleType
from typing import Any

from ..rules import scope
from ..rules.scope import JOB_ORIGIN, THREAD_ORIGIN, bequest, task_origin
from .wrap import Function, around, before


def install() -> None:
    around(threading.Thread, "start", _start_thread)
    around(_thread, "start_new_thread", _start_raw_thread)
    around(ThreadPoolExecutor, "submit", _submit)
    around(BaseEventLoop, "create_task", _schedule)
    around(BaseEventLoop, "call_soon_threadsafe", _schedule)


def patch(module: ModuleType) -> None:
    if module.__name__ == "multiprocessing.pool":
        for name in ("apply_async", "_map_async", "imap", "imap_unordered"):
            around(module.ThreadPool, name, _submit)
    else:
        # Unlike a fork, a spawn raises no audit event.
        before(module.BaseProcess, "start", lambda judge, *_: judge.process("worker process"))


def _start_thread(start: Function, thread: threading.Thread) -> Any:
    inherited = bequest()
    if inherited is not None:
        setattr(thread, THREAD_ORIGIN, inherited)
    return start(thread)


def _start_raw_thread(start: Function, job: Function, *rest: Any) -> Any:
    return start(job if scope.origin() is None else _carried(job), *rest)


def _submit(submit: Function, pool: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args:
        args = (_carried(args[0]), *args[1:])
    elif "func" in kwargs:
        kwargs["func"] = _carried(kwargs["func"])
    return submit(pool, *args, **kwargs)


def _carried(job: Function) -> Function:
    """A job stands as its submitter did, whoever started the thread that picks it up."""
    inherited = bequest()

    def run(*args: Any, **kwargs: Any) -> Any:
        thread = threading.current_thread()
        setattr(thread, JOB_ORIGIN, inherited)
        try:
            return job(*args, **kwargs)
        except BaseException as error:
            from ..rules.block import Blocked, Halted

            # A ThreadPool worker dies of anything but an Exception, and its caller waits forever.
            if isinstance(error, Halted):
                raise Blocked(*error.args) from None
            raise
        finally:
            vars(thread).pop(JOB_ORIGIN, None)

    return run


def _schedule(schedule: Function, /, *args: Any, **kwargs: Any) -> Any:
    watch = scope.guarded()
    if watch is None or _is_kernels_own(watch):
        return schedule(*args, **kwargs)
    token = task_origin.set(bequest())
    try:
        return schedule(*args, **kwargs)
    finally:
        task_origin.reset(token)


def _is_kernels_own(watch: scope.Watch) -> bool:
    """While a cell awaits, the kernel makes tasks for the next requests on the same thread."""
    if watch.thread != threading.get_ident() or task_origin.get() is not None:
        return False
    frame: FrameType | None = sys._getframe()
    while frame is not None and frame.f_globals is not watch.user_ns:
        frame = frame.f_back
    return frame is None
