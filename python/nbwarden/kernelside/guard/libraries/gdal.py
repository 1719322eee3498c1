"""Wrappers for the libraries that write through GDAL, which geopandas does too."""

from __future__ import annotations

import os
from types import ModuleType
from typing import Any

from ...runtime.confinement import announce_replacement
from ...runtime.wrapping import Function, argument
from ..hooks.wrap import before
from ..rules.judge import Judge
from ..rules.paths import resolve
from .checks import Args, Kwargs, is_writing_mode, local_path, write_folder


def patch(module: ModuleType) -> None:
    name = module.__name__
    if name == "pyogrio.raw":
        before(module, "write", _writes(0, "path"))
        before(module, "write_arrow", _writes(1, "path"))
    elif name == "rasterio.shutil":
        before(module, "copy copyfiles", _writes(1, "dst"))
        before(module, "delete", _delete)
    else:
        before(module, "open", _open)
        before(module, "remove", _delete)


def _path(dataset: Any) -> Any:
    """None for one of GDAL's files in memory."""
    return None if (local_path(dataset) or "").startswith("/vsimem/") else dataset


def _writes(position: int, name: str) -> Function:
    def check(judge: Judge, args: Args, kwargs: Kwargs) -> None:
        sink = _path(argument(args, kwargs, position, name))
        path = local_path(sink)
        if path is None:
            judge.write_to(sink)
        elif os.path.isdir(path) or path.endswith(".gdb") or _is_shapefiles(path, kwargs):
            write_folder(judge, path)
        else:
            # GDAL removes the old file first.
            judge.replace(path)
            announce_replacement(resolve(path, follow=False))

    return check


def _is_shapefiles(path: str, kwargs: Kwargs) -> bool:
    return kwargs.get("driver") == "ESRI Shapefile" and not os.path.splitext(path)[1]


def _open(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    if is_writing_mode(argument(args, kwargs, 1, "mode") or "r") and kwargs.get("driver") != "MEM":
        _writes(0, "fp")(judge, args, kwargs)


def _delete(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    if path := local_path(_path(argument(args, kwargs, 0, "path", "path_or_collection"))):
        judge.delete(path)
