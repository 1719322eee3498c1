"""Where a confined kernel needs no grant: temporary files, bytecode and libraries' caches."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping

from ...kernelside.guard.rules.library_files import (
    CACHE_HOMES,
    CACHES,
    LASTING_TEMPORARY,
    OTHER_CACHES,
    folders,
)
from ...kernelside.guard.rules.paths import is_within

# `tempfile.mktemp`, and where DuckDB puts what does not fit in memory.
_TEMPORARY_NAME = re.compile(r"^tmp[a-z0-9_]{8}(\.|$)|\.tmp$")


def is_private(action: str, flags: int, mode: int) -> bool:
    """As `mkstemp` and `mkdtemp` make them, in any language."""
    return mode == 0o700 if action == "mkdir" else mode == 0o600 and bool(flags & os.O_EXCL)


def temporary_folders(environment: Mapping[str, str]) -> list[str]:
    """The one that programs use comes first."""
    return list(folders(["$TMPDIR $TEMP $TMP /tmp /var/tmp"], environment))


def is_optional(path: str) -> bool:
    """GDAL notes what it learned of a file that it read, and does without if it cannot."""
    return path.endswith((".aux.xml", ".gfs", ".gz.properties"))


class Scratch:
    def __init__(self, environment: Mapping[str, str], project: str, own_folder: str) -> None:
        lists = {CACHE_HOMES, OTHER_CACHES, *CACHES.values()}
        self._caches = [os.path.realpath(own_folder), *folders(lists, environment)]
        self._temporary = temporary_folders(environment)
        self._project = project

    def openable(self) -> list[str]:
        """The folders that Landlock leaves open."""
        caches = [cache for cache in self._caches if not is_within(self._project, cache)]
        return [self._temporary[0], *caches]

    def holds(self, path: str) -> bool:
        return (
            "/__pycache__/" in f"{path}/"
            or any(self._is_in(path, cache) for cache in self._caches)
            or any(
                self._is_in(path, folder) and LASTING_TEMPORARY.match(path, len(folder) + 1)
                for folder in self._temporary
            )
        )

    def lies_below(self, folder: str) -> bool:
        return any(is_within(cache, folder) for cache in self._caches)

    def is_temporary(self, new_path: str) -> bool:
        folder, name = os.path.split(new_path)
        return self.is_for_temporary_files(folder) or bool(_TEMPORARY_NAME.search(name))

    def is_for_temporary_files(self, folder: str) -> bool:
        return folder in self._temporary and folder != self._project

    def _is_in(self, path: str, folder: str) -> bool:
        """A project that lies in a cache or the temporary folder is no scratch space."""
        return is_within(path, folder) and not (
            is_within(self._project, folder) and is_within(path, self._project)
        )
