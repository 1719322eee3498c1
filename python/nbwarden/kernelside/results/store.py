"""The user's saved results on disk.

Each cell source has a folder. In it, an entry is a data file and a manifest, which is written last.
"""

from __future__ import annotations

import json
import mmap
import os
import re
import sys
import time
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from .buffers import BufferDigests, digest_of
from .reasons import Json, NotSaved, Outdated

FORMAT = "v3"
MOST_BYTES = 10 * 10**9
# A data file with no manifest is then taken for what a killed kernel left.
ABANDONED_SECONDS = 3600
# Up to this size, a data file is always checked against its digests.
ALWAYS_CHECKED = 8 << 20
_ALIGNMENT = 64
_CHUNK = 64 << 20
_POLL_SECONDS = 0.05
_NOTE_SECONDS = 30 * 86400


def _most_bytes() -> int:
    setting = os.environ.get("NBWARDEN_RESULTS_SIZE", "").strip().upper()
    found = re.fullmatch(r"(\d+(?:\.\d+)?)\s*([KMGT]?)(I?)B?", setting)
    if not found:
        return MOST_BYTES
    return int(float(found[1]) * (1024 if found[3] else 1000) ** " KMGT".index(found[2] or " "))


def _private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _take_lock(descriptor: int) -> None:
    """Raises if another process holds it."""
    if sys.platform == "win32":
        import msvcrt

        # Past the one byte that the file can hold, since a lock here also bars writing.
        os.lseek(descriptor, 1, os.SEEK_SET)
        try:
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        except OSError as error:
            # Not every C runtime says why.
            raise BlockingIOError from error
    else:
        import fcntl

        # Unlike `flock`, this is not inherited by the cell's workers.
        fcntl.lockf(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _stamp(status: os.stat_result) -> list[object] | None:
    """While this is the same, nothing has written to the file and no crash has lost its pages."""
    with suppress(OSError):
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()
        return [boot, status.st_ino, status.st_size, status.st_ctime_ns]
    return None


class Entry:
    def __init__(self, path: Path, manifest: Json) -> None:
        self.path = path
        self.manifest = manifest
        self.data = path.with_name(manifest["data"])

    @classmethod
    def read(cls, path: Path) -> Entry | None:
        with suppress(OSError, ValueError):
            digest, _, text = path.read_bytes().partition(b"\n")
            if digest.decode() == digest_of(text):
                return cls(path, json.loads(text))
        return None

    def buffers(self, is_just_written: bool = False) -> list[memoryview]:
        """Pages are read when they are first used, and a write to one stays in this process."""
        try:
            with open(self.data, "rb") as file:
                status = os.fstat(file.fileno())
                # Windows cannot remove a file that is mapped.
                if status.st_size <= ALWAYS_CHECKED or os.name == "nt":
                    whole = memoryview(bytearray(status.st_size))
                    file.readinto(whole)
                else:
                    whole = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
        except (OSError, ValueError):
            raise Outdated("damaged") from None
        places, stamp = self.manifest["buffers"], _stamp(status)
        parts = [whole[start : start + size] for start, size, _ in places]
        is_untouched = len(whole) > ALWAYS_CHECKED and stamp and stamp == self.manifest["stamp"]
        if not (is_untouched or is_just_written):
            digests = BufferDigests()
            if [digests.of(part) for part in parts] != [digest for *_, digest in places]:
                raise Outdated("damaged")
        return parts

    def set_digests(self, digests: Sequence[str]) -> None:
        for place, digest in zip(self.manifest["buffers"], digests, strict=True):
            place[-1] = digest

    def publish(self) -> None:
        text = json.dumps(self.manifest).encode()
        draft, earlier = self.data.with_suffix(".draft"), Entry.read(self.path)
        with open(draft, "xb", opener=_private) as file:
            file.write(digest_of(text).encode() + b"\n" + text)
        os.replace(draft, self.path)
        if earlier:
            earlier.remove_data()

    def note_use(self) -> None:
        with suppress(OSError):
            os.utime(self.path)

    def remove_data(self) -> None:
        _remove(self.data, self.data.with_suffix(".draft"))

    def remove(self) -> None:
        _remove(self.path, self.data)


def _remove(*paths: Path) -> None:
    for path in paths:
        with suppress(OSError):
            os.unlink(path)


class Store:
    def __init__(self) -> None:
        home = os.environ.get("XDG_CACHE_HOME", "")
        home = home if os.path.isabs(home) else os.path.expanduser("~/.cache")
        self.root = Path(home, "nbwarden", "results")
        self.folder = self.root / FORMAT
        self.most_bytes = _most_bytes()

    def open(self) -> None:
        """Loading an entry runs its code, so nobody else may be able to write one."""
        home = Path.home()
        for folder in self.root.parents:
            if not home.is_relative_to(folder) and (folder / ".git").exists():
                raise NotSaved("store", error=f"{self.root} lies in a repository")
        os.makedirs(self.root, 0o700, exist_ok=True)
        status = os.stat(self.root)
        if sys.platform != "win32":
            if status.st_uid != os.getuid() or status.st_mode & 0o002:
                raise NotSaved("store", error=f"{self.root} is not private to this user")
            # Kubernetes opens a volume to its group each time that it mounts it.
            if status.st_mode & 0o077:
                os.chmod(self.root, 0o700)

    def entries(self, source: str, key: str) -> Iterator[Entry | None]:
        """The last used comes first, and a damaged one is None."""
        found = []
        with suppress(OSError), os.scandir(self.folder / source) as files:
            for file in files:
                if file.name.startswith(key) and file.name.endswith(".entry"):
                    found.append((file.stat().st_mtime_ns, Path(file.path)))
        for _, path in sorted(found, reverse=True):
            yield Entry.read(path)

    def has_pace(self, source: str, pace: str) -> bool:
        return os.access(f"{self.folder}/{source}/{pace}", os.F_OK)

    def note_pace(self, source: str, pace: str) -> None:
        with suppress(OSError, NotSaved):
            self.open()
            open(self._folder_of(source) / pace, "wb", opener=_private).close()

    @contextmanager
    def lock(self, source: str, key: str, may_wait: Callable[[], bool]) -> Iterator[Json]:
        """Lets one kernel compute a result that several need. Set `is_futile` if it saved none."""
        outcome = {"has_waited": False, "is_futile": False}
        descriptor = _private(str(self._folder_of(source) / f"{key}.lock"), os.O_RDWR | os.O_CREAT)
        try:
            while not os.fstat(descriptor).st_size and may_wait():
                try:
                    _take_lock(descriptor)
                    break
                except (BlockingIOError, PermissionError):
                    outcome["has_waited"] = True
                    time.sleep(_POLL_SECONDS)
                except OSError:
                    break
            yield outcome
            with suppress(OSError):
                os.ftruncate(descriptor, int(outcome["is_futile"]))
        finally:
            os.close(descriptor)

    def write(self, source: str, name: str, buffers: Sequence[memoryview]) -> Entry:
        """The entry counts once it has its digests, and is published."""
        size = sum(len(buffer) + _ALIGNMENT for buffer in buffers)
        if size > self.most_bytes:
            raise NotSaved("too-large", bytes=size, most=self.most_bytes)
        self.shrink(self.most_bytes - size)
        path = self._folder_of(source) / f"{name}.entry"
        entry = Entry(path, {"data": f"{uuid.uuid4().hex}.data", "buffers": []})
        try:
            with open(entry.data, "xb", opener=_private) as file:
                for buffer in buffers:
                    file.write(bytes(-file.tell() % _ALIGNMENT))
                    entry.manifest["buffers"].append([file.tell(), len(buffer), None])
                    for start in range(0, len(buffer), _CHUNK):
                        file.write(buffer[start : start + _CHUNK])
            status = os.stat(entry.data)
        except BaseException:
            entry.remove_data()
            raise
        entry.manifest.update(stamp=_stamp(status), bytes=status.st_size)
        return entry

    def shrink(self, room: int) -> None:
        """Drops the results that were used longest ago, and what no result owns."""
        kept = self._all()
        owned = {path for entry, _ in kept for path in (entry.path, entry.data)}
        total = sum(entry.manifest["bytes"] + status.st_size for entry, status in kept)
        for path in set(self.folder.glob("*/*")) - owned:
            with suppress(OSError):
                status = path.stat()
                is_note = path.suffix in ("", ".lock")
                if time.time() - status.st_mtime > (
                    _NOTE_SECONDS if is_note else ABANDONED_SECONDS
                ):
                    _remove(path)
                    os.rmdir(path.parent)
                else:
                    total += status.st_size
        while kept and total > room:
            entry, status = kept.pop()
            entry.remove()
            total -= entry.manifest["bytes"] + status.st_size

    def listing(self, clear: Sequence[str] | str | None, source: str = "*") -> Json:
        results, cleared = [], {"count": 0, "bytes": 0}
        for entry, status in self._all(source):
            manifest = entry.manifest
            name = digest_of(f"{entry.path.parent.name}/{entry.path.name}".encode())[:12]
            if clear == "all" or name in (clear or ()):
                entry.remove()
                cleared["count"] += 1
                cleared["bytes"] += manifest["bytes"]
            else:
                fields = ("notebook", "title", "variables", "bytes", "seconds", "computedAt")
                shown = {field: manifest[field] for field in fields}
                results.append({"id": name, **shown, "usedAt": status.st_mtime})
        if clear == "all":
            _remove(*self.root.glob("*/*/*"))
            for folder in self.root.glob("*/*"):
                with suppress(OSError):
                    os.rmdir(folder)
        about = {"folder": str(self.root), "mostBytes": self.most_bytes}
        return {**about, "results": results, "cleared": cleared}

    def _all(self, source: str = "*") -> list[tuple[Entry, os.stat_result]]:
        found = []
        for path in self.folder.glob(f"{source}/*.entry"):
            with suppress(OSError):
                if entry := Entry.read(path):
                    found.append((entry, path.stat()))
        return sorted(found, key=lambda pair: -pair[1].st_mtime_ns)

    def _folder_of(self, source: str) -> Path:
        os.makedirs(self.folder / source, 0o700, exist_ok=True)
        return self.folder / source
