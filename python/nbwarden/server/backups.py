"""Dated copies of a notebook in `.ipynb_checkpoints`, named and kept as `nbwarden exec` does."""

from __future__ import annotations

import os
import re
import stat
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from itertools import islice
from pathlib import Path

from jupyter_server.auth.decorator import authorized
from tornado.web import HTTPError, authenticated

from ..shared_rules import BACKUPS
from .handlers import ConfinedHandler, Reply

FOLDER: str = BACKUPS["folder"]
#: A server's root may be a whole home folder.
MOST_FOLDERS_SEARCHED = 5000
BACKUP_NAME = re.compile(rf"(.*)\.{BACKUPS['datePattern']}\.ipynb", re.DOTALL)


def _stem_of_backup(name: str) -> str | None:
    match = BACKUP_NAME.fullmatch(name)
    return match[1] if match else None


def _folders_around(start: Path, root: Path) -> Iterator[Path]:
    """The visible folders under the root, nearest first. It follows no links."""
    waiting, seen = deque([start]), {start}
    while waiting:
        yield (folder := waiting.popleft())
        near = [folder.parent] if folder != root else []
        with suppress(OSError), os.scandir(folder) as entries:
            near += [
                Path(entry)
                for entry in entries
                if entry.is_dir(follow_symlinks=False) and not entry.name.startswith(".")
            ]
        waiting += [each for each in near if each not in seen]
        seen.update(near)


def write_backup(folder: Path, notebook: Path, data: bytes) -> str:
    """Returns the name of the new file, which is as private as the notebook."""
    # A file name has at most 255 bytes.
    stem = notebook.stem[:55] if len(notebook.stem.encode()) > 220 else notebook.stem
    mode = stat.S_IMODE(notebook.stat().st_mode)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0)
    folder.mkdir(exist_ok=True)
    now = datetime.now(timezone.utc)
    while True:
        file = folder / f"{stem}.{now:%Y-%m-%dT%H-%M-%S}.{now.microsecond // 1000:03}Z.ipynb"
        try:
            descriptor = os.open(file, flags, mode)
            break
        except FileExistsError:
            now += timedelta(milliseconds=1)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)
    except OSError:
        file.unlink()
        raise
    return file.name


def make_room_for(kept: Path) -> None:
    """The latest with the fewest errors stays, or a row of failures would push it out."""
    stem = _stem_of_backup(kept.name)
    others = (file for file in kept.parent.iterdir() if file != kept and file.is_file())
    backups = [*sorted(file for file in others if _stem_of_backup(file.name) == stem), kept]
    if len(backups) > BACKUPS["kept"]:
        backups.remove(min(reversed(backups), key=_count_errors))
        for file in backups[: 1 - BACKUPS["kept"]]:
            file.unlink(missing_ok=True)


def _count_errors(file: Path) -> int:
    return len(re.findall(BACKUPS["errorPattern"].encode(), file.read_bytes()))


class BackupHandler(ConfinedHandler):
    """POST copies the notebook at `path`. The others name a copy as if it lay beside it."""

    @authenticated
    @authorized
    async def post(self) -> None:
        await self.answer(self._write)

    @authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(lambda: {"text": self._find().read_text(encoding="utf-8")})

    @authenticated
    @authorized
    async def put(self) -> None:
        """Keeps the copy. Only then do older ones make room, since most copies are not kept."""
        await self.answer(self._keep)

    @authenticated
    @authorized
    async def delete(self) -> None:
        await self.answer(self._remove)

    def _folder(self) -> Path:
        folder = self.existing_folder(self.requested_path().parent) / FOLDER
        if not self.reaches(folder):
            raise HTTPError(404, "%s leads outside the server's reach", FOLDER)
        return folder

    def _backup_in(self, folders: Iterable[Path]) -> Path:
        name = self.requested_path().name
        for folder in folders if _stem_of_backup(name) is not None else ():
            file = folder / name
            if os.path.isfile(file) and not file.is_symlink() and self.reaches(file):
                return file
        raise HTTPError(404, "There is no such backup")

    def _backup(self) -> Path:
        return self._backup_in([self._folder()])

    def _find(self) -> Path:
        """A notebook that was moved has left its copies behind. Their dates tell them apart."""
        around = _folders_around(self.existing_folder(self.requested_path().parent), self.root)
        return self._backup_in(folder / FOLDER for folder in islice(around, MOST_FOLDERS_SEARCHED))

    def _write(self) -> Reply:
        return {"name": write_backup(self._folder(), self.requested_path(), self.request.body)}

    def _keep(self) -> Reply:
        make_room_for(self._backup())
        return {}

    def _remove(self) -> Reply:
        self._backup().unlink()
        return {}
