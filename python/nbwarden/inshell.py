"""Runs a snippet in the shell of the kernel that asks, inside the cell that asks."""

from __future__ import annotations

import asyncio
import re
import signal
import sys
import threading
import time
from base64 import b64encode
from collections.abc import Coroutine
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from IPython.utils.capture import capture_output

from .api import InputError
from .kernelside.cell import CELL_MARK, Json
from .kernelside.cell.limit import Limit
from .kernelside.output.streams import cut_streams
from .kernelside.runtime import ipython
from .kernelside.runtime.patching import override
from .policy import read_policy
from .root import PROJECT_FILE, find_root
from .shared_rules import OUTPUT

COLOUR = re.compile(r"\x1b\[[\d;]*m")
WARNINGS = {
    "output-cut": "output cut after {characters:,} characters",
    "shell-failed": "`!{command}` exited with code {code}",
}
# For the last of our own signals to arrive, before the enclosing cell would get it.
SETTLE_SECONDS = 0.02


def execute_in(shell: Any, code: str, timeout: float | None) -> Json:
    if threading.current_thread() is not threading.main_thread():
        raise InputError("execute_cell can stop code only on the kernel's main thread.")
    # One of nbwarden's own cells has set the terms already, and they cover the snippet.
    order = None if hasattr(shell.kernel, CELL_MARK) else _project_order(shell.starting_dir)
    snippet = _Snippet(shell, code, timeout)
    enclosing = signal.getsignal(signal.SIGINT)
    try:
        snippet.run(order)
    finally:
        if snippet.limit.stopped:
            time.sleep(SETTLE_SECONDS)
        signal.signal(signal.SIGINT, enclosing)
    if snippet.limit.stopped == "interrupt" and callable(enclosing):
        enclosing(signal.SIGINT, sys._getframe())
    return snippet.result()


def _project_order(folder: str) -> Json:
    root = find_root(Path(folder))
    policy = read_policy(root / PROJECT_FILE)
    return {**policy, "root": str(root), "grant": [], "functions": {}, "replay": None}


class _Snippet:
    def __init__(self, shell: Any, code: str, timeout: float | None) -> None:
        self.limit = Limit(shell.kernel, timeout)
        self._shell = shell
        self._code = code
        self._outputs: list[Json] = []
        self._warnings: list[str] = []
        self._blocks: list[Json] = []
        self._failure: BaseException | None = None
        self._stdout = self._stderr = ""

    def run(self, order: Json | None) -> None:
        shell = self._shell
        with ExitStack() as undo:
            captured = undo.enter_context(capture_output(display=False))
            self._divert(undo)
            self.limit.open()
            undo.callback(self.limit.close)
            if order:
                from .kernelside import guard

                undo.callback(lambda: self._blocks.extend(guard.disarm()))
                guard.arm(order, shell.user_ns, shell.starting_dir)
            self.limit.resume()
            shell.run_cell(self._code, store_history=False)
        self._stdout, self._stderr = captured.stdout, captured.stderr

    def result(self) -> Json:
        status, error = self._verdict()
        streams = {"stdout": self._stdout, "stderr": self._stderr}
        printed = [
            {"output_type": "stream", "name": name, "text": text}
            for name, text in streams.items()
            if text
        ]
        return {
            "status": status,
            **streams,
            "error": error,
            "result": self._last("execute_result").get("data", {}).get("text/plain"),
            "outputs": printed + self._outputs,
            "warnings": self._warnings,
            "blocks": self._blocks,
        }

    def _verdict(self) -> tuple[str, str]:
        if self.limit.stopped == "limit":
            return "timed-out", f"ran longer than {self.limit.seconds:g}s. Pass a higher timeout."
        if self.limit.stopped:
            return "cancelled", "the kernel was interrupted"
        if self._blocks:
            named = "; ".join(block["message"] for block in self._blocks)
            return "blocked", f"{named}. Allow it in the policy of {PROJECT_FILE}."
        if shown := self._last("error"):
            return "error", "\n".join(shown["traceback"]).strip()
        if self._failure is not None:
            return "error", f"{type(self._failure).__name__}: {self._failure}"
        return "ok", ""

    def _warn(self, kind: str, **fields: Any) -> None:
        self._warnings.append(WARNINGS[kind].format(**fields))

    def _last(self, kind: str) -> Json:
        return next((each for each in reversed(self._outputs) if each["output_type"] == kind), {})

    def _divert(self, undo: ExitStack) -> None:
        """The enclosing cell shows none of the snippet's output, and does not fail with it."""
        shell, kernel = self._shell, self._shell.kernel
        ipython.keep_no_stream_history(undo, shell)
        cut_streams(undo, shell, [sys.stdout, sys.stderr], OUTPUT["streamBudget"], self._warn)
        ipython.watch_shell_commands(undo, self.limit, self._warn)
        ipython.hide_own_frames(undo, shell)
        override(undo, kernel, CELL_MARK, True)
        ipython.divert_errors(undo, shell, self._on_error)
        override(undo, shell.display_pub, "publish", self._on_display)
        override(undo, shell.display_pub, "clear_output", lambda wait=False: self._outputs.clear())
        override(undo, sys, "displayhook", self._on_value)
        events = {**shell.events.callbacks, "pre_run_cell": [], "post_run_cell": [self._on_result]}
        override(undo, shell.events, "callbacks", events)
        for owner, trait, value in (
            (shell, "loop_runner", self._await),
            (shell.display_trap, "hook", self._on_value),
            (shell.displayhook, "exec_result", None),
        ):
            undo.callback(setattr, owner, trait, getattr(owner, trait))
            setattr(owner, trait, value)

    def _await(self, coroutine: Coroutine[Any, Any, Any]) -> Any:
        """The kernel's own loop is held up by the cell that called us."""
        held_up = asyncio._get_running_loop()
        loop = asyncio.new_event_loop()
        asyncio._set_running_loop(None)
        try:
            task = loop.create_task(coroutine)
            with self.limit.awaiting(task):
                return loop.run_until_complete(task)
        finally:
            loop.close()
            asyncio._set_running_loop(held_up)

    def _on_value(self, value: object) -> None:
        if value is not None and not self._code.rstrip().endswith(";"):
            data, metadata = self._shell.display_formatter.format(value)
            if data:
                self._add("execute_result", data, metadata, execution_count=None)

    def _on_display(self, data: Json, metadata: Json | None = None, **_: object) -> None:
        self._add("display_data", data, metadata or {})

    def _add(self, kind: str, data: Json, metadata: Json, **more: object) -> None:
        encoded = {
            mime: b64encode(value).decode() if isinstance(value, bytes) else value
            for mime, value in data.items()
        }
        self._outputs.append({"output_type": kind, "data": encoded, "metadata": metadata, **more})

    def _on_error(self, kind: type, value: BaseException, lines: list[str]) -> None:
        traceback = [COLOUR.sub("", line) for line in lines]
        error = {"ename": kind.__name__, "evalue": str(value), "traceback": traceback}
        self._outputs.append({"output_type": "error", **error})

    def _on_result(self, result: Any) -> None:
        if result is not None and not result.success:
            self._failure = ipython.error_in(result)
