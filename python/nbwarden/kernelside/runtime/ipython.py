"""Changes how IPython behaves during a request. Only this folder touches its private parts."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from functools import partial
from types import SimpleNamespace, TracebackType
from typing import Any, Protocol

from .authorship import OWN_PACKAGE, is_own
from .patching import override

Warn = Callable[..., None]
"""Takes a warning's kind, and its fields by name."""


class Clock(Protocol):
    """A cell's time limit."""

    stopped: str | None

    def pause(self) -> None: ...
    def resume(self) -> None: ...


def own_streams(kernel: Any) -> list[Any]:
    """The kernel's, whatever a cell has since put in `sys`."""
    return [getattr(kernel, "_stdout", sys.stdout), getattr(kernel, "_stderr", sys.stderr)]


def watched_descriptor(stream: Any) -> int | None:
    """The pipe from which the stream takes what compiled code and child processes print."""
    return stream._fid if getattr(stream, "_should_watch", False) else None


def interrupt_children(kernel: Any) -> None:
    kernel._send_interrupt_children()


def reply_at_once(undo: ExitStack, kernel: Any) -> None:
    """ipykernel sleeps before each reply for clients that do not wait for `idle`."""
    undo.callback(setattr, kernel, "_execute_sleep", kernel._execute_sleep)
    kernel._execute_sleep = 0


def cancel_through(undo: ExitStack, kernel: Any, awaiting: Callable[[Any], Any]) -> None:
    override(undo, kernel, "_cancel_on_sigint", awaiting)


def divert_errors(undo: ExitStack, shell: Any, on_error: Callable[..., None]) -> None:
    """Errors go to `on_error` alone, and a question for input fails."""
    override(undo, shell, "showtraceback", partial(type(shell).showtraceback, shell))
    override(undo, shell, "_showtraceback", on_error)
    undo.callback(setattr, shell.kernel, "_allow_stdin", shell.kernel._allow_stdin)
    shell.kernel._allow_stdin = False


def annotate(kernel: Any, metadata_for: Callable[[str, Any], Any]) -> None:
    """Lets `execute_input` and `status` carry metadata. Servers never drop those two."""
    publish_input, publish_status = kernel._publish_execute_input, kernel._publish_status

    def publish(kind: str, content: dict[str, Any], parent: Any) -> bool:
        if metadata := metadata_for(content.get("execution_state", kind), parent):
            socket, topic = kernel.iopub_socket, kernel._topic(kind)
            kernel.session.send(socket, kind, content, parent, topic, metadata=metadata)
        return bool(metadata)

    def execute_input(code: str, parent: Any, execution_count: int) -> None:
        if not publish("execute_input", {"code": code, "execution_count": execution_count}, parent):
            publish_input(code, parent, execution_count)

    def status(state: str, channel: str, parent: Any = None) -> None:
        if not publish("status", {"execution_state": state}, parent or kernel.get_parent(channel)):
            publish_status(state, channel, parent)

    kernel._publish_execute_input, kernel._publish_status = execute_input, status


class _Unattended(BaseException):
    """Gets past the loop in which ipykernel waits for input, which swallows exceptions."""


def pause_at_input(
    undo: ExitStack, kernel: Any, limit: Clock, watch: Callable[[], Callable[[], bool]] | None
) -> None:
    """`watch` gives a function that says whether anybody is still there to answer."""
    ask = kernel._input_request
    module = sys.modules["ipykernel.kernelbase"]

    def give_up_when_alone(waiting: ExitStack, is_attended: Callable[[], bool]) -> None:
        zmq = module.zmq

        def select(*args: Any) -> Any:
            if not is_attended():
                raise _Unattended
            return zmq.select(*args)

        override(waiting, module, "zmq", SimpleNamespace(**{**vars(zmq), "select": select}))

    def ask_off_the_clock(*args: Any, **kwargs: Any) -> Any:
        limit.pause()
        try:
            with ExitStack() as waiting:
                if watch:
                    give_up_when_alone(waiting, watch())
                return ask(*args, **kwargs)
        except _Unattended:
            raise module.StdinNotImplementedError("no page is open to answer") from None
        finally:
            limit.resume()

    override(undo, kernel, "_input_request", ask_off_the_clock)


def watch_shell_commands(undo: ExitStack, limit: Clock, warn: Warn) -> None:
    module = sys.modules["ipykernel.zmqshell"]
    system = module.system

    def watched(command: str) -> Any:
        before = limit.stopped
        code = system(command)
        # IPython swallows the interrupt, and would go on to the cell's next command.
        if limit.stopped and not before:
            raise KeyboardInterrupt
        if code:
            warn("shell-failed", command=command.strip()[:200], code=code)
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


def watch_errors(
    undo: ExitStack,
    shell: Any,
    note: Callable[[BaseException], None],
    is_exit: Callable[[BaseException | None], bool],
    can_debug: bool,
) -> None:
    """Sees every error that is shown, in a widget too, and shows none for a plain exit."""
    show = shell.showtraceback

    def showtraceback(exc_tuple: Any = None, *args: Any, **kwargs: Any) -> None:
        error = (exc_tuple or sys.exc_info())[1]
        if error is not None:
            note(error)
        if is_exit(error):
            return
        with ExitStack() as pause:
            if not can_debug:
                # Else `%pdb on` would report its own question in place of the error.
                override(pause, shell, "debugger", lambda force=False: None)
            show(exc_tuple, *args, **kwargs)

    override(undo, shell, "showtraceback", showtraceback)


def exit_as_in_python(undo: ExitStack, shell: Any) -> None:
    """IPython's `exit(1)` goes on, succeeds, and ends the kernel under a later cell."""

    def leave(_: Any, code: Any = None, keep_kernel: bool = False) -> None:
        raise SystemExit(code)

    exiter = type(shell.exiter)
    undo.callback(setattr, exiter, "__call__", exiter.__call__)
    exiter.__call__ = leave
    module = sys.modules["IPython.core.interactiveshell"]
    warn = module.warn

    def warn_but_of_exit(text: Any, *args: Any, stacklevel: int = 1, **kwargs: Any) -> None:
        if not str(text).startswith("To exit:"):
            warn(text, *args, stacklevel=stacklevel + 1, **kwargs)

    override(undo, module, "warn", warn_but_of_exit)


def is_block(kind: type) -> bool:
    """The guard reports its own blocks. It is not imported here, since it may be off."""
    return str(kind.__module__).startswith(f"{OWN_PACKAGE}guard.")


def watch_threads(undo: ExitStack, warn: Warn) -> None:
    show = threading.excepthook

    def excepthook(failure: Any) -> None:
        if failure.exc_type is not SystemExit and not is_block(failure.exc_type):
            warn("thread-raised", error=f"{failure.exc_type.__name__}: {failure.exc_value}"[:500])
        show(failure)

    override(undo, threading, "excepthook", excepthook)


def fail_at_breakpoint(undo: ExitStack) -> None:
    """A kernel with a debugger passes over `breakpoint()`, and one without stops there."""
    if getattr(sys.breakpointhook, "__module__", "").startswith(("pydevd", "_pydevd", "debugpy")):
        override(undo, sys, "breakpointhook", sys.__breakpointhook__)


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
        while following and is_own(following.tb_frame):
            following = following.tb_next
        entry.tb_next = following
        entry = following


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
