"""What Verify Notebooks needs to choose notebooks. The browser applies the patterns."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

IGNORE_FILE = ".nbignore"


def find_ignore_file(folder: Path, top: Path) -> Path | None:
    """The nearest one, from `folder` up to `top`."""
    candidates = (each / IGNORE_FILE for each in [folder, *folder.parents])
    return next((file for file in candidates if file.is_relative_to(top) and file.is_file()), None)


def find_notebooks(folder: Path, skips: Callable[[Path], bool]) -> list[str]:
    """Paths from `folder`. Links to folders are not followed, so none is listed twice."""

    def fail(error: OSError) -> None:
        # A folder that was passed over in silence could hide a failing notebook.
        raise error

    found = []
    for parent, folders, files in os.walk(folder, onerror=fail):
        here = Path(parent)
        folders[:] = [
            name for name in folders if not (skips(here / name) or _is_environment(here / name))
        ]
        found += [
            (here / name).relative_to(folder).as_posix()
            for name in files
            if name.lower().endswith(".ipynb") and not skips(here / name)
        ]
    return sorted(found)


def _is_environment(folder: Path) -> bool:
    return any(os.path.exists(folder / marker) for marker in ("pyvenv.cfg", "conda-meta"))
