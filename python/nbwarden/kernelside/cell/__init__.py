"""Runs one request as its order says, and writes the receipt."""

from __future__ import annotations

import asyncio
import builtins
import importlib
import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any

from .. import executions
from ..memory.watch import MemoryWatch
from ..output.delivery import wait_until_delivered
from ..output.streams import cut_streams, drain_descriptors
from ..output.unsent import keep_unsent
from ..runtime import confinement, ipython
from ..runtime.patching import override
from . import debugger
from .failure import Failure
from .limit import Limit
from .presence import WAITING_TYPE, Presence
from .questions import Questions

if TYPE_CHECKING:
    from ..results.attempt import Attempt

Json = dict[str, Any]

# An attribute of the kernel while it runs one of nbwarden's requests.
CELL_MARK = "_in_nbwarden_cell"
CLOSE_NAME = "_nbwarden_close"
MOST_WARNINGS = 20


class Cell:
    def __init__(
        self, kernel: Any, request: Json, order: Json, streams: list[Any], presence: Presence
    ) -> None:
        self.limit = Limit(kernel, order["limit"])
        self.questions = Questions(presence, request, self.limit)
        self.presence = presence
        self._request = request
        self._id = request["header"]["msg_id"]
        self._kernel = kernel
        self._log = executions.install(kernel)
        self._order = order
        self._streams = streams
        self._guarded = False
        self._refusal: Json | None = None
        code = order["snippet"] or request["content"]["code"]
        self._failure = Failure(code, kernel.shell.user_global_ns, bool(order.get("variables")))
        self._blocks: list[Json] = []
        self._late: list[Json] = []
        self._warnings: list[Json] = []
        self._attempt: Attempt | None = None
        self._result: Json | None = None

    def refuse(self, kind: str, **fields: Any) -> Json:
        self._refusal = {"kind": kind, **fields}
        return self._error_reply("NotStarted", kind)

    async def run(self, execute: Callable[..., Any], arguments: Json) -> Json:
        """Returns the content of the reply."""
        with ExitStack() as undo:
            failure = "set-up-failed"
            try:
                self.limit.open()
                self._set_up(undo, arguments)
                if self._order["guard"]:
                    failure = "guard-failed"
                    self._arm(undo)
                if self.limit.stopped:
                    return self.refuse("stopped-before-start")
            except Exception as error:
                return self.refuse(failure, error=f"{type(error).__name__}: {error}")
            else:
                return await self._execute(execute, arguments)
            finally:
                self.questions.close()
                self.limit.close()
                if self.limit.memory:
                    with self._measuring():
                        self.limit.memory.close()

    def receipt(self) -> Json:
        return {
            "version": self._order.get("step", {}).get("version"),
            "refusal": self._refusal,
            "guarded": self._guarded,
            "stopped": self.limit.stopped,
            "limit": self.limit.seconds,
            "seconds": self.limit.elapsed,
            "memory": self.limit.memory and self.limit.memory.receipt(),
            "error": self._failure.error,
            "place": self._failure.place,
            "exited": self._failure.exited,
            "bindings": self._log.bindings(self._id),
            "result": self._result,
            "blocks": self._blocks,
            "late": self._late,
            "warnings": self._warnings,
        }

    async def _execute(self, execute: Callable[..., Any], arguments: Json) -> Json:
        self._log.expect(self._order.get("run"), self._order.get("unbind") or [])
        self.limit.resume()
        try:
            pending = execute(**arguments)
            reply: Json = await pending if inspect.isawaitable(pending) else pending
        except (KeyboardInterrupt, asyncio.CancelledError) as error:
            reply = self._error_reply(type(error).__name__, "")
            self._failure.note(error)
        if reply["status"] == "ok" and self._has_gone_well():
            self._save_result()
        for payload in reply.get("payload", ()):
            if payload.get("source") == "ask_exit" and not payload.get("keepkernel"):
                self._failure.exited = True
        if self._failure.exited and self._failure.error is None:
            reply = {key: reply[key] for key in reply.keys() - {"ename", "evalue", "traceback"}}
            reply["status"] = "ok"
        elif reply["status"] == "error":
            reply["evalue"] = ipython.sendable(str(reply.get("evalue")))
        return reply

    def _set_up(self, undo: ExitStack, arguments: Json) -> None:
        kernel, shell, order = self._kernel, self._kernel.shell, self._order
        override(undo, kernel, CELL_MARK, True)
        if order.get("result"):
            self._set_up_result(undo, arguments["code"])
        ipython.cancel_through(undo, kernel, self.limit.awaiting)
        watch = partial(self.presence.call, self._request, WAITING_TYPE, {})
        ipython.pause_at_input(undo, kernel, self.limit, watch if "step" in order else None)
        debugger.make_way(undo, self.limit)
        ipython.watch_shell_commands(undo, self.limit, self._warn)
        ipython.hide_own_frames(undo, shell)
        ipython.escape_surrogates(undo, shell)
        ipython.watch_errors(undo, shell, self._failure.note, self._failure.is_exit, order["stdin"])
        ipython.exit_as_in_python(undo, shell)
        ipython.watch_threads(undo, self._warn)
        shell.events.register("post_run_cell", self._note_result)
        undo.callback(shell.events.unregister, "post_run_cell", self._note_result)
        if not order["stdin"]:
            arguments["allow_stdin"] = False
            ipython.fail_at_breakpoint(undo)
        if order["closes"]:
            self._set_up_closing(undo, arguments)
        elif order.get("run"):
            self._log.watch_inputs()
        if order["budget"] is not None:
            ipython.keep_no_stream_history(undo, shell)
            cut_streams(undo, shell, self._streams, order["budget"], self._warn)
        keep_unsent(undo, self._streams)
        undo.callback(drain_descriptors, self._streams)
        if order["snippet"] is not None:
            arguments.update(code=order["snippet"], silent=False, store_history=False)
            ipython.leave_no_history(undo, shell, order["snippet"])
        if order["imports"]:
            from .imports import add_project_paths

            folder, root = (
                os.path.normpath(os.path.join(shell.starting_dir, order["imports"][place]))
                for place in ("folder", "root")
            )
            add_project_paths(undo, folder, root)
        # The client's clock starts on `busy`, which a cell that holds the GIL would keep back.
        wait_until_delivered(kernel)
        if "memory" in order:
            with self._measuring():
                self.limit.memory = MemoryWatch(order["memory"])

    def _arm(self, undo: ExitStack) -> None:
        shell, order = self._kernel.shell, self._order
        guard = importlib.import_module("..guard", __package__)
        undo.callback(self._disarm, guard)
        ask = self.questions.ask if order["asks"] else None
        guard.arm(order["guard"], shell.user_ns, shell.starting_dir, self._id, ask)

    def _set_up_result(self, undo: ExitStack, code: str) -> None:
        from ..results.attempt import Attempt
        from ..results.context import context_of

        context, terms = context_of(self._kernel), self._order["result"]
        if terms["choice"] != "none":
            self._attempt = Attempt(context, self._id, code, terms, self.limit)
            # This comes after the guard has said what it blocked.
            undo.callback(self._finish_result, self._attempt)
            self._attempt.set_up(undo)

    def _has_gone_well(self) -> bool:
        return not (self._failure.error or self._failure.exited or self.limit.stopped)

    def _save_result(self) -> None:
        if self._attempt:
            self._attempt.save()
        elif self._order.get("save"):
            from ..results import afterwards

            self.limit.pause()
            self._result = afterwards.save(self._kernel, self._order["save"])

    def _finish_result(self, attempt: Attempt) -> None:
        attempt.finish(self._has_gone_well() and not self._blocks, self._warnings)
        self._result = attempt.receipt

    @contextmanager
    def _measuring(self) -> Iterator[None]:
        """A fault in the meter costs the cell its memory limit, and nothing else."""
        try:
            yield
        except Exception:
            self.limit.memory = None
            if not isinstance(self._order["memory"], str):
                self._warn("memory-unmeasured")

    def _set_up_closing(self, undo: ExitStack, arguments: Json) -> None:
        from . import closing

        closing.prepare()
        terms, shell = self._order["closing"], self._kernel.shell
        if terms:
            # It runs as a cell would, since only there can the limit interrupt it.
            close = partial(closing.close, shell, terms["waitsForThreads"], self._warn)
            override(undo, builtins, CLOSE_NAME, close)
            arguments["code"] = f"{CLOSE_NAME}()"

    def _disarm(self, guard: Any) -> None:
        self._blocks = guard.disarm() + confinement.blocks(self._failure.error)
        self._late = guard.late_blocks()
        self._guarded = self._refusal is None

    def _note_result(self, result: Any) -> None:
        """Also sees the cell inside a `%%capture`, whose failure the reply does not show."""
        if result is not None and not result.success:
            self._failure.note(ipython.error_in(result))

    def _warn(self, kind: str, **fields: Any) -> None:
        texts = {name: ipython.sendable(it) for name, it in fields.items() if isinstance(it, str)}
        warning = {"kind": kind, **fields, **texts}
        if len(self._warnings) < MOST_WARNINGS and warning not in self._warnings:
            self._warnings.append(warning)

    def _error_reply(self, name: str, value: str) -> Json:
        return {
            "status": "error",
            "ename": name,
            "evalue": value,
            "traceback": [],
            "execution_count": self._kernel.execution_count,
            "user_expressions": {},
            "payload": [],
        }
