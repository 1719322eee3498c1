"""How IPython behaves differently during one of nbwarden's requests."""

from __future__ import annotations

import sys
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from types import TracebackType
from typing import Any

from .limit import Limit
from .patching import override

Warn = Callable[[str], None]


def pause_at_input(undo: ExitStack, kernel: Any, limit: Limit) -> None:
    ask = kernel._input_request

    def ask_off_the_clock(*args: Any, **kwargs: Any) -> Any:
        limit.pause()
        try:
            return ask(*args, **kwargs)
        finally:
            limit.resume()

    override(undo, kernel, "_input_request", ask_off_the_clock)


def watch_shell_commands(undo: ExitStack, limit: Limit, warn: Warn) -> None:
    module = sys.modules["ipykernel.zmqshell"]
    system = module.system

    def watched(command: str) -> Any:
        before = limit.stopped
        code = system(command)
        # IPython swallows the interrupt, and would go on to the cell's next command.
        if limit.stopped and not before:
            raise KeyboardInterrupt
        if code:
            warn(f"`!{command.strip()[:200]}` exited with code {code}")
        return code

    override(undo, module, "system", watched)


def hide_own_frames(undo: ExitStack, shell: Any) -> None:
    """Ends a traceback at the line that was interrupted or blocked."""
    get_exc_info = shell._get_exc_info

    def trimmed(*args: Any, **kwargs: Any) -> Any:
        info = get_exc_info(*args, **kwargs)
        drop_own_frames(info[2])
        return info

    override(undo, shell, "_get_exc_info", trimmed)


def escape_surrogates(undo: ExitStack, shell: Any) -> None:
    """ipykernel would fail to send such an error, and report that failure in its place."""
    show = shell._showtraceback

    def show_escaped(kind: Any, value: Any, lines: list[str]) -> None:
        text = str(value)
        escaped = sendable(text)
        show(kind, value if escaped == text else escaped, [sendable(line) for line in lines])

    override(undo, shell, "_showtraceback", show_escaped)


def error_in(result: Any) -> BaseException:
    """What made an IPython result fail."""
    before: BaseException | None = result.error_before_exec
    return result.error_in_exec if before is None else before


def sendable(text: str) -> str:
    """A kernel fails to send a message that holds a lone surrogate."""
    return text.encode(errors="backslashreplace").decode()


def drop_own_frames(entry: TracebackType | None) -> None:
    while entry is not None:
        following = entry.tb_next
        while following and _is_own(following):
            following = following.tb_next
        entry.tb_next = following
        entry = following


def _is_own(entry: TracebackType) -> bool:
    return f"{entry.tb_frame.f_globals.get('__package__')}.".startswith(f"{__package__}.")


def keep_no_stream_history(undo: ExitStack, shell: Any) -> None:
    """IPython 9 keeps a copy of all that a cell prints."""
    override(undo, shell, "_tee", lambda channel: nullcontext())


def leave_no_history(undo: ExitStack, shell: Any, code: str) -> None:
    """Shows a snippet's last value without storing it in `_` or `Out`."""
    hook = shell.displayhook
    keep_no_stream_history(undo, shell)
    override(undo, hook, "update_user_ns", lambda result: None)
    override(undo, hook, "log_output", lambda formats: None)
    # IPython would look for the semicolon in the last cell of its history.
    override(undo, hook, "quiet", lambda: code.rstrip().endswith(";"))
