"""Which code is guarded right now, and what it was granted."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from types import CodeType
from typing import Any, NamedTuple

from . import created
from .rights import Permit, Right
from .stack import frames, is_housekeeping

Block = dict[str, Any]
Ask = Callable[[Block], list[Right]]


def key_of(block: Block) -> tuple[str, str]:
    """The blocks of one shell line differ only in their programs."""
    return block["effect"], block["message"] + block.get("program", "")


class Watch:
    """One guarded cell. It goes on judging the work that the cell leaves behind."""

    judge: object
    """See `judge_of`. The judge knows its cell, and nothing here knows the judge."""

    def __init__(
        self,
        order: dict[str, Any],
        user_ns: dict[str, Any],
        start_dir: str,
        request_id: str,
        ask: Ask | None,
    ) -> None:
        self.order = order
        self.user_ns = user_ns
        self.start_dir = start_dir
        self.request_id = request_id
        self.ask = ask
        self.permits = frozenset({Permit(order["grant"], start_dir)})
        """The cell's grant, and what the person has allowed since it started."""
        self.created = created.in_run(order.get("run"))
        self.thread = threading.get_ident()
        self.blocks: dict[tuple[str, str], Block] = {}
        self.attempts: dict[tuple[str, str], int] = {}
        self.halts = 0

    @cached_property
    def root(self) -> str:
        return os.path.realpath(os.path.join(self.start_dir, self.order["root"]))

    def from_root(self, path: str) -> str:
        return os.path.realpath(os.path.join(self.root, os.path.expanduser(path)))

    def record(self, block: Block) -> None:
        key = key_of(block)
        with _recording:
            if self is not active and not self.blocks:
                _late.append(self)
            self.blocks[key] = block


class Origin(NamedTuple):
    """The cell that started a thread, a task, a job or a hook, and what its code held then."""

    watch: Watch | None
    permits: frozenset[Permit]


# For work that unguarded code hands to a thread of guarded code.
UNGUARDED = Origin(None, frozenset())

# Attributes of a thread: what it started with, and what came with the job that it now runs.
THREAD_ORIGIN = "_nbwarden_origin"
_JOB_ORIGIN = "_nbwarden_job"
task_origin: ContextVar[Origin | None] = ContextVar("nbwarden_origin", default=None)
# The `__del__` methods that guarded code defined, by identity, since equal code compares equal.
finalizers: dict[int, tuple[CodeType, Origin]] = {}

active: Watch | None = None
# The latest cell of a kernel that stays guarded until it exits.
_lasting: Watch | None = None
_is_fork = False
# Cells that have ended, and have had blocks since.
_late: list[Watch] = []
# A `__del__` or a signal handler can be blocked while its thread records another block.
_recording = threading.RLock()


def begin(watch: Watch) -> None:
    global active, _lasting
    task_origin.set(None)
    active = watch
    if _lasting is not None or watch.order.get("lasting"):
        _lasting = watch


def end() -> list[Block]:
    global active
    with _recording:
        watch, active = active, None
        if watch is None:
            return []
        watch.ask = None
        watch.created.settle()
        blocks, watch.blocks, watch.attempts, watch.halts = watch.blocks, {}, {}, 0
    return list(blocks.values())


def take_late_blocks() -> list[Block]:
    blocks: list[Block] = []
    with _recording:
        while _late:
            watch = _late.pop(0)
            taken, watch.blocks = watch.blocks, {}
            blocks += [{**block, "request": watch.request_id} for block in taken.values()]
    return blocks


def leave_in_fork() -> None:
    """A child process was allowed as a whole, and could report no block."""
    global _is_fork
    _is_fork = True


def is_lasting() -> bool:
    return _lasting is not None


def origin() -> Origin | None:
    """What the running code inherited, or None if guarded code did not start it."""
    thread, watch, task = threading.current_thread(), active, task_origin.get()
    job: Origin | None = getattr(thread, _JOB_ORIGIN, None)
    if job is not None and task is not None:
        found: Origin | None = Origin(task.watch or job.watch, task.permits | job.permits)
    else:
        # A task does not get what was granted to the cell that once started its loop's thread.
        found = job or task or getattr(thread, THREAD_ORIGIN, None)
    if found is not None and found.watch is not None:
        return found
    for frame in frames() if finalizers else ():
        if id(frame.f_code) in finalizers:
            return finalizers[id(frame.f_code)][1]
    if job is None and watch is not None and watch.thread == thread.ident:
        return Origin(watch, frozenset())
    return None


def guarded() -> Watch | None:
    """The cell that judges the running code: the present one, or else the one it is from."""
    if _is_fork:
        return None
    inherited = origin()
    if inherited is not None:
        return active or inherited.watch
    if _lasting is not None and not is_housekeeping(_lasting.user_ns):
        return _lasting
    return None


def blamed(watch: Watch) -> Watch:
    """The cell that started the running code, which may be older than the one that judges it."""
    return (origin() or UNGUARDED).watch or watch


@contextmanager
def job_of(inherited: Origin) -> Iterator[None]:
    """Runs a job as its submitter stood, whoever started the thread that picks it up."""
    thread = threading.current_thread()
    outer = getattr(thread, _JOB_ORIGIN, None)
    setattr(thread, _JOB_ORIGIN, inherited)
    try:
        yield
    finally:
        setattr(thread, _JOB_ORIGIN, outer)
