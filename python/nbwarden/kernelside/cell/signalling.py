"""How an interrupt reaches a cell, and which clock times it, on each system."""

from __future__ import annotations

import _thread
import signal
import sys
import threading
import time
from typing import Any

from ..runtime.ipython import interrupt_children

__all__ = ["Signaller", "seconds_awake"]


class PosixSignaller:
    """Made on the thread that runs the cell. A real signal breaks into any blocking call."""

    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self._thread = threading.get_ident()

    def begin(self, is_handled: bool) -> None:
        """Interrupts the cell and its processes. Unless it `is_handled`, the cell took SIGINT."""
        # os.system() ignores the real signal while it waits; this one is there afterwards.
        if is_handled:
            _thread.interrupt_main()
        interrupt_children(self._kernel)

    def repeat(self) -> None:
        signal.pthread_kill(self._thread, signal.SIGINT)


if sys.platform == "win32":
    from ..runtime.win32 import seconds_awake
    from .windows_signalling import WindowsSignaller as Signaller
else:
    Signaller = PosixSignaller
    seconds_awake = time.monotonic
