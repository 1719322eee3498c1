"""Publishes without waking the IOPub thread, which ipykernel does a dozen times for each cell.

What a cell's own code sends still goes through that thread, since the cell's signal handlers
could raise in the middle of a message.
"""

from __future__ import annotations

from collections.abc import Callable
from time import monotonic
from typing import Any

from ..output.streams import is_behind
from ..runtime.ipython import own_streams
from .patches import Patch, patch
from .sleeping import SleepingLoop, is_main_thread, send_frames

#: For the IOPub thread to go to sleep. After that, it is left to do the work itself.
PATIENCE_SECONDS = 0.01


def fits(kernel: Any) -> bool:
    thread, streams = kernel.iopub_thread, own_streams(kernel)
    parts = [
        (kernel, "_forward_input _restore_input"),
        (thread, "_events _handle_event _really_send"),
        *((stream, "_buffers _flush _hooks _io_loop _schedule_flush") for stream in streams),
    ]
    return (
        all(hasattr(owner, name) for owner, names in parts for name in names.split())
        and all(stream.pub_thread is thread and stream.echo is None for stream in streams)
        and SleepingLoop.fits(thread.io_loop)
    )


class Publisher:
    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self._streams = own_streams(kernel)
        self._thread = kernel.iopub_thread
        self._loop = SleepingLoop(self._thread.io_loop)
        self._hand_over = self._thread.schedule
        self._really_send = self._thread._really_send
        #: The main thread is in one of our requests, and outside the cell's code.
        self.is_around_cell = False
        self._is_standing_in = False

    def patches(self) -> list[Patch]:
        found = [
            patch(self._thread, "schedule", self._schedule),
            patch(self._thread, "_really_send", self._send),
            *self._following_cells(),
        ]
        for stream in self._streams:
            found.append(patch(stream, "flush", self._flushing(stream)))
            found.append(patch(stream, "_schedule_flush", _sharing_timer(stream, self._hand_over)))
        return found

    def _following_cells(self) -> list[Patch]:
        """ipykernel calls these two right before and after a cell."""
        kernel = self._kernel
        forward_input, restore_input = kernel._forward_input, kernel._restore_input

        def before_cell(*args: Any, **kwargs: Any) -> None:
            if is_main_thread():
                self.is_around_cell = False
            forward_input(*args, **kwargs)

        def after_cell() -> None:
            restore_input()
            if is_main_thread():
                self.is_around_cell = True

        return [
            patch(kernel, "_forward_input", before_cell),
            patch(kernel, "_restore_input", after_cell),
        ]

    def _may_stand_in(self) -> bool:
        if not (self.is_around_cell and is_main_thread()):
            return False
        # A stream's hooks belong to a thread, and ipykernel never calls this one's.
        return not any(stream._hooks for stream in self._streams)

    def _schedule(self, event: Callable[[], Any]) -> None:
        if not self._may_stand_in():
            self._hand_over(event)
        elif self._is_standing_in:
            self._thread._events.append(event)
        elif not self._stand_in(event):
            self._hand_over(event)

    def _stand_in(self, event: Callable[[], Any]) -> bool:
        """Handles it after those that wait. False if it is still to be handed over."""
        thread = self._thread

        def handle() -> None:
            self._is_standing_in = True
            try:
                thread._events.append(event)
                thread._handle_event(None)
                # A flush only queues its message.
                thread._handle_event(None)
            finally:
                self._is_standing_in = False
                if thread._events:
                    self._hand_over(lambda: None)

        return self._loop.stand_in(handle, PATIENCE_SECONDS)

    def _send(self, frames: Any, *args: Any, **options: Any) -> None:
        if self._is_standing_in and is_main_thread() and not args and "track" not in options:
            send_frames(self._thread.socket, frames, options.get("copy", True))
        else:
            self._really_send(frames, *args, **options)

    def _flushing(self, stream: Any) -> Callable[[], None]:
        flush, thread, is_awake = stream.flush, self._thread, self._loop.is_awake

        def is_anything_unsent() -> bool:
            # In the order in which a text travels, so that none is missed on its way.
            return bool(stream._buffers or is_awake() or thread._events or is_awake())

        def flush_if_needed() -> None:
            if not is_main_thread() or stream.pub_thread is None:
                flush()
            elif self._is_standing_in:
                # A finalizer has printed, and must not wait for the thread that it keeps asleep.
                thread._events.append(stream._flush)
            elif self._may_stand_in():
                if is_anything_unsent() and not self._stand_in(stream._flush):
                    flush()
            elif is_behind(stream) or is_anything_unsent():
                flush()

        return flush_if_needed


def _sharing_timer(stream: Any, hand_over: Callable[[Callable[[], Any]], None]) -> Any:
    """ipykernel starts a new timer after each flush, though the last one is still to come."""
    due, now = 0.0, monotonic

    def schedule_flush() -> None:
        nonlocal due
        if now() >= due:
            interval = stream.flush_interval
            due = now() + interval
            hand_over(lambda: stream._io_loop.call_later(interval, stream._flush))

    return schedule_flush
