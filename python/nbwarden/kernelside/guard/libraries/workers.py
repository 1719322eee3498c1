"""joblib's worker processes. scikit-learn's need no approval, so the guard goes with their jobs."""

from __future__ import annotations

import functools
import importlib
import weakref
from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function, argument
from ..hooks.copies import ARM, GUARD, names_to_arm
from ..hooks.wrap import around, before
from ..rules import harmless, scope, temporary
from ..rules.block import Blocked
from ..rules.judge import Judge
from ..rules.stack import calls
from .checks import Args, Kwargs

_RUN = f"exec(arm, globals()) or importlib.import_module({__name__!r}).run(job, cell, temporary)"

# For each backend whose jobs are guarded, what a worker needs beside the job.
_terms: weakref.WeakKeyDictionary[Any, dict[str, Any]] = weakref.WeakKeyDictionary()
_cells: weakref.WeakValueDictionary[int, scope.Watch] = weakref.WeakValueDictionary()


def patch(backends: ModuleType) -> None:
    before(backends.LokyBackend, "configure", _configure)
    before(backends.MultiprocessingBackend, "configure", _configure)
    # Before joblib 1.5 it was `apply_async`.
    name = "submit" if "submit" in vars(backends.LokyBackend) else "apply_async"
    around(backends.LokyBackend, name, _submit)


def _configure(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    """joblib keeps its workers, so a second `Parallel` starts no process that could be seen."""
    backend, watch = args[0], judge.watch
    if backend.effective_n_jobs(argument(args, kwargs, 1, "n_jobs") or 1) == 1:
        return
    judge.process("joblib workers")
    # A worker cannot tell which function it is in, so has the rights of all.
    if harmless.is_probe(calls(watch.user_ns)) and not watch.order["allow"]:
        rights = [right for each in watch.order["functions"].values() for right in each]
        _cells[id(watch)] = watch
        terms = _terms[backend] = names_to_arm(watch, rights)
        terms.update(arm=ARM, cell=id(watch), temporary=temporary.existing())
        # The worker's next job may be one of code that was approved, or is not guarded.
        terms["order"]["lasting"] = False


def _submit(submit: Function, backend: Any, job: Any, /, *args: Any, **kwargs: Any) -> Any:
    terms = _terms.get(backend)
    if terms is not None and terms["cell"] in _cells:
        job = functools.partial(eval, _RUN, {**terms, "job": job})
    return submit(backend, job, *args, **kwargs)


def run(job: Function, cell: int, made_by_kernel: list[str]) -> Any:
    """In a worker that has been armed. scikit-learn would take a block for one failed fit."""
    for path in made_by_kernel:
        temporary.note(path)
    try:
        return job()
    finally:
        if blocks := importlib.import_module(GUARD).disarm():
            raise _BlockedInWorker(cell, blocks)


class _BlockedInWorker(Exception):
    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, self.args


def _arrive(cell: int, blocks: list[scope.Block]) -> Blocked:
    """In the kernel, as the worker's error is unpickled."""
    if (watch := _cells.get(cell)) is not None:
        for block in blocks:
            watch.record(block)
    return Blocked(blocks[0]["message"])
