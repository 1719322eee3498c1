"""Hands the guard on to the threads, tasks and pool jobs that guarded code starts."""

from __future__ import annotations

import _thread
import threading
from asyncio import BaseEventLoop
from concurrent.futures import Future
from concurrent.futures.thread import _WorkItem
from types import ModuleType
from typing import Any

from ...runtime.authorship import package_of
from ...runtime.wrapping import Function
from ..rules import scope
from ..rules.block import Blocked, Halted
from ..rules.judge import Judge, bequest
from ..rules.scope import THREAD_ORIGIN, UNGUARDED, job_of, task_origin
from ..rules.stack import frames
from .wrap import around, before

_IS_GUARDED = "_nbwarden_guarded"


def install() -> None:
    around(threading.Thread, "start", _start_thread)
    around(_thread, "start_new_thread", _start_raw_thread)
    # The job itself stays as it is, since a pool of interpreters has to pickle it.
    around(_WorkItem, "__init__", _make_work_item)
    around(_WorkItem, "run", _run_work_item)
    around(Future, "add_done_callback", _submit)
    for name in ("create_task", "call_soon", "call_at"):
        around(BaseEventLoop, name, _schedule)
    around(BaseEventLoop, "call_soon_threadsafe", _schedule_from_thread)


def patch(module: ModuleType) -> None:
    if module.__name__ == "multiprocessing.pool":
        for name in ("apply_async", "_map_async", "imap", "imap_unordered"):
            around(module.ThreadPool, name, _submit)
        _cover_pool(module.Pool, "apply_async _map_async imap imap_unordered", module.ThreadPool)
    elif module.__name__ == "concurrent.futures.process":
        _cover_pool(module.ProcessPoolExecutor, "submit", ())
    else:
        # Unlike a fork, a spawn raises no audit event.
        before(module.BaseProcess, "start", lambda judge, *_: judge.process("worker process"))


def _cover_pool(kind: type, submitters: str, of_threads: Any) -> None:
    """Workers that guarded code was allowed to start serve later cells. Others need a right."""

    def note(judge: Judge, args: tuple[Any, ...], _: object) -> None:
        setattr(args[0], _IS_GUARDED, True)

    def check(judge: Judge, args: tuple[Any, ...], _: object) -> None:
        if not (isinstance(args[0], of_threads) or hasattr(args[0], _IS_GUARDED)):
            judge.process("worker process")

    before(kind, "__init__", note)
    before(kind, submitters, check)


class Carried:
    """A function that runs as the code that handed it over stood. It equals that function."""

    def __init__(self, function: Function) -> None:
        self.__wrapped__ = function
        self._origin = bequest()

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        try:
            with job_of(self._origin):
                return self.__wrapped__(*args, **kwargs)
        except Halted as error:
            # A ThreadPool worker dies of anything but an Exception, and its caller waits forever.
            raise Blocked(*error.args) from None

    def __eq__(self, other: object) -> bool:
        return bool(self.__wrapped__ == other)

    def __hash__(self) -> int:
        return hash(self.__wrapped__)

    def __repr__(self) -> str:
        return repr(self.__wrapped__)


def _start_thread(start: Function, thread: threading.Thread) -> Any:
    setattr(thread, THREAD_ORIGIN, bequest())
    return start(thread)


def _start_raw_thread(start: Function, job: Function, *rest: Any) -> Any:
    return start(job if scope.origin() is None else Carried(job), *rest)


def _make_work_item(initialise: Function, item: Any, /, *args: Any, **kwargs: Any) -> None:
    initialise(item, *args, **kwargs)
    setattr(item, THREAD_ORIGIN, bequest())


def _run_work_item(run: Function, item: Any, /, *args: Any) -> Any:
    with job_of(getattr(item, THREAD_ORIGIN, UNGUARDED)):
        return run(item, *args)


def _submit(submit: Function, owner: Any, /, *args: Any, **kwargs: Any) -> Any:
    if args:
        args = (Carried(args[0]), *args[1:])
    for name in ("func", "fn", "callback", "error_callback"):
        if kwargs.get(name) is not None:
            kwargs[name] = Carried(kwargs[name])
    return submit(owner, *args, **kwargs)


def _schedule(schedule: Function, /, *args: Any, **kwargs: Any) -> Any:
    # Each step of a task comes this way, with the context that the task began in.
    if kwargs.get("context") is not None or scope.origin() is None:
        return schedule(*args, **kwargs)
    return _schedule_from_thread(schedule, *args, **kwargs)


def _schedule_from_thread(schedule: Function, /, *args: Any, **kwargs: Any) -> Any:
    token = task_origin.set(UNGUARDED if _is_kernels_own() else bequest())
    try:
        return schedule(*args, **kwargs)
    finally:
        task_origin.reset(token)


def _is_kernels_own() -> bool:
    """While a cell awaits, the kernel makes tasks for the next requests on the same thread."""
    watch = scope.active
    if watch is None or watch.thread != threading.get_ident():
        return False
    for frame in frames():
        if frame.f_globals is watch.user_ns:
            return False
        if package_of(frame) in ("ipykernel", "zmq"):
            return (task_origin.get() or UNGUARDED).watch is None
    return False
