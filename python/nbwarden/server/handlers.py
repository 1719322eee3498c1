"""The HTTP handlers. Whoever may read or write contents may use them."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from tornado.web import HTTPError, authenticated

from ..root import PROJECT_FILE, find_root
from .project import LARGEST_FILE, ChangedError, UnreadableError, read_text, swap_text

IGNORE_FILE = ".nbignore"

Reply = dict[str, Any]


class ConfinedHandler(APIHandler):
    """Works on the `path` argument, and only inside the server's root."""

    auth_resource = "contents"

    def initialize(self, root: Path) -> None:
        self.root = root

    def reaches(self, path: Path) -> bool:
        return Path(os.path.realpath(path)).is_relative_to(self.root)

    def hides(self, path: Path) -> bool:
        return not self.contents_manager.allow_hidden and any(
            part.startswith(".") for part in path.parts
        )

    def requested_path(self) -> Path:
        name = self.get_query_argument("path", strip=False)
        path = Path(os.path.normpath(self.root / name))
        inside = path.is_relative_to(self.root) and self.reaches(path)
        if not inside or self.hides(path.relative_to(self.root)):
            raise HTTPError(404, "%s lies outside the server's reach", name)
        return path

    def existing_folder(self, folder: Path) -> Path:
        if not (self.reaches(folder) and folder.is_dir()):
            raise HTTPError(404, "There is no such folder")
        return folder.resolve()

    async def answer(self, work: Callable[[], Reply]) -> None:
        """Disks can be slow and the lock can be taken, so the work leaves the event loop."""
        try:
            reply = await asyncio.to_thread(work)
        except ChangedError:
            raise HTTPError(409, "The project file has changed") from None
        except (OSError, UnreadableError, UnicodeError) as error:
            raise HTTPError(422, "%s", error) from None
        await self.finish(reply)

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        error = kwargs.get("exc_info", (None, None))[1]
        if isinstance(error, HTTPError) and error.log_message and error.args:
            # The stock handler would send the format without its arguments.
            self.finish({"message": error.log_message % error.args})
        else:
            super().write_error(status_code, **kwargs)


class ProjectHandler(ConfinedHandler):
    """The project of the notebook at `path`."""

    @authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(self._describe)

    @authenticated
    @authorized
    async def put(self) -> None:
        await self.answer(self._swap)

    def _locate(self) -> tuple[Path, Path]:
        path = self.requested_path()
        folder = self.existing_folder(path.parent)
        return find_root(folder), folder / path.name

    def _reaches_project(self, root: Path) -> bool:
        return self.reaches(root) and self.reaches(root / PROJECT_FILE)

    def _describe(self) -> Reply:
        root, notebook = self._locate()
        reachable = self._reaches_project(root)
        places = {"root": root.as_posix(), "folder": notebook.parent.as_posix()}
        if self.serverapp and self.serverapp.gateway_config.gateway_enabled:
            # The kernel is on another machine, where only relative paths can hold.
            places = {
                "root": Path(os.path.relpath(root, notebook.parent)).as_posix(),
                "folder": ".",
            }
        text = problem = None
        try:
            text = read_text(root / PROJECT_FILE) if reachable else None
        except (OSError, UnreadableError) as error:
            # With safe mode off, a run needs only the places.
            problem = str(error)
        return {
            "root": root.as_posix(),
            "notebook": notebook.relative_to(root).as_posix(),
            "places": places,
            "reachable": reachable,
            "text": text,
            "problem": problem,
        }

    def _swap(self) -> Reply:
        root, _ = self._locate()
        if not self._reaches_project(root):
            raise HTTPError(404, "The project file lies outside the server's reach")
        match self.get_json_body():
            case {"expected": str() | None as expected, "text": str(text)}:
                if len(text.encode()) > LARGEST_FILE:
                    raise HTTPError(413, "The project file would be too large")
                swap_text(root, expected, text)
                return {}
            case _:
                raise HTTPError(400, 'The body needs "expected" and "text"')


class FolderHandler(ConfinedHandler):
    """The entries of the folder at `path`. The Contents API cannot tell a link from a folder."""

    @authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(self._list)

    def _list(self) -> Reply:
        with os.scandir(self.existing_folder(self.requested_path())) as entries:
            return {
                "entries": [
                    {"name": entry.name, "isFolder": entry.is_dir(follow_symlinks=False)}
                    for entry in entries
                    if not self.hides(Path(entry.name))
                ]
            }


class IgnoreHandler(ConfinedHandler):
    """The nearest ignore file, from the folder at `path` up to the server's root."""

    @authenticated
    @authorized
    async def get(self) -> None:
        await self.answer(self._read)

    def _read(self) -> Reply:
        folder = self.existing_folder(self.requested_path())
        for file in (each / IGNORE_FILE for each in [folder, *folder.parents]):
            if file.is_relative_to(self.root) and file.exists():
                if not self.reaches(file):
                    raise HTTPError(404, "%s leads outside the server's reach", file)
                return {"path": file.relative_to(self.root).as_posix(), "text": read_text(file)}
        return {"path": None, "text": ""}
