"""Picks out nbwarden's messages to a kernel. See docs/contributing/kernel-protocol.md."""

from __future__ import annotations

import functools
import importlib
import inspect
import threading
import time
from contextlib import ExitStack
from typing import Any

from . import executions, plan, shortcuts
from .cell import Cell, Json
from .cell.presence import Presence
from .runtime import ipython
from .runtime.shell_stream import reply_through_stream

KEY = "nbwarden_order"
QUERY_KEY = "nbwarden_query"
# The modules whose `answer(kernel, args)` any client may call, on the control thread.
TOPICS: tuple[str, ...] = (
    "foresight",
    "plan",
    "results",
)
# Enough for every step that ends while a connection is down.
RECEIPTS_KEPT = 10_000
# A late request on a kernel that ran nothing else was only slow on its way.
TRANSIT_SECONDS = 5.0


class Warden:
    def __init__(self, kernel: Any) -> None:
        self.nonces: set[str] = set()
        self._kernel = kernel
        self._streams = ipython.own_streams(kernel)
        self._lock = threading.Lock()
        self._running: dict[str, Cell] = {}
        self._receipts: dict[str, Json] = {}
        # What clients have said about requests that are still in the queue.
        self._amendments: dict[str, Json] = {}
        self._last_work = 0.0
        kernel.shell.events.register("post_execute", self._note_work)
        reply_through_stream(kernel)
        self._wrap_request()
        self._wrap_execute()
        self._wrap_control()
        ipython.annotate(kernel, self._annotation)
        shortcuts.install(kernel, self._order_in)

    def _note_work(self) -> None:
        self._last_work = time.monotonic()

    def _order_in(self, message: Json) -> Json | None:
        """JupyterLab copies cell metadata into requests, so only a known nonce counts."""
        order = (message.get("metadata") or {}).get(KEY)
        if isinstance(order, dict) and str(order.get("nonce")) in self.nonces:
            return order
        return None

    def _plan_of(self, order: Json) -> plan.Plan:
        return plan.named(self._kernel, order["step"]["plan"])

    def _annotation(self, event: str, request: Json) -> Json | None:
        """With this, IOPub alone says what became of each step."""
        order = self._order_in(request) if event in ("execute_input", "idle") else None
        if order is None or "step" not in order:
            return None
        facts = {name: order["step"][name] for name in ("plan", "position", "version", "note")}
        if event == "idle":
            facts["receipt"] = self._receipts.get(request["header"]["msg_id"])
        return {KEY: facts}

    def _wrap_request(self) -> None:
        kernel = self._kernel
        handle = kernel.shell_handlers["execute_request"]

        async def handle_ours(stream: Any, ident: Any, request: Json, order: Json) -> None:
            content = request["content"]
            content["code"] = content["code"].removeprefix(order["seal"])
            if "step" in order:
                order, refusal = self._plan_of(order).admit(request, order)
                request["metadata"][KEY] = {**order, "refusal": refusal}
                content["code"] = order["step"].get("code", content["code"])
                if refusal:
                    # Such a request is not announced.
                    content["silent"] = True
            with ExitStack() as undo:
                ipython.reply_at_once(undo, kernel)
                await handle(stream, ident, request)

        def execute_request(stream: Any, ident: Any, request: Json) -> Any:
            order = self._order_in(request)
            if order is None:
                return handle(stream, ident, request)
            return handle_ours(stream, ident, request, order)

        kernel.shell_handlers["execute_request"] = execute_request

    def _wrap_execute(self) -> None:
        execute = self._kernel.do_execute

        @functools.wraps(execute)
        def do_execute(*args: Any, **kwargs: Any) -> Any:
            request = self._kernel.get_parent("shell")
            order = self._order_in(request)
            if order is None or self._running:
                return execute(*args, **kwargs)
            if args:
                kwargs = dict(inspect.signature(execute).bind(*args, **kwargs).arguments)
            return self._run(request, order, execute, kwargs)

        self._kernel.do_execute = do_execute

    async def _run(self, request: Json, order: Json, execute: Any, arguments: Json) -> Json:
        request_id = request["header"]["msg_id"]
        owner = self._plan_of(order) if "step" in order else None
        presence = owner.presence if owner else Presence(self._kernel)
        with self._lock:
            order = {**order, **self._amendments.pop(request_id, {})}
            cell = Cell(self._kernel, request, order, self._streams, presence)
            self._running[request_id] = cell
        if owner:
            owner.cell = cell
        try:
            if order.get("refusal"):
                reply = cell.refuse(**order["refusal"])
            elif order.get("stop") or (owner and owner.is_stopped):
                reply = cell.refuse("stopped-before-start")
            elif self._has_expired(order["expires"]):
                reply = cell.refuse("kernel-busy")
            else:
                reply = await cell.run(execute, arguments)
        finally:
            with self._lock:
                del self._running[request_id]
                receipt = self._receipts[request_id] = cell.receipt()
                if len(self._receipts) > RECEIPTS_KEPT:
                    del self._receipts[next(iter(self._receipts))]
            if owner:
                owner.finish(receipt)
        reply["payload"] = [*reply.get("payload", []), _payload(receipt=receipt)]
        return reply

    def _has_expired(self, expires: float | None) -> bool:
        if expires is None:
            return False
        return self._last_work > expires or time.monotonic() > expires + TRANSIT_SECONDS

    def _wrap_control(self) -> None:
        kernel = self._kernel
        describe = kernel.control_handlers["kernel_info_request"]

        def kernel_info_request(stream: Any, ident: Any, message: Json) -> Any:
            query = self._order_in(message)
            topic = (message.get("metadata") or {}).get(QUERY_KEY)
            if query is not None:
                answer = {KEY: self._answer(query["request"], query["amend"])}
            elif isinstance(topic, dict) and topic.get("topic") in TOPICS:
                module = importlib.import_module(f".{topic['topic']}", __package__)
                answer = {KEY: module.answer(kernel, topic["args"])}
            else:
                return describe(stream, ident, message)
            content = {"status": "ok", **kernel.kernel_info}
            kernel.session.send(
                stream, "kernel_info_reply", content, message, ident, metadata=answer
            )
            return None

        kernel.control_handlers["kernel_info_request"] = kernel_info_request

    def _answer(self, request_id: str, amend: Json) -> Json:
        with self._lock:
            if request_id in self._receipts:
                return {"state": "ended", "receipt": self._receipts[request_id]}
            cell = self._running.get(request_id)
            if cell is None:
                if amend:
                    self._amendments.setdefault(request_id, {}).update(amend)
                return {"state": "queued"}
        cell.presence.hear()
        if "answer" in amend:
            cell.questions.answer(amend["answer"])
        limit = cell.limit
        if "limit" in amend and not limit.stopped:
            limit.change(amend["limit"])
        if amend.get("stop"):
            limit.stop("stop")
        return {
            "state": "running",
            "seconds": limit.elapsed,
            "stopped": limit.stopped,
            "atBreakpoint": limit.is_at_breakpoint,
        }


def _payload(**fields: Any) -> Json:
    return {"source": "nbwarden", "clock": time.monotonic(), **fields}


_warden: Warden | None = None


def enrol(kernel: Any, nonce: str) -> None:
    global _warden
    if _warden is None:
        _warden = Warden(kernel)
        executions.install(kernel)
    _warden.nonces.add(nonce)
    kernel.shell.payload_manager.write_payload(_payload())
