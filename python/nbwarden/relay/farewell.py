"""Runs in an IPython kernel to end it. A `shutdown_request` is slower and can lose open files."""

import contextlib
import gc
import io
import sys
import threading
from typing import Any


def leave(shell: Any) -> None:
    # Python waits for such threads and processes before it flushes anything.
    if "multiprocessing" in sys.modules:
        for child in sys.modules["multiprocessing"].active_children():
            child.terminate()
    if sum(not thread.daemon for thread in threading.enumerate()) > 1:
        for found in gc.get_objects():
            if type(found) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
                with contextlib.suppress(Exception):
                    found.flush()
    shell.ask_exit()
    loop = shell.kernel.io_loop
    loop.add_callback(loop.stop)


if __name__ == "farewell":
    leave(sys.modules["IPython"].get_ipython())
