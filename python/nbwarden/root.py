"""Where a project begins."""

import os
from pathlib import Path

from .shared_rules import PROJECT

PROJECT_FILE: str = PROJECT["file"]


def find_root(folder: Path) -> Path:
    lineage = [folder, *folder.parents]
    for candidate in lineage:
        if any(os.path.exists(candidate / marker) for marker in PROJECT["rootMarkers"]):
            return candidate
    named = (each for each in lineage if each.name in PROJECT["notebookFolders"])
    return next((each.parent for each in named), folder)
