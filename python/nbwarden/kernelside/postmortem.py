"""IPython's debugger on the last error, one command at a time.

Each command is sent as a snippet, so the guard holds, Ctrl+C stops it, and no kernel waits for
input. Nothing is lost by that, since a post-mortem cannot step.
"""

from __future__ import annotations

import codeop
import contextlib
import io
import sys
import sysconfig
from types import FrameType
from typing import Any

ENDED_TYPE = "application/vnd.nbwarden.debugger-ended"
# The attribute of the shell that holds the debugger between two commands.
SESSION = "_nbwarden_debugger"


def _is_library(frame: FrameType) -> bool:
    file = frame.f_code.co_filename
    is_installed = "site-packages" in file or "dist-packages" in file
    # Compiled code names its source by a relative path.
    is_compiled = file.endswith((".pyx", ".pxi", ".pxd"))
    return is_installed or is_compiled or file.startswith((sysconfig.get_path("stdlib"), "<frozen"))


def _open(shell: Any) -> bool:
    """Starts in the innermost frame that is the user's. False if no code of the notebook raised."""
    from IPython.core.debugger import Pdb

    error = shell.last_execution_result.error_in_exec or getattr(sys, "last_value", None)
    entry = error and error.__traceback__
    while entry and entry.tb_frame.f_globals is not shell.user_global_ns:
        entry = entry.tb_next
    if not entry:
        print("The cell did not start, so there is no frame to debug.")
        return False
    debugger: Any = Pdb(stdin=io.StringIO(), stdout=io.StringIO(), nosigint=True)  # type: ignore[no-untyped-call, unused-ignore]
    debugger.reset()
    debugger.botframe = entry.tb_frame
    debugger.setup(None, entry)
    with contextlib.redirect_stdout(debugger.stdout):
        for _ in debugger.stack:
            if _is_library(debugger.curframe):
                debugger.onecmd("up")
    debugger.stdout = sys.stdout
    debugger.print_stack_entry(debugger.stack[debugger.curindex])
    setattr(shell, SESSION, debugger)
    return True


def _wants_more_lines(line: str) -> bool:
    with contextlib.suppress(SyntaxError, ValueError):
        return line.strip() == "interact" or codeop.compile_command(line.strip()) is None
    return False


def _obey(debugger: Any, line: str) -> bool:
    """False once a command has left the debugger."""
    if _wants_more_lines(line):
        debugger.error("Only one line is read at a time. Write the whole statement on it.")
        return True
    debugger.cmdqueue.append(line)
    while debugger.cmdqueue:
        try:
            if debugger.onecmd(debugger.precmd(debugger.cmdqueue.pop(0))):
                return False
        except Exception as error:
            debugger.error(f"{type(error).__name__}: {error}")
    return True


def answer(shell: Any, line: str | None) -> None:
    """None opens the debugger."""
    goes_on = _open(shell) if line is None else _obey(getattr(shell, SESSION), line)
    if not goes_on:
        shell.display_pub.publish({ENDED_TYPE: ""})


if __name__ == "nbwarden_postmortem":
    answer(sys.modules["IPython"].get_ipython(), sys.modules["json"].loads(globals()["line"]))
