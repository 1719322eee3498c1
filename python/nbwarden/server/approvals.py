"""A person's own approvals: one JSON file beside their settings. The browser knows its format."""

from __future__ import annotations

import asyncio
import json
from pathlib import Path

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from tornado.web import HTTPError, authenticated

from .project import LARGEST_FILE, ChangedError, UnreadableError, read_text, swap_file


class ApprovalsHandler(APIHandler):
    auth_resource = "jupyterlab:settings"

    @authenticated
    @authorized
    async def get(self) -> None:
        file = self._file()
        try:
            text = await asyncio.to_thread(_read_json, file)
        except (OSError, UnreadableError) as error:
            await self._refuse(f"Your approvals cannot be read: {error}. Correct or remove it.")
        else:
            await self.finish({"text": text})

    @authenticated
    @authorized
    async def put(self) -> None:
        file = self._file()
        match self.get_json_body():
            case {"expected": str() | None as expected, "text": str(text)}:
                if len(text) > LARGEST_FILE // 2:
                    return await self._refuse(f"{file} is full. Revoke old approvals in Settings.")
                try:
                    await asyncio.to_thread(_write, file, expected, text)
                except ChangedError:
                    raise HTTPError(409, "The approvals have changed") from None
                except (OSError, UnreadableError, UnicodeError) as error:
                    await self._refuse(f"Your approvals were not saved: {error}")
                else:
                    await self.finish({})
            case _:
                raise HTTPError(400, 'The body needs "expected" and "text"')

    def _file(self) -> Path:
        lab = self.settings.get("lab")
        if lab is None:
            raise HTTPError(404, "This server has no JupyterLab settings")
        return Path(lab.user_settings_dir, "nbwarden", "approvals.json")

    async def _refuse(self, message: str) -> None:
        self.set_status(422)
        await self.finish({"message": message})


def _read_json(file: Path) -> str | None:
    text = read_text(file)
    try:
        json.loads((text if text is not None else "{}").encode())
    except ValueError:
        raise UnreadableError(f"{file} is not valid JSON") from None
    return text


def _write(file: Path, expected: str | None, text: str) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    swap_file(file, expected, text)
