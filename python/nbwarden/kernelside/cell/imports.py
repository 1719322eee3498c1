"""Lets a cell import from its project."""

from __future__ import annotations

import functools
import os
import re
import sys
from contextlib import ExitStack


def add_project_paths(undo: ExitStack, folder: str, root: str) -> None:
    folders, venv = _candidates(folder, root)
    # The final separator keeps `if root not in sys.path: sys.path.append(root)` working.
    own = [path + os.sep for path in folders if os.path.isdir(path + os.sep)]
    packages = _site_packages(venv) if os.access(venv, os.F_OK) else None
    last = [os.path.join(packages, "")] if packages and packages not in sys.path else []
    place = _after_standard_library()
    sys.path[place:place] = own
    sys.path.extend(last)
    undo.callback(_remove, own + last)


@functools.lru_cache(maxsize=1)
def _candidates(folder: str, root: str) -> tuple[list[str], str]:
    paths = dict.fromkeys([folder, root, os.path.join(root, "src")])
    return [path.rstrip(os.sep) for path in paths], os.path.join(root, ".venv")


def _after_standard_library() -> int:
    """Where IPython puts the working directory: a project's `random.py` must not break Python."""
    for index, path in enumerate(sys.path):
        if os.path.basename(str(path)) in ("site-packages", "dist-packages"):
            return index - 1 if index and sys.path[index - 1] == "" else index
    return len(sys.path)


def _site_packages(venv: str) -> str | None:
    """None unless the environment was made for this version of Python."""
    version = "{}.{}".format(*sys.version_info)
    path = os.path.join(venv, "lib", f"python{version}", "site-packages")
    if os.path.isdir(path):
        return path
    path = os.path.join(venv, "Lib", "site-packages")
    try:
        with open(os.path.join(venv, "pyvenv.cfg"), encoding="utf-8", errors="replace") as config:
            matches = re.search(rf"^version\w* *= *{re.escape(version)}\b", config.read(), re.M)
    except OSError:
        return None
    return path if matches and os.path.isdir(path) else None


def _remove(added: list[str]) -> None:
    ours = set(map(id, added))
    sys.path[:] = [path for path in sys.path if id(path) not in ours]
