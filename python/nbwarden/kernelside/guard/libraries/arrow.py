"""Wrappers for pyarrow, which opens its files in C++."""

from __future__ import annotations

from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..hooks.wrap import Function, argument, before, checked, replace
from .native import Args, Kwargs, writes

if TYPE_CHECKING:
    from ..rules.judge import Judge


def patch(module: ModuleType) -> None:
    name = module.__name__
    if name == "pyarrow":
        before(module, "output_stream", writes(0, "source"))
        before(module, "create_memory_map", writes(0, "path"))
        before(module, "memory_map", _opens(0))
        _subclass(module, "OSFile", {"__new__": _opens(1)})
        before(module.RecordBatchFileWriter, "__init__", writes(1, "sink"))
        before(module.RecordBatchStreamWriter, "__init__", writes(1, "sink"))
    elif name == "pyarrow.csv":
        before(module, "write_csv", writes(1, "output_file"))
        _subclass(module, "CSVWriter", {"__init__": writes(1, "sink")})
    elif name == "pyarrow.dataset":
        before(module, "write_dataset", _writes_on_filesystem("base_dir"))
    elif name == "pyarrow.feather":
        before(module, "write_feather", writes(1, "dest"))
    elif name == "pyarrow.fs":
        _subclass(module, "LocalFileSystem", _FILESYSTEM)
    elif name == "pyarrow.orc":
        before(module.ORCWriter, "__init__", writes(1, "where"))
    elif name == "pyarrow.parquet":
        # `write_table` removes its destination if the writer fails, so it is stopped before that.
        before(module, "write_table", _writes_on_filesystem("where"))
        before(module.ParquetWriter, "__init__", _writes_on_filesystem("where"))


def _opens(position: int) -> Function:
    def check(judge: Judge, args: Args, kwargs: Kwargs) -> None:
        if argument(args, kwargs, position + 1, "mode") not in (None, "r", "rb"):
            judge.write_to(argument(args, kwargs, position, "path"))

    return check


def _writes_on_filesystem(name: str) -> Function:
    def check(judge: Judge, args: Args, kwargs: Kwargs) -> None:
        sink, filesystem = argument(args, kwargs, 1, name), kwargs.get("filesystem")
        while getattr(filesystem, "type_name", None) == "subtree":
            sink, filesystem = f"{filesystem.base_path}{sink}", filesystem.base_fs  # type: ignore[union-attr]
        kind = getattr(filesystem, "type_name", "local" if filesystem is None else "py::")
        if kind == "local":
            judge.write_to(sink)
        elif not kind.startswith(("py::", "mock")):
            # One that is written in Python raises audit events of its own.
            judge.read_from(f"{kind}://{sink}")

    return check


def _deletes(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    judge.delete(argument(args, kwargs, 1, "path"))


_FILESYSTEM: dict[str, Function] = {
    "open_output_stream": writes(1, "path"),
    "open_append_stream": writes(1, "path"),
    "create_dir": lambda j, a, k: j.make_folders(argument(a, k, 1, "path")),
    "copy_file": writes(2, "dest"),
    "move": lambda j, a, k: j.move(argument(a, k, 1, "src"), argument(a, k, 2, "dest"), -1, -1),
    "delete_file": _deletes,
    "delete_dir": _deletes,
    "delete_dir_contents": _deletes,
}


def _subclass(module: ModuleType, name: str, checks: dict[str, Function]) -> None:
    """An extension type cannot be changed. Its stand-in accepts the original's instances."""

    def make(original: type) -> type:
        class StandIn(type):
            def __instancecheck__(cls, instance: Any) -> bool:
                return type.__instancecheck__(original if cls is stand_in else cls, instance)

        members = {key: checked(getattr(original, key), check) for key, check in checks.items()}
        about = {"__module__": module.__name__, "__doc__": original.__doc__}
        stand_in = StandIn(name, (original,), {**members, **about})
        return stand_in

    replace(module, name, make, package_too=False)
