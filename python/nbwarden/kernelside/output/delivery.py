"""Waits until what the kernel has sent is out of its process.

ZeroMQ writes in a thread of its own. A cell that crashed at once would take the last cell's
output and reply with it, and that cell would get the blame.
"""

from __future__ import annotations

import functools
import os
import threading
from time import monotonic, sleep
from typing import Any

from ..memory import counters

#: What ipykernel gives that thread, where nothing shows whether it is done.
BLIND_SECONDS = 0.0005
PAUSE_SECONDS = 0.00002
LONGEST_SECONDS = 0.5


@functools.cache
def _writers() -> list[counters.Counter]:
    """The states of ZeroMQ's writing threads."""
    threads = os.listdir("/proc/self/task") if counters.has_proc() else []
    paths = (f"/proc/self/task/{thread}/stat" for thread in threads)
    return [counters.Counter(path) for path in paths if b"(ZMQbg/IO" in counters.read(path)]


def wait_until_delivered(kernel: Any) -> None:
    handed_over = threading.Event()
    kernel.iopub_thread.schedule(handed_over.set)
    handed_over.wait(5)
    if not _writers():
        sleep(BLIND_SECONDS)
    deadline = monotonic() + LONGEST_SECONDS
    # Sending wakes such a thread, so one that sleeps has written all that its socket takes.
    while any(b") R " in writer.read() for writer in _writers()) and monotonic() < deadline:
        sleep(PAUSE_SECONDS)
