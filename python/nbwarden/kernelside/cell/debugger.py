"""Lets a cell rest at a breakpoint in JupyterLab's debugger, which is pydevd inside debugpy."""

from __future__ import annotations

import sys
from contextlib import ExitStack
from typing import Any

from ..runtime.authorship import OWN_PACKAGE
from ..runtime.patching import override
from .limit import Limit


def make_way(undo: ExitStack, limit: Limit) -> None:
    """A debugger starts between two cells, so one that is not there now will not be needed."""
    constants = sys.modules.get("_pydevd_bundle.pydevd_constants")
    debugger = constants and constants.get_global_debugger()
    if debugger is not None:
        _hide_own_frames(debugger)
        _pause_at_breakpoints(undo, debugger, limit)


def _hide_own_frames(debugger: Any) -> None:
    """They are then neither listed nor stepped into, and the clock's thread is never stopped."""
    is_hidden = debugger.dont_trace_external_files
    own = OWN_PACKAGE.removesuffix(".")
    if not is_hidden(f"{own}/"):
        debugger.dont_trace_external_files = lambda path: own in path or is_hidden(path)
        debugger.clear_dont_trace_start_end_patterns_caches()


def _pause_at_breakpoints(undo: ExitStack, debugger: Any, limit: Limit) -> None:
    """Each stopped thread waits in this method, whether a step or a closed debugger ends that."""
    wait = debugger.do_wait_suspend

    def wait_off_the_clock(*args: Any, **kwargs: Any) -> Any:
        try:
            with limit.at_breakpoint():
                return wait(*args, **kwargs)
        except KeyboardInterrupt:
            # Else other threads stay stopped, and Python drops a trace function that has raised.
            sys.modules["_pydevd_bundle.pydevd_thread_lifecycle"].resume_threads("*")
            undo.callback(debugger.enable_tracing)
            raise

    override(undo, debugger, "do_wait_suspend", wait_off_the_clock)
