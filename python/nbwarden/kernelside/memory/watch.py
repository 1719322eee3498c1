"""Follows one cell's memory, and decides whether the cell has taken too much.

Only growth stops a cell. So one that frees memory can run however full the kernel is, and of
several kernels on a machine that runs short, those that ask for no more are left alone.
"""

from __future__ import annotations

from typing import Any

from .release import release_traceback, trim_heap
from .supply import MB, Room, Supply, supply
from .usage import Usage, usage

Json = dict[str, Any]

# What a cell may add to a kernel that is over its limit already.
MOST_SLACK, LEAST_SLACK = 16 * MB, 4 * MB
# Showing a traceback takes less than this. A cell that adds more has swallowed its interrupt.
GROWTH_AFTER_STOP = 48 * MB
# The next look comes before a cell that grows this fast could reach its limit.
FASTEST_BYTES_PER_SECOND = 4000 * MB
SHORTEST_PAUSE, LONGEST_PAUSE = 0.005, 0.1
FIRST_PAUSE = 0.01


def _room_of(source: Supply) -> Room:
    try:
        return source.room()
    except Exception:
        # As on a Windows without performance counters. The cell's own limit still holds.
        return Room(1 << 62, 1 << 62, "machine")


class MemoryWatch:
    """`setting` is a number of bytes, `auto` for what the system can give, or `none`."""

    _has_stopped_a_cell = False

    def __init__(
        self, setting: int | str, meter: Usage | None = None, source: Supply | None = None
    ) -> None:
        self._limit = None if isinstance(setting, str) else setting
        self._usage = meter or usage()
        self._supply = None if setting == "none" else source or supply()
        if self._has_stopped_a_cell:
            trim_heap()
        self._first = self._usage.sample(waits=True)
        self._peak = self._lowest = self._size_with_room = self._first.size
        self._size_at_stop = 0
        self.excess: Json | None = None
        """The limit that the cell passed, and whose it is: `cell`, `container` or `machine`."""
        self.pause: float | None = FIRST_PAUSE if self._supply else None
        """Seconds until the next look; None for never."""

    def look(self) -> bool:
        """Whether to interrupt the cell now."""
        if self._supply is None:
            return False
        size = self._note(self._usage.sample(waits=False).size)
        if self.excess:
            if size <= self._size_at_stop + GROWTH_AFTER_STOP:
                return False
            self._size_at_stop = size
            return True
        room = _room_of(self._supply)
        if room.spare >= 0 or size < self._size_with_room:
            self._size_with_room = size
        # Several kernels may each take their slack from what little is left.
        slack = min(max(room.free // 16, LEAST_SLACK), MOST_SLACK)
        self._check_limit(size)
        if not self.excess and size > self._size_with_room + slack:
            self.excess = {"limit": max(size + room.spare, 0), "scope": room.scope}
        left = room.spare if self._limit is None else min(room.spare, self._limit - size)
        self.pause = min(max(left / FASTEST_BYTES_PER_SECOND, SHORTEST_PAUSE), LONGEST_PAUSE)
        self._size_at_stop = size
        return self.excess is not None

    def close(self) -> None:
        """One native call can pass the limit, and end, between two looks."""
        last = self._usage.sample(waits=False)
        self._check_limit(self._note(last.size))
        if last.record > self._first.record:
            self._peak = max(self._peak, last.record - last.files)
        if self.excess:
            MemoryWatch._has_stopped_a_cell = True
            release_traceback()

    def receipt(self) -> Json:
        return {"peak": self._peak, "added": self._peak - self._first.size, "excess": self.excess}

    def _note(self, size: int) -> int:
        self._peak, self._lowest = max(self._peak, size), min(self._lowest, size)
        return size

    def _check_limit(self, size: int) -> None:
        if self._limit is not None and size > max(self._limit, self._lowest + MOST_SLACK):
            self.excess = self.excess or {"limit": self._limit, "scope": "cell"}
