"""Publishes without waking the IOPub thread, which ipykernel does a dozen times for each cell.

What a cell's own code sends still goes through that thread, since the cell's signal handlers
could raise in the middle of a message.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Callable
from time import monotonic
from typing import Any

from ..output.streams import is_behind
from ..runtime.ipython import own_streams
from .sleeping import SleepingLoop, send_frames

#: For the IOPub thread to go to sleep. After that, it is left to do the work itself.
PATIENCE_SECONDS = 0.01


class Publisher:
    def __init__(self, kernel: Any, streams: list[Any]) -> None:
        self._streams = streams
        self._thread = kernel.iopub_thread
        self._loop = SleepingLoop(self._thread.io_loop)
        self._hand_over = self._thread.schedule
        self._main = (threading.get_ident(), os.getpid())
        #: The main thread is handling an execute request, and is outside the cell's code.
        self._is_around_cell = False
        self._is_standing_in = False
        self._thread.schedule = self._schedule
        self._send_unchecked()
        self._follow_requests(kernel)
        for stream in streams:
            self._shorten_flush(stream)
            _share_timer(stream, self._hand_over)

    def _is_main(self) -> bool:
        return (threading.get_ident(), os.getpid()) == self._main

    def _may_stand_in(self) -> bool:
        if not (self._is_around_cell and self._is_main()):
            return False
        # A stream's hooks belong to a thread, and ipykernel never calls this one's.
        return not any(stream._hooks for stream in self._streams)

    def _schedule(self, event: Callable[[], Any]) -> None:
        if not self._may_stand_in():
            self._hand_over(event)
        elif self._is_standing_in:
            self._thread._events.append(event)
        else:
            self._thread._events.append(event)
            try:
                self._loop.stand_in(self._handle_events, PATIENCE_SECONDS)
            finally:
                if self._thread._events:
                    self._hand_over(lambda: None)

    def _handle_events(self) -> None:
        self._is_standing_in = True
        try:
            self._thread._handle_event(None)
            # A flush only queues its message.
            self._thread._handle_event(None)
        finally:
            self._is_standing_in = False

    def _send_unchecked(self) -> None:
        thread, send = self._thread, self._thread._really_send

        def really_send(frames: Any, *args: Any, **options: Any) -> None:
            if self._is_standing_in and self._is_main() and not args and "track" not in options:
                send_frames(thread.socket, frames, options.get("copy", True))
            else:
                send(frames, *args, **options)

        thread._really_send = really_send

    def _follow_requests(self, kernel: Any) -> None:
        publish = kernel._publish_status
        # ipykernel calls these right before and after a cell.
        forward_input, restore_input = kernel._forward_input, kernel._restore_input

        def status(state: str, channel: str, parent: Any = None) -> None:
            if channel != "shell" or not self._is_main():
                publish(state, channel, parent)
                return
            self._is_around_cell = True
            try:
                publish(state, channel, parent)
            finally:
                kind = (parent or kernel.get_parent(channel)).get("msg_type")
                self._is_around_cell = state == "busy" and kind == "execute_request"

        def before_cell(*args: Any, **kwargs: Any) -> None:
            self._is_around_cell &= not self._is_main()
            forward_input(*args, **kwargs)

        def after_cell() -> None:
            restore_input()
            self._is_around_cell |= self._is_main()

        kernel._publish_status = status
        kernel._forward_input, kernel._restore_input = before_cell, after_cell

    def _shorten_flush(self, stream: Any) -> None:
        flush, thread, is_awake = stream.flush, self._thread, self._loop.is_awake

        def flush_if_needed() -> None:
            if not self._is_main() or stream.pub_thread is None:
                flush()
            elif self._is_standing_in:
                # A finalizer has printed, and must not wait for the thread that it keeps asleep.
                self._thread._events.append(stream._flush)
            elif self._may_stand_in():
                if stream._buffers or thread._events or is_awake():
                    self._flush_around_cell(stream, flush)
            # In the order in which a text travels, so that none is missed on its way.
            elif is_behind(stream) or stream._buffers or is_awake() or thread._events or is_awake():
                flush()

        stream.flush = flush_if_needed

    def _flush_around_cell(self, stream: Any, flush: Callable[[], None]) -> None:
        def work() -> None:
            self._thread._events.append(stream._flush)
            self._handle_events()

        if not self._loop.stand_in(work, PATIENCE_SECONDS):
            flush()
        elif self._thread._events:
            self._hand_over(lambda: None)


def _share_timer(stream: Any, hand_over: Callable[[Callable[[], Any]], None]) -> None:
    """ipykernel starts a new timer after each flush, though the last one is still to come."""
    due, now = 0.0, monotonic

    def schedule_flush() -> None:
        nonlocal due
        if now() >= due:
            interval = stream.flush_interval
            due = now() + interval
            hand_over(lambda: stream._io_loop.call_later(interval, stream._flush))

    stream._schedule_flush = schedule_flush


def install(kernel: Any) -> None:
    thread = kernel.iopub_thread
    streams = own_streams(kernel)
    parts = [
        (kernel, "_forward_input _restore_input"),
        (thread, "_events _handle_event _really_send"),
        *((stream, "_buffers _flush _hooks _io_loop _schedule_flush") for stream in streams),
    ]
    if (
        all(hasattr(owner, name) for owner, names in parts for name in names.split())
        and all(stream.pub_thread is thread and stream.echo is None for stream in streams)
        and SleepingLoop.fits(thread.io_loop)
    ):
        Publisher(kernel, streams)
