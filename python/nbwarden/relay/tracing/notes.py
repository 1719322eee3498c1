"""Runs in a traced Python kernel, and tells the tracer what no system call shows.

A note is the path of an `access` call, so it arrives in order with its thread's other calls.
This file is loaded by its path or text, on a Python where nbwarden may not be installed.
"""

from __future__ import annotations

import functools
import glob
import json
import os
import site
import sys
import traceback
from collections.abc import Iterator
from importlib.machinery import FileFinder
from typing import Any

PREFIX = "\x01nbwarden"
#: These list a folder only to find modules and packages in it.
SEARCHERS = {"importlib._bootstrap_external", "importlib.metadata", "importlib_metadata"}
#: Modules that go through the names of all variables, for those that start with these.
LOOKS_ONLY_FOR = {"tqdm.autonotebook": ["QT_API", "SPYDER"]}


def note(kind: str, *names: str) -> None:
    os.access(PREFIX + json.dumps([kind, *names]), os.F_OK)


note_once = functools.cache(note)


def note_listing() -> None:
    caller = sys._getframe(2)
    while caller.f_back and caller.f_globals.get("__name__") == "os":
        caller = caller.f_back
    note_once("prefix", *LOOKS_ONLY_FOR.get(caller.f_globals.get("__name__", ""), [""]))


class NotedVariables(dict[bytes, bytes]):
    """Takes the place of the dictionary behind `os.environ`."""

    def __getitem__(self, name: bytes) -> bytes:
        note_once("variable", os.fsdecode(name))
        return super().__getitem__(name)

    def __delitem__(self, name: bytes) -> None:
        note_once("variable", os.fsdecode(name))
        super().__delitem__(name)

    def __iter__(self) -> Iterator[bytes]:
        note_listing()
        return super().__iter__()

    def __len__(self) -> int:
        note_listing()
        return super().__len__()

    def items(self) -> Any:
        note("variable", *map(os.fsdecode, self))
        return super().items()


def note_variables() -> None:
    views: list[Any] = [os.environ, os.environb]
    variables = NotedVariables(views[0]._data)
    for view in views:
        view._data = variables
    all_items = views[0].items

    def items() -> Any:
        """tqdm goes through all variables as it is imported, for those that start with its name."""
        caller = sys._getframe(1)
        if caller.f_globals.get("__name__") != "tqdm.utils" or "prefix" not in caller.f_locals:
            return all_items()
        prefix = caller.f_locals["prefix"]
        note("prefix", prefix)
        names = map(os.fsdecode, variables.keys())
        return {name: os.environ[name] for name in names if name.startswith(prefix)}.items()

    views[0].items = items


def absolute(path: str) -> str:
    """Unlike `abspath`, it leaves `..` alone."""
    return path if os.path.isabs(path) else os.path.join(os.getcwd(), path)


def is_trying_temporary_folder() -> bool:
    """`tempfile` makes a file under a random name to learn whether it can."""
    frames = traceback.walk_stack(sys._getframe())
    return any(frame.f_code.co_name == "_get_default_tempdir" for frame, _ in frames)


def note_imports() -> None:
    find_spec = FileFinder.find_spec

    def noted_find_spec(finder: FileFinder, name: str, target: Any = None) -> Any:
        # Among installed packages, any new module counts.
        if "/lib/python" not in finder.path:
            note_once("module", absolute(finder.path), name.rpartition(".")[2])
        return find_spec(finder, name, target)

    def on_event(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.listdir":
            caller = sys._getframe().f_back
            if caller and caller.f_globals.get("__name__") in SEARCHERS:
                note("searching")
        elif event in ("tempfile.mkstemp", "tempfile.mkdtemp") or (
            event == "open" and arguments[2] & os.O_EXCL and is_trying_temporary_folder()
        ):
            note("random", absolute(os.fsdecode(arguments[0])))

    FileFinder.find_spec = noted_find_spec  # type: ignore[method-assign, assignment]
    sys.addaudithook(on_event)


def loaded_files() -> Iterator[str]:
    """What went into this process before it was traced."""
    for module in list(sys.modules.values()):
        # An attribute of a lazy module would load it.
        if isinstance(module, type(sys)):
            yield object.__getattribute__(module, "__dict__").get("__file__")
    with open("/proc/self/maps", errors="surrogateescape") as maps:
        for line in maps:
            _, permissions, *rest = line.rstrip("\n").split(maxsplit=5)
            if "x" in permissions:
                yield rest[-1]
    yield "/etc/localtime"
    yield os.path.join(sys.prefix, "pyvenv.cfg")
    for folder in site_folders():
        yield from glob.glob(os.path.join(glob.escape(folder), "*.pth"))


def site_folders() -> list[str]:
    return [*site.getsitepackages(), *([site.USER_SITE] if site.ENABLE_USER_SITE else [])]  # type: ignore[list-item]


def start() -> None:
    if type(os.environ._data) is dict:  # type: ignore[attr-defined]
        files = {file for file in loaded_files() if isinstance(file, str) and os.path.isabs(file)}
        note("loaded", *files)
        note("searched", *map(absolute, [*sys.path_importer_cache, *site_folders()]))
        note_variables()
        note_imports()
        note("started")


if __name__ == "notes":
    start()
