"""Saves the user's settings, if they are still what the page read.

The stock API saves over anything: over another browser's approval, and over a
file that fails the schema, which it gives as `{}`.
"""

from __future__ import annotations

from pathlib import Path
from typing import Any

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from tornado.web import HTTPError, authenticated

PLUGIN = "nbwarden:plugin"


class SettingsHandler(APIHandler):
    auth_resource = "jupyterlab:settings"

    @authenticated
    @authorized
    def put(self) -> None:
        """Never yields, like the stock handler, so that no save comes between read and write."""
        lab = self.settings.get("lab")
        if lab is None:
            raise HTTPError(404, "This server has no JupyterLab settings")
        match self.get_json_body():
            case {"expected": str(expected), "text": str(text)}:
                if problem := _swap(lab, expected, text):
                    self.set_status(422)
                self.finish({"message": problem})
            case _:
                raise HTTPError(400, 'The body needs "expected" and "text"')


def _swap(lab: Any, expected: str, text: str) -> str | None:
    """Gives the reason, if the settings cannot be saved."""
    # A server without JupyterLab does not have this package.
    from jupyterlab_server.settings_utils import get_settings, save_settings

    file = Path(lab.user_settings_dir, "nbwarden", "plugin.jupyterlab-settings")
    folders = (lab.schemas_dir, lab.user_settings_dir)
    extensions = lab.extra_labextensions_path + lab.labextensions_path
    try:
        if ((file.exists() and file.read_text("utf-8")) or "{}") == expected:
            save_settings(*folders, PLUGIN, text, {}, extensions)
            return None
    except OSError as error:
        return f"The settings were not saved: {error}"
    _, [warning] = get_settings(
        lab.app_settings_dir, *folders, PLUGIN, labextensions_path=extensions
    )
    if not warning:
        raise HTTPError(409, "The settings have changed")
    return f"{warning.splitlines()[0]}. Nothing was saved. Correct {file} first."
