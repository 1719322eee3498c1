"""Runs a snippet in a live kernel."""

from __future__ import annotations

import json
import os
import sys
from typing import Any

from .api import Path, call


def execute_cell(
    code: str, timeout: float | None = 30, notebook: Path | None = None
) -> dict[str, Any]:
    """Runs code in a notebook's kernel as `nbwarden eval` does, and returns the result.

    Inside a kernel and with no `notebook`, the code runs in that same shell.
    A `timeout` of None or 0 means no limit.
    """
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    if notebook is None and hasattr(shell, "kernel"):
        from .inshell import execute_in

        return execute_in(shell, code, timeout if timeout and timeout > 0 else None)
    arguments = ["eval", "-", f"--timeout={timeout or 0}"]
    if notebook is not None:
        arguments.append(f"--notebook={os.fspath(notebook)}")
    result: dict[str, Any] = json.loads(call(arguments, given=code.encode()))
    return result
