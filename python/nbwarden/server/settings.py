"""Whether the user's settings file fits the schema.

The stock API gives one that does not as `{}`, and a save would then replace it.
"""

from __future__ import annotations

from pathlib import Path

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from tornado.web import authenticated


class SettingsHandler(APIHandler):
    auth_resource = "jupyterlab:settings"

    @authenticated
    @authorized
    async def get(self) -> None:
        await self.finish({"problem": self._problem()})

    def _problem(self) -> str | None:
        lab = self.settings.get("lab")
        if lab is None:
            return None
        # A server without JupyterLab does not have this package.
        from jupyterlab_server.settings_utils import get_settings

        _, [warning] = get_settings(
            lab.app_settings_dir,
            lab.schemas_dir,
            lab.user_settings_dir,
            "nbwarden:plugin",
            labextensions_path=lab.extra_labextensions_path + lab.labextensions_path,
        )
        if not warning:
            return None
        file = Path(lab.user_settings_dir, "nbwarden", "plugin.jupyterlab-settings")
        return f"{warning.splitlines()[0]}. Nothing was saved. Correct {file} first."
