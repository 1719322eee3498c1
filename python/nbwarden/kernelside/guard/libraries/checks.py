"""Checks that many writers share, made from where each takes its arguments."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

from ...runtime.wrapping import Function, argument
from ..rules.judge import Judge

Args = tuple[Any, ...]
Kwargs = dict[str, Any]


def writes(position: int, *names: str) -> Function:
    """For a writer that takes its destination at that position or by those names."""
    return lambda judge, args, kwargs: judge.write_to(argument(args, kwargs, position, *names))


def opens(position: int, name: str, mode_name: str, is_writing: Callable[[Any], Any]) -> Function:
    """For a call that takes a path and then a mode, and that reads by default."""

    def check(judge: Judge, args: Args, kwargs: Kwargs) -> None:
        mode = argument(args, kwargs, position + 1, mode_name)
        if mode is not None and is_writing(mode):
            judge.write_to(argument(args, kwargs, position, name))

    return check


def is_writing_mode(mode: Any) -> bool:
    return any(letter in str(mode) for letter in "wax+")


def local_path(sink: Any) -> str | None:
    """None for a URL or an open file."""
    if not isinstance(sink, (str, bytes, os.PathLike)):
        return None
    text = os.fsdecode(sink).removeprefix("file://")
    return None if "://" in text else os.path.expanduser(text)


def write_folder(judge: Judge, sink: Any) -> None:
    """The writer names the files itself."""
    if (path := local_path(sink)) is None:
        judge.write_to(sink)
    else:
        judge.write_tree(path)
