"""Wrappers for pyarrow, which opens its files in C++."""

from __future__ import annotations

import os
from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function, argument
from ..hooks.wrap import before
from ..rules.judge import Judge
from .checks import Args, Kwargs, is_writing_mode, local_path, opens, write_folder, writes
from .extension_types import before_creation, before_methods


def patch(module: ModuleType) -> None:
    name = module.__name__
    if name == "pyarrow":
        before(module, "output_stream", writes(0, "source"))
        before(module, "create_memory_map", writes(0, "path"))
        before(module, "memory_map", opens(0, "path", "mode", is_writing_mode))
        before_creation(module, "OSFile", "__new__", opens(1, "path", "mode", is_writing_mode))
        before(module.RecordBatchFileWriter, "__init__", writes(1, "sink"))
        before(module.RecordBatchStreamWriter, "__init__", writes(1, "sink"))
    elif name == "pyarrow.csv":
        before(module, "write_csv", writes(1, "output_file"))
        before_creation(module, "CSVWriter", "__init__", writes(1, "sink"))
    elif name == "pyarrow.dataset":
        before(module, "write_dataset", _write_dataset)
    elif name == "pyarrow.feather":
        before(module, "write_feather", writes(1, "dest"))
    elif name == "pyarrow.fs":
        before_methods(module.FileSystem, _FILESYSTEM)
        before(module, "copy_files", _copy_files)
    elif name == "pyarrow.orc":
        before(module.ORCWriter, "__init__", writes(1, "where"))
    elif name == "pyarrow.parquet":
        # `write_table` removes its destination if the writer fails, so it is stopped before that.
        before(module, "write_table", _write_parquet)
        before(module.ParquetWriter, "__init__", _write_parquet)


def _locate(judge: Judge, filesystem: Any, path: Any) -> Any:
    """The path on this machine, or None. A remote file system is judged as network access."""
    while getattr(filesystem, "type_name", None) == "subtree":
        path, filesystem = f"{filesystem.base_path}{path}", filesystem.base_fs
    kind = getattr(filesystem, "type_name", "local" if filesystem is None else "py::")
    # One that is written in Python raises audit events of its own.
    if not kind.startswith(("local", "py::", "mock")):
        judge.read_from(f"{kind}://{path}")
    return path if kind == "local" else None


def _write_parquet(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    judge.write_to(_locate(judge, kwargs.get("filesystem"), argument(args, kwargs, 1, "where")))


def _write_dataset(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    folder = _locate(judge, kwargs.get("filesystem"), argument(args, kwargs, 1, "base_dir"))
    write_folder(judge, folder)
    if kwargs.get("existing_data_behavior") == "delete_matching" and (path := local_path(folder)):
        _delete_contents(judge, path)


def _copy_files(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    source, destination = (
        _locate(judge, argument(args, kwargs, at + 2, f"{name}_filesystem"), given)
        for at, name in enumerate(("source", "destination"))
        for given in [argument(args, kwargs, at, name)]
    )
    judge.read_from(source)
    if os.path.isfile(local_path(source) or ""):
        judge.write_to(destination)
    else:
        write_folder(judge, destination)


def _delete_contents(judge: Judge, folder: Any) -> None:
    for name in os.listdir(folder) if os.path.isdir(folder) else ():
        judge.delete(os.path.join(folder, name))


def _method(effect: Function, **positions: int) -> Function:
    def check(judge: Judge, args: Args, kwargs: Kwargs) -> None:
        given = (argument(args, kwargs, at, name) for name, at in positions.items())
        paths = [_locate(judge, args[0], path) for path in given]
        if None not in paths:
            effect(judge, *paths)

    return check


_WRITES = _method(lambda judge, path: judge.write(path), path=1)
_DELETES = _method(lambda judge, path: judge.delete(path), path=1)
_FILESYSTEM: dict[str, Function] = {
    "open_output_stream": _WRITES,
    "open_append_stream": _WRITES,
    "create_dir": _method(lambda judge, path: judge.make_folders(path), path=1),
    "copy_file": _method(lambda judge, path: judge.write(path), dest=2),
    "move": _method(lambda judge, *paths: judge.move(*paths, -1, -1), src=1, dest=2),
    "delete_file": _DELETES,
    "delete_dir": _DELETES,
    "delete_dir_contents": _method(_delete_contents, path=1),
}
