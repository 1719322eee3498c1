"""Names the program that a command starts, as a right names it."""

from __future__ import annotations

import os
import re

# What a right calls a process that goes on running the notebook's code.
WORKER = "python"

_FIRST_WORD = re.compile(r"""[\s(]*(?:\w+=\S*\s+)*("[^"]*"|'[^']*'|[^\s;|&<>()]*)""")


def of_shell_line(line: str) -> str:
    found = _FIRST_WORD.match(line)
    return os.path.basename(found[1].strip("\"'") if found else "") or "sh"


def same_program(one: str, other: str) -> bool:
    return _plain(one) == _plain(other)


def _plain(name: str) -> str:
    """`sys.executable` is `python3.12` on one machine and `python.exe` on the next."""
    return re.sub(r"^python[\d.]*$", WORKER, os.path.normcase(name).removesuffix(".exe"))


def is_child(pid: int) -> bool:
    """Whether this process started that one, or the leader of that group."""
    try:
        if hasattr(os, "waitid"):
            os.waitid(os.P_PID, abs(pid), os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except (OSError, OverflowError):
        return False
    return True
