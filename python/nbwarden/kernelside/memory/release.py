"""Gives back the memory that a stopped cell leaves out of the user's reach."""

from __future__ import annotations

import gc
import sys
from contextlib import suppress


def release_traceback() -> None:
    """The last traceback keeps the local variables that filled the memory, which no `del` frees."""
    # Its first entry is IPython's, and the second the cell's own line.
    first = getattr(sys, "last_traceback", None)
    if first is not None and first.tb_next is not None and first.tb_next.tb_next is not None:
        first.tb_next.tb_next = None
        gc.collect()


def trim_heap() -> None:
    """glibc keeps what Python frees, where it would still count against the limit."""
    if sys.platform == "linux":
        with suppress(ImportError, OSError, AttributeError):
            import ctypes

            ctypes.CDLL(None).malloc_trim(0)
