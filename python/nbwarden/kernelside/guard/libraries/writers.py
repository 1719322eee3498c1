"""Compiled writers that take one path, as a table."""

from __future__ import annotations

from types import ModuleType

from ...runtime.wrapping import Function, argument
from ..hooks.wrap import before
from ..rules.judge import Judge
from .checks import Args, Kwargs, is_writing_mode, opens, writes
from .extension_types import before_creation, before_methods

# OpenCV's FILE_STORAGE_WRITE and _APPEND, and _MEMORY.
_STORAGE = opens(1, "filename", "flags", lambda flags: flags & 3 and not flags & 4)
_OPENS_FILENAME = opens(1, "filename", "mode", is_writing_mode)


def _netcdf(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    in_memory = kwargs.get("diskless") and not kwargs.get("persist")
    if not in_memory and kwargs.get("memory") is None:
        _OPENS_FILENAME(judge, args, kwargs)
        judge.read_from(argument(args, kwargs, 1, "filename"))


def _pytables(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    options = {name.lower(): value for name, value in kwargs.items()}
    if options.get("driver") != "H5FD_CORE" or options.get("driver_core_backing_store", True):
        _OPENS_FILENAME(judge, args, kwargs)


def _dbm(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    if not (argument(args, kwargs, 1, "flags") or "r").startswith("r"):
        judge.write(args[0])


# For each module, its functions and `Class.methods`. A method's first argument is `self`.
_WRITERS: dict[str, dict[str, Function]] = {
    "cv2": {
        "imwrite imwritemulti imwriteanimation imwriteWithMetadata": writes(0, "filename"),
        "writeOpticalFlow": writes(0, "path"),
        "FileStorage.__init__ open": _STORAGE,
        "VideoWriter.__init__ open": writes(1, "filename"),
    },
    "dbm.gnu": {"open": _dbm},
    "dbm.ndbm": {"open": _dbm},
    "lightgbm.basic": {
        "Booster.save_model": writes(1, "filename"),
        "Dataset.save_binary": writes(1, "filename"),
    },
    "lxml.etree": {
        "_ElementTree.write write_c14n": writes(1, "file"),
        "_XSLTResultTree.write_output": writes(1, "file"),
        "xmlfile.__new__": writes(1, "output_file"),
        "htmlfile.__new__": writes(1, "output_file"),
    },
    "netCDF4": {"Dataset.__init__": _netcdf},
    "safetensors": {"serialize_file": writes(1, "filename")},
    "scipy.io": {"mmwrite": writes(0, "target")},
    "soundfile": {"SoundFile.__init__": opens(1, "file", "mode", is_writing_mode)},
    "tables.file": {"File.__init__": _pytables},
    "xgboost.core": {
        "Booster.save_model": writes(1, "fname"),
        "DMatrix.save_binary": writes(1, "fname"),
    },
}
_IMMUTABLE_TYPE = 1 << 8


def patch(module: ModuleType) -> None:
    for entry, check in _WRITERS[module.__name__].items():
        class_name, _, names = entry.rpartition(".")
        owner = getattr(module, class_name, None) if class_name else module
        if not (isinstance(owner, type) and owner.__flags__ & _IMMUTABLE_TYPE):
            before(owner, names, check)
            continue
        before_methods(owner, {name: check for name in names.split() if name[0] != "_"})
        for name in {"__init__", "__new__"}.intersection(names.split()):
            before_creation(module, class_name, name, check)
