"""Runs in an IPython kernel to end it. A `shutdown_request` is slower and can lose open files."""

import atexit
import contextlib
import gc
import io
import os
import sys
import threading
from typing import Any

#: Half of the relay's grace.
THREAD_SECONDS = 1.5


def has_lingering_thread() -> bool:
    return sum(not thread.daemon for thread in threading.enumerate()) > 1


def flush_files() -> None:
    for found in gc.get_objects():
        if type(found) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
            with contextlib.suppress(Exception):
                found.flush()


def leave_threads_behind() -> None:
    if has_lingering_thread():
        # A hook may hang or close a file, so flush on both sides.
        flush_files()
        atexit._run_exitfuncs()
        flush_files()
        os._exit(0)


def leave(shell: Any) -> None:
    # Python waits for threads and processes before it runs a hook or flushes a file.
    if "multiprocessing" in sys.modules:
        for child in sys.modules["multiprocessing"].active_children():
            child.terminate()
    if has_lingering_thread():
        timer = threading.Timer(THREAD_SECONDS, leave_threads_behind)
        timer.daemon = True
        timer.start()
    shell.ask_exit()
    loop = shell.kernel.io_loop
    loop.add_callback(loop.stop)


if __name__ == "shutdown":
    leave(sys.modules["IPython"].get_ipython())
