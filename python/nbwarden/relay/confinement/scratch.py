"""The files that libraries keep for themselves, which need no grant."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping

# Each variable names a folder that takes the place of, or comes on top of, the usual ones.
_CACHE_VARIABLES = """
    CUDA_CACHE_PATH HF_HOME IPYTHONDIR JOBLIB_TEMP_FOLDER KERAS_HOME MPLCONFIGDIR NUMBA_CACHE_DIR
    POLARS_TEMP_DIR PYTHONPYCACHEPREFIX SCIKIT_LEARN_DATA SEABORN_DATA TORCH_HOME
    TORCHINDUCTOR_CACHE_DIR TRITON_CACHE_DIR XDG_CACHE_HOME
"""
_CACHES = """
    ~/.cache ~/.config/matplotlib ~/.cupy ~/.duckdb/extensions ~/.fontconfig ~/.ipython ~/.keras
    ~/.matplotlib ~/.nv ~/.triton ~/scikit_learn_data ~/seaborn-data /dev/shm /var/cache/fontconfig
"""
# What stays in the temporary folder from one run to the next.
_LASTING_TEMPORARY = re.compile(r"(torchinductor_|hsperfdata_|polars|__KMP_|tfhub_modules)")
# `tempfile.mktemp`, and where DuckDB puts what does not fit in memory.
_TEMPORARY_NAME = re.compile(r"^tmp[a-z0-9_]{8}(\.|$)|\.tmp$")
_SIDECARS = [
    (re.compile(r"(-journal|-wal|-shm|\.wal|\.aux\.xml|\.ovr|\.msk|\.lock)$"), ""),
    (re.compile(r"\.(shx|dbf|prj|cpg|qix|sbn|sbx)$"), ".shp"),
    (re.compile(r"_temp\.fgb$"), ".fgb"),
    (re.compile(r"\.(xsd|gfs)$"), ".gml"),
    (re.compile(r"\.csvt$"), ".csv"),
]


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def is_private(action: str, flags: int, mode: int) -> bool:
    """As `mkstemp` and `mkdtemp` make them, in any language."""
    return mode == 0o700 if action == "mkdir" else mode == 0o600 and bool(flags & os.O_EXCL)


def _real(*paths: str | None) -> list[str]:
    return [os.path.realpath(os.path.expanduser(path)) for path in paths if path]


def temporary_folders(environment: Mapping[str, str]) -> list[str]:
    return _real(*map(environment.get, ("TMPDIR", "TEMP", "TMP")), "/tmp", "/var/tmp")


def is_optional(path: str) -> bool:
    """GDAL notes what it learned of a file that it read, and does without if it cannot."""
    return path.endswith((".aux.xml", ".gfs", ".gz.properties"))


def main_files(path: str) -> Iterator[str]:
    """The files that this one may be a part of, as a journal is of its database."""
    for sidecar, replacement in _SIDECARS:
        if sidecar.search(path):
            yield sidecar.sub(replacement, path)


class Scratch:
    def __init__(self, environment: Mapping[str, str], project: str, own_folder: str) -> None:
        configuration = environment.get("XDG_CONFIG_HOME")
        self._caches = _real(
            own_folder,
            configuration and os.path.join(configuration, "matplotlib"),
            *map(environment.get, _CACHE_VARIABLES.split()),
            *_CACHES.split(),
        )
        self._temporary = temporary_folders(environment)
        self._project = project

    def holds(self, path: str) -> bool:
        return (
            "/__pycache__/" in f"{path}/"
            or any(self._is_in(path, cache) for cache in self._caches)
            or any(
                self._is_in(path, folder) and _LASTING_TEMPORARY.match(path, len(folder) + 1)
                for folder in self._temporary
            )
        )

    def lies_below(self, folder: str) -> bool:
        return any(is_within(cache, folder) for cache in self._caches)

    def is_temporary(self, new_path: str) -> bool:
        folder, name = os.path.split(new_path)
        return bool(_TEMPORARY_NAME.search(name)) or (
            folder in self._temporary and folder != self._project
        )

    def _is_in(self, path: str, folder: str) -> bool:
        """A project that lies in a cache or the temporary folder is no scratch space."""
        return is_within(path, folder) and not (
            is_within(self._project, folder) and is_within(path, self._project)
        )
