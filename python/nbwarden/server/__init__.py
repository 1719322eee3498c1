"""The Jupyter Server extension: what the browser cannot do through the stock APIs."""

from __future__ import annotations

from pathlib import Path

from jupyter_server.serverapp import ServerApp
from jupyter_server.services.contents.fileio import FileManagerMixin
from jupyter_server.utils import url_path_join

from .agent import agent_routes
from .approvals import ApprovalsHandler
from .backups import BackupHandler
from .handlers import FolderHandler, IgnoreHandler, ProjectHandler
from .kernels import KernelHandler, Reaper
from .nodelay import without_delay
from .output_log.setup import refuse_recording, start_recording
from .server_documents import dependable_connection
from .settings import SettingsHandler


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(app: ServerApp) -> None:
    settings = app.web_app.settings
    key = "kernel_websocket_connection_class"
    settings[key] = without_delay(dependable_connection(app, settings[key]))
    # A run learns of a dead kernel only from this poll, which by default comes every 3 s.
    app.kernel_manager.config.KernelRestarter.setdefault("time_to_dead", 0.5)

    # A contents manager that keeps notebooks elsewhere has no project folders.
    if not isinstance(app.contents_manager, FileManagerMixin):
        refuse_recording(app, "storage")
        return
    root = Path(app.contents_manager.root_dir).resolve()
    # This also tells the page that the handlers are there.
    settings.setdefault("page_config_data", {})["nbwardenRoot"] = root.as_posix()
    start_recording(app, root)
    base = url_path_join(app.base_url, "nbwarden")
    options = {"root": root}
    app.web_app.add_handlers(  # type: ignore[no-untyped-call]
        ".*$",
        [
            (f"{base}/project", ProjectHandler, options),
            (f"{base}/folder", FolderHandler, options),
            (f"{base}/ignore", IgnoreHandler, options),
            (f"{base}/backup", BackupHandler, options),
            (f"{base}/kernel", KernelHandler, {"reaper": Reaper(app.kernel_manager)}),
            (f"{base}/approvals", ApprovalsHandler),
            (f"{base}/settings", SettingsHandler),
            *agent_routes(app.base_url, root),
        ],
    )
