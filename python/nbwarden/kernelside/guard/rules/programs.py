"""Names the program that a command starts, as a right names it."""

from __future__ import annotations

import os
import re
import sys

# What a right calls a process that goes on running the notebook's code.
WORKER = "python"


def exact_line(line: str) -> str:
    """What a right calls a shell line that cannot be read."""
    return f"!{line.strip()}"


def same_program(one: str, other: str) -> bool:
    return one == other if one.startswith("!") else _plain(one) == _plain(other)


def _plain(name: str) -> str:
    """`sys.executable` is `python3.12` on one machine and `python.exe` on the next."""
    return re.sub(r"^python[\d.]*$", WORKER, os.path.normcase(name).removesuffix(".exe"))


def is_child(pid: int) -> bool:
    """Whether this process started that one, or the leader of that group."""
    try:
        if sys.platform == "win32":
            from ...runtime.win32 import own_job

            return pid in own_job().members()
        if hasattr(os, "waitid"):
            os.waitid(os.P_PID, abs(pid), os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except (OSError, OverflowError):
        return False
    return True
