"""How much more memory the machine, and each cgroup around the kernel, can give.

What is free is asked anew each time, so other kernels and programs are accounted for.
"""

from __future__ import annotations

import importlib
import os
import re
import shutil
import sys
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple, Protocol

from .counters import Counter, has_proc, read, total

MB = 1_000_000
# What a cell can allocate between two looks, and what showing its traceback takes.
LEAST_RESERVE, MOST_RESERVE = 128 * MB, 512 * MB
# With this much free in a cgroup, what it could reclaim makes no difference.
PLENTY = 4 * MOST_RESERVE


class Room(NamedTuple):
    free: int
    capacity: int
    scope: str
    """`machine` or `container`."""

    @property
    def spare(self) -> int:
        """What a cell may still take. Less than 0 when memory is short."""
        reserve = min(max(self.capacity // 16, LEAST_RESERVE), MOST_RESERVE)
        return self.free - min(reserve, self.capacity // 4)


class Supply(Protocol):
    def room(self) -> Room: ...


class Cgroup:
    """One level of the hierarchy, in either version."""

    def __init__(self, folder: str, version: int) -> None:
        def counter(*names: str) -> Counter:
            return Counter(f"{folder}/memory.{names[version - 1]}")

        self._version = version
        self._limit = counter("limit_in_bytes", "max")
        self._usage = counter("usage_in_bytes", "current")
        self._swap_limit = counter("memsw.limit_in_bytes", "swap.max")
        self._swap_usage = counter("memsw.usage_in_bytes", "swap.current")
        self._stat = counter("stat", "stat")

    def room(self, free_swap: int) -> Room | None:
        limit = self._limit.number()
        if limit is None:
            return None
        free = limit - (self._usage.number() or 0)
        swap_limit = self._swap_limit.number() if free_swap else None
        if swap_limit is not None:
            left = swap_limit - (self._swap_usage.number() or 0)
            # Version 1 limits the sum of memory and swap.
            free_swap = min(free_swap, left - free if self._version == 1 else left)
        free += max(free_swap, 0)
        if free < PLENTY:
            prefix = "total_" if self._version == 1 else ""
            names = (f"{prefix}inactive_file", f"{prefix}active_file", "slab_reclaimable")
            free += total(self._stat.read(), *names)
        return Room(free, limit, "container")


class LinuxSupply:
    def __init__(self, proc: str = "/proc") -> None:
        self._meminfo = Counter(f"{proc}/meminfo")
        self._capacity = total(self._meminfo.read(), "MemTotal")
        self._cgroups = [
            Cgroup(folder, version)
            for folder, version in _cgroup_folders(proc)
            if _is_limited(folder, version, self._capacity)
        ]

    def room(self) -> Room:
        text = self._meminfo.read()
        swap = total(text, "SwapFree")
        # Without a count, nothing may be stopped.
        free = total(text, "MemAvailable") + swap if b"MemAvailable" in text else 1 << 62
        rooms = (cgroup.room(swap) for cgroup in self._cgroups)
        machine = Room(free, self._capacity, "machine")
        return min([machine, *filter(None, rooms)], key=lambda room: room.spare)


class PsutilSupply:
    """For systems without /proc. Where swap grows on demand, it can fill its `swap_disk`."""

    def __init__(self, swap_disk: str | None = None) -> None:
        self._swap_disk = swap_disk
        self._psutil = importlib.import_module("psutil")

    def room(self) -> Room:
        memory = self._psutil.virtual_memory()
        free = memory.available
        if free < PLENTY and self._swap_disk:
            free += shutil.disk_usage(self._swap_disk).free
        if free < PLENTY:
            free += self._psutil.swap_memory().free
        return Room(free, memory.total, "machine")


@cache
def supply() -> Supply:
    return LinuxSupply() if has_proc() else PsutilSupply(_swap_disk())


def _swap_disk() -> str | None:
    """macOS has no swap until it needs some, and Windows enlarges its page file."""
    return {"darwin": "/private/var", "win32": os.environ.get("SYSTEMROOT")}.get(sys.platform)


def _is_limited(folder: str, version: int, capacity: int) -> bool:
    text = read(f"{folder}/memory.{'limit_in_bytes' if version == 1 else 'max'}").strip()
    return text.isdigit() and int(text) < capacity


def _cgroup_folders(proc: str) -> Iterator[tuple[str, int]]:
    """This process's cgroup and those above it, as far as they are mounted."""
    paths = {}
    for line in os.fsdecode(read(f"{proc}/self/cgroup")).splitlines():
        _, controllers, path = line.split(":", 2)
        if not controllers or "memory" in controllers.split(","):
            paths[1 if controllers else 2] = path
    for root, mount, version in _cgroup_mounts(proc) if paths else ():
        # A container may see its own cgroup as the mount, under the name that the host gives it.
        below = os.path.relpath(paths.get(version, root), root).split("/")
        parts = [] if below[0] in (".", "..") else below
        for depth in range(len(parts), -1, -1):
            yield os.path.join(mount, *parts[:depth]), version


def _cgroup_mounts(proc: str) -> Iterator[tuple[str, str, int]]:
    def unescape(path: str) -> str:
        return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)

    with open(f"{proc}/self/mountinfo", "rb") as file:
        lines = os.fsdecode(file.read()).splitlines()
    for line in lines:
        place, _, source = (part.split(" ") for part in line.partition(" - "))
        if source[0] == "cgroup2" or (source[0] == "cgroup" and "memory" in source[-1].split(",")):
            yield unescape(place[3]), unescape(place[4]), 2 if source[0] == "cgroup2" else 1
