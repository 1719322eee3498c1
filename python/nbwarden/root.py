"""Where a project begins."""

import os
from pathlib import Path

PROJECT_FILE = ".nbskill-exec-approval.json"
ROOT_MARKERS = ("pyproject.toml", "settings.ini", "nbdev.yml", ".git")
NOTEBOOK_FOLDERS = ("nbs", "notebooks")


def find_root(folder: Path) -> Path:
    lineage = [folder, *folder.parents]
    for candidate in lineage:
        if any(os.path.exists(candidate / marker) for marker in ROOT_MARKERS):
            return candidate
    return next((each.parent for each in lineage if each.name in NOTEBOOK_FOLDERS), folder)
