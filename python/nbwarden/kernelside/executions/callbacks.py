"""Finds the notebook's function that a widget calls, so that the log has that call too."""

from __future__ import annotations

import ast
import linecache
import sys
from collections.abc import Callable
from contextlib import suppress
from types import FrameType
from typing import Any


def watch_callbacks(kernel: Any, on_call: Callable[[str], None]) -> None:
    """`on_call` gets code that does to the variables what the callback may have done."""
    handle = kernel.shell_handlers.get("comm_msg")
    variables = kernel.shell.user_ns

    def comm_msg(*args: Any) -> Any:
        called: list[str] = []

        def until_called(frame: FrameType, event: str, _: Any) -> None:
            if event == "call" and frame.f_globals is variables:
                called.append(_source_of_call(frame, variables))
                sys.setprofile(None)

        if sys.getprofile() is not None:
            return handle(*args)
        sys.setprofile(until_called)
        try:
            return handle(*args)
        finally:
            if sys.getprofile() is until_called:
                sys.setprofile(None)
            for source in filter(None, called):
                on_call(source)

    if handle is not None:
        kernel.shell_handlers["comm_msg"] = comm_msg


def _source_of_call(frame: FrameType, variables: dict[str, Any]) -> str:
    code = frame.f_code
    arguments = ["0"] * code.co_argcount
    callee = code.co_name
    if callee == "<lambda>":
        callee = _lambda_in(linecache.getline(code.co_filename, code.co_firstlineno))
    elif callee not in variables:
        owner = frame.f_locals.get("self", frame)
        name = next((name for name, it in list(variables.items()) if it is owner), "")
        callee, arguments = name and f"{name}.{callee}", arguments[1:]
    return callee and f"{callee}({', '.join(arguments)})"


def _lambda_in(line: str) -> str:
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(line.strip())):
            if isinstance(node, ast.Lambda):
                return f"({ast.unparse(node)})"
    return ""
