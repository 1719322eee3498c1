"""Finds the command and the program behind the audit events of a new process."""

from __future__ import annotations

import os
import subprocess
from typing import Any

from ..rules.judge import Judge
from ..rules.stack import frames

# Functions that fork or start a shell before they say what will run, and where they hold that.
_LAUNCHERS = {
    ("IPython.utils._process_posix", "system"): "cmd",
    ("IPython.utils._process_win32", "system"): "cmd",
    ("IPython.utils._process_common", "process_handler"): "cmd",
    ("os", "_spawnvef"): "args",
    ("pty", "spawn"): "argv",
    ("ptyprocess.ptyprocess", "spawn"): "argv",
}


def run(judge: Judge, executable: Any, argv: Any = None, *_: Any) -> None:
    _check(judge, _launched() or argv or executable)


def fork(judge: Judge) -> None:
    if command := _launched():
        _check(judge, command)
    else:
        judge.process("fork")


def kill(judge: Judge, pid: int, signal: int) -> None:
    # Signal 0 only asks whether a process exists, but for Windows. A kernel may end itself.
    if (signal != 0 or os.name == "nt") and pid != os.getpid():
        judge.signal(pid, int(signal))


def _check(judge: Judge, command: Any) -> None:
    """`command` is a list of arguments, or a line for a shell."""
    if isinstance(command, (list, tuple)):
        words = [_text(word) for word in command]
        judge.process(" ".join(words), os.path.basename(words[0]))
    else:
        judge.shell_line(_text(command), _folder())


def _launched() -> Any:
    """What the outermost launcher was asked to run."""
    command = None
    for frame in frames():
        place = (str(frame.f_globals.get("__name__")), frame.f_code.co_name)
        if place in _LAUNCHERS:
            command = frame.f_locals.get(_LAUNCHERS[place])
        elif place == ("subprocess", "__init__") and frame.f_locals.get("shell"):
            line = frame.f_locals["args"]
            if not isinstance(line, (list, tuple)):
                command = line
            else:
                command = subprocess.list2cmdline(line) if os.name == "nt" else line[0]
        elif place == ("subprocess", "__init__") and os.name == "nt":
            # The audit event has the arguments joined, as if for a shell.
            command = frame.f_locals["args"]
    return command


def _folder() -> str:
    """The `cwd` of the `subprocess` call that is under way, if it has one."""
    for frame in frames():
        if (frame.f_globals.get("__name__"), frame.f_code.co_name) == ("subprocess", "__init__"):
            return _text(frame.f_locals.get("cwd") or "")
    return ""


def _text(word: Any) -> str:
    return os.fsdecode(word) if isinstance(word, (bytes, os.PathLike)) else str(word)
