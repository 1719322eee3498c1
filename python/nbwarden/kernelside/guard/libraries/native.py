"""Wrappers for libraries that write where no audit event shows it."""

from __future__ import annotations

import os
import sys
from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function, argument
from ..hooks.wrap import around, before
from ..rules.judge import Judge
from .checks import Args, Kwargs, write_folder, writes

_POLARS_FORMATS = ("avro", "csv", "delta", "ipc", "ipc_stream", "json", "ndjson", "parquet")


def patch(module: ModuleType) -> None:
    _PATCHES[module.__name__](module)


def _polars(polars: ModuleType) -> None:
    def write(judge: Judge, args: Args, kwargs: Kwargs) -> None:
        sink = argument(args, kwargs, 1, "file", "path", "target")
        if hasattr(sink, "_nbwarden_folder") or kwargs.get("partition_by"):
            write_folder(judge, getattr(sink, "_nbwarden_folder", sink))
        else:
            judge.write_to(sink)

    def write_delta(judge: Judge, args: Args, kwargs: Kwargs) -> None:
        write_folder(judge, argument(args, kwargs, 1, "target"))

    def read(judge: Judge, args: Args, kwargs: Kwargs) -> None:
        source = argument(args, kwargs, 0, "source")
        for each in source if isinstance(source, list) else [source]:
            judge.read_from(each)

    def partition(initialise: Function, scheme: Any, /, *args: Any, **kwargs: Any) -> None:
        initialise(scheme, *args, **kwargs)
        scheme._nbwarden_folder = argument(args, kwargs, 0, "base_path")

    for kind in _POLARS_FORMATS:
        check = write_delta if kind == "delta" else write
        before(polars.DataFrame, f"write_{kind}", check)
        before(polars.LazyFrame, f"sink_{kind}", check)
        before(polars, f"read_{kind} scan_{kind}", read)
    before(polars.DataFrame, "serialize", write)
    before(polars.LazyFrame, "serialize", write)
    before(polars, "read_database_uri", lambda j, a, k: j.read_from(argument(a, k, 1, "uri")))
    if hasattr(polars, "PartitionBy"):
        around(polars.PartitionBy, "__init__", partition)


def _h5py(h5py: ModuleType) -> None:
    def open_file(judge: Judge, args: Args, kwargs: Kwargs) -> None:
        in_memory = kwargs.get("driver") == "core" and not kwargs.get("backing_store", True)
        if argument(args, kwargs, 2, "mode") not in (None, "r") and not in_memory:
            judge.write_to(argument(args, kwargs, 1, "name"))

    def change(judge: Judge, args: Args, _: Kwargs) -> None:
        name = h5py.h5f.get_name(args[0]._id) if args[0]._id else b""
        if os.path.isfile(name):
            judge.write(name)

    before(h5py.File, "__init__", open_file)
    before(h5py.Group, "create_dataset create_group copy move __setitem__ __delitem__", change)
    before(h5py.Dataset, "resize write_direct __setitem__", change)
    before(h5py.AttributeManager, "create modify __delitem__", change)


def _torch(serialization: ModuleType) -> None:
    before(serialization, "save", writes(1, "f"))
    native = sys.modules.get("torch._C")
    for kind in ("ScriptModule", "ScriptFunction"):
        before(getattr(native, kind, None), "save", writes(1, "filename"))
    before(getattr(native, "PyTorchFileWriter", None), "__init__", writes(1))


def _xarray(file_manager: ModuleType) -> None:
    """Each backend opens its files through this class."""

    def open_file(judge: Judge, args: Args, kwargs: Kwargs) -> None:
        check = judge.read_from if kwargs.get("mode", "r") == "r" else judge.write_to
        check(argument(args, kwargs, 2))

    before(file_manager.CachingFileManager, "__init__", open_file)


_PATCHES: dict[str, Function] = {
    "h5py": _h5py,
    "polars": _polars,
    "torch.serialization": _torch,
    "xarray.backends.file_manager": _xarray,
}
