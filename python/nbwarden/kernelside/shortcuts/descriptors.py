"""Makes it certain whether text from a file descriptor is still on its way.

ipykernel's thread waits in `read`, so it can hold a text that nothing shows. That is hidden by
the time that its flushes take. This one waits in `select`, and reads in a function of its own.
"""

from __future__ import annotations

import os
import sys
import threading
from contextvars import Context
from functools import partial
from select import select
from typing import Any

from ..memory.usage import may_have_children
from ..output.streams import is_behind
from ..runtime.ipython import own_streams, watched_descriptor

READ_BYTES = 1000


def _watch_pipe_fd(stream: Any) -> None:
    """Named as ipykernel's, by which `is_behind` knows that the thread waits."""
    try:
        while select([stream._fid], [], []) and _pass_on(stream):
            pass
    except Exception:
        stream._exc = sys.exc_info()


def _pass_on(stream: Any) -> bool:
    data = os.read(stream._fid, READ_BYTES)
    if not (data and stream._should_watch):
        return False
    stream.write(data.decode(errors="replace"))
    os.write(stream._original_stdstream_copy, data)
    return True


def _can_end_watch(stream: Any) -> bool:
    """Its thread ends when a byte reaches it, and drops whatever comes with that byte."""
    try:
        is_reached = os.path.sameopenfile(stream._original_stdstream_fd, stream._fid)
    except (AttributeError, OSError):
        return False
    is_quiet = not (is_behind(stream) or may_have_children())
    return is_reached and is_quiet and stream.watch_fd_thread.is_alive()


def take_over(kernel: Any) -> bool:
    """False if ipykernel's threads have to stay."""
    watched = [each for each in own_streams(kernel) if watched_descriptor(each) is not None]
    if not all(map(_can_end_watch, watched)):
        return False
    for stream in watched:
        old = stream.watch_fd_thread
        # As `close` ends it.
        stream._should_watch = False
        try:
            os.write(stream._original_stdstream_fd, b"\0")
            old.join()
        finally:
            stream._should_watch = True
            new = stream.watch_fd_thread = threading.Thread(name=old.name, daemon=True)
            # ipykernel's own `run`, or this context, would tie its output to the present request.
            vars(new)["run"] = partial(Context().run, _watch_pipe_fd, stream)
            new.start()
    return True
