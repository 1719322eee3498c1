"""Which code is guarded right now, and what it was granted."""

from __future__ import annotations

import os
import threading
from contextvars import ContextVar
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from .judge import Judge


class Permit(NamedTuple):
    effects: frozenset[str]
    # Where `write` and `delete` hold besides the project root. None means everywhere.
    targets: tuple[str, ...] | None

    @classmethod
    def of(cls, grant: dict[str, Any]) -> Permit:
        return cls(frozenset(grant["effects"]), tuple(grant["targets"]))


# What guarded code held when it started a thread, a task or a pool's job.
Origin = frozenset[Permit]

# Attributes of a thread: what it started with, and what came with the job that it now runs.
THREAD_ORIGIN = "_nbwarden_origin"
JOB_ORIGIN = "_nbwarden_job"
task_origin: ContextVar[Origin | None] = ContextVar("nbwarden_origin", default=None)


class Watch:
    """One guarded cell."""

    def __init__(self, order: dict[str, Any], user_ns: dict[str, Any], start_dir: str) -> None:
        self.order = order
        self.user_ns = user_ns
        self.start_dir = start_dir
        self.permit = Permit.of(order["grant"])
        self.thread = threading.get_ident()
        self.blocks: dict[tuple[str, str], dict[str, Any]] = {}
        self.attempts: dict[tuple[str, str], int] = {}
        self.halts = 0

    @cached_property
    def root(self) -> str:
        return os.path.realpath(os.path.join(self.start_dir, self.order["root"]))

    def from_root(self, path: str) -> str:
        return os.path.realpath(os.path.join(self.root, os.path.expanduser(path)))

    @cached_property
    def judge(self) -> Judge:
        # Most notebooks never have an effect, and so never compile the rules.
        from .judge import Judge

        return Judge(self)


active: Watch | None = None

# What this kernel made through `tempfile`, in guarded cells or not.
temporary: set[str] = set()


def begin(watch: Watch) -> None:
    global active
    task_origin.set(None)
    active = watch


def end() -> Watch | None:
    global active
    watch, active = active, None
    return watch


def origin() -> Origin | None:
    """What the running code inherited, or None if guarded code did not start it."""
    thread, watch = threading.current_thread(), active
    task = task_origin.get()
    found: Origin | None
    if hasattr(thread, JOB_ORIGIN):
        found = getattr(thread, JOB_ORIGIN)
        return found if task is None else task | (found or task)
    # A task does not get what was granted to the cell that once started its loop's thread.
    found = getattr(thread, THREAD_ORIGIN, None) if task is None else task
    if found is None and watch is not None and watch.thread == thread.ident:
        return frozenset()
    return found


def guarded() -> Watch | None:
    """The cell under whose guard the running code stands."""
    watch = active
    return watch if watch is not None and origin() is not None else None


def bequest() -> Origin | None:
    """The origin of work that the running code starts."""
    watch, inherited = active, origin()
    if watch is None or inherited is None:
        return inherited
    if watch.order["functions"] or watch.order["allow"]:
        return watch.judge.permits()
    return inherited | {watch.permit}
