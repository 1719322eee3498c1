"""A run whose cells are all in the kernel's queue. See docs/contributing/kernel-protocol.md.

The client decides, ahead of time, on what terms each step runs. Wherever those terms may have
gone out of date, the kernel waits for its word, and goes on alone only if none comes.
"""

from __future__ import annotations

import math
import signal
import threading
import time
from typing import Any

from .cell import Cell
from .cell.presence import POLL_SECONDS, WAITING_TYPE, Json, Presence
from .output import widgets

# After a cell this long, a person may have edited the next one or pressed Stop.
HUMAN_SECONDS = 0.1
SILENCE_SECONDS = 5.0
PLANS_KEPT = 8


class Plan:
    def __init__(self, kernel: Any, name: str) -> None:
        self.presence = Presence(kernel)
        self.is_stopped = False
        self.cell: Cell | None = None
        self._kernel = kernel
        self._id = name
        self._comm_messages: list[Json] = []
        self._lock = threading.Lock()
        self._news = threading.Event()
        self._outline: list[Json] | None = None
        self._start: Json | None = None
        self._amended: dict[int, Json] = {}
        self._results: list[Json] = []
        self._step: Json | None = None
        self._next = 0
        self._started_at = 0.0
        # The last position at which the client has confirmed the terms.
        self._released = 0
        self._must_wait = False
        self._was_stopped = False
        self._has_ended = False
        # Steps that did not finish, and that the client's terms know nothing of.
        self._unfinished: set[int] = set()
        self._would_end = False

    def admit(self, request: Json, order: Json) -> tuple[Json, Json | None]:
        """The step's terms as they now stand, and why it may not start, if it may not."""
        position, alone = order["step"]["position"], order["step"]["alone"]
        self._outline = order["step"].get("outline", self._outline)
        self._start = order["step"].get("start", self._start)
        if position != self._next:
            self._has_ended = True
        terms = self._amended.get(position, order)
        # An Output widget learns what it shows from the client. A page tells it in its own time.
        self._must_wait |= position > 0 and not alone and widgets.are_open(self._kernel)
        if self._must_wait or not terms["step"]["runs"]:
            self._wait(request, position, alone)
        while self._comm_messages:
            widgets.deliver(self._kernel, self._comm_messages.pop(0))
        with self._lock:
            terms = self._amended.pop(position, order)
            self._next, self._must_wait = position + 1, False
            self._step, self._started_at = terms["step"], time.monotonic()
            return terms, self._refusal(terms["step"])

    def finish(self, receipt: Json) -> None:
        step, refusal = self._step, receipt["refusal"]
        assert step is not None
        self.cell = self._step = None
        if refusal and refusal["kind"] == "plan-ended":
            return
        if self._outline is not None:
            self._results.append({"note": step["note"], "receipt": receipt})
        ending = _ending(receipt)
        self._was_stopped = receipt["stopped"] is not None
        if ending != "ok" or time.monotonic() - self._started_at > HUMAN_SECONDS:
            self._must_wait = True
        if ending != "ok" and ending not in step["forgiven"]:
            self._unfinished.add(step["position"])
            self._would_end |= ending not in step["goesOnAfter"]

    def hear(self, args: Json) -> Json | None:
        if args.get("isOwner"):
            self.presence.hear(leaves=args.get("leave", False))
        with self._lock:
            for order in args.get("steps", ()):
                position = order["step"]["position"]
                # One that comes too late has put the terms after it in doubt.
                self._must_wait |= position < self._next
                self._amended[position] = order
            self._comm_messages += args.get("comms", ())
            if "release" in args and args["release"] == self._next:
                self._released = args["release"]
                self._unfinished.clear()
                self._would_end = False
            self.is_stopped |= args.get("stop", False)
            self._has_ended |= any(args.get(word) for word in ("end", "stop", "dismiss"))
            if args.get("dismiss"):
                self._outline, self._start, self._results = None, None, []
        self._news.set()
        if (cell := self.cell) is not None:
            if args.get("stop"):
                cell.limit.stop("stop")
            elif "limit" in args and args["position"] == self._next - 1:
                cell.limit.change(args["limit"])
        return self._state(args["from"]) if "from" in args else None

    def _refusal(self, step: Json) -> Json | None:
        if self._has_ended or self._would_end or step["note"] is None:
            self._has_ended = True
            return {"kind": "plan-ended"}
        if not step["runs"]:
            return {"kind": "withheld"}
        needs = self._unfinished if step["needs"] is None else step["needs"]
        holder = min(self._unfinished.intersection(needs), default=None)
        return None if holder is None else {"kind": "held-alone", "position": holder}

    def _wait(self, request: Json, position: int, alone: bool) -> None:
        def on_interrupt(*_: object) -> None:
            # One that was meant for the last cell may come late.
            self._has_ended |= not self._was_stopped

        signal.signal(signal.SIGINT, on_interrupt)
        self._released = -1
        silence = 0 if self.presence.is_absent else SILENCE_SECONDS
        is_attended = self.presence.call(
            request, WAITING_TYPE, {"position": position}, silence if alone else math.inf
        )
        while not self._has_ended and self._released != position and is_attended():
            self._news.wait(POLL_SECONDS)
            self._news.clear()

    def _state(self, start: int) -> Json | None:
        outline, cell, step = self._outline, self.cell, self._step
        if outline is None:
            return None
        running = cell and step and (cell.limit, step["position"], step["note"])
        is_over = self._has_ended or self._would_end or self._next >= len(outline)
        return {
            "id": self._id,
            "outline": outline if start == 0 else None,
            "start": self._start if start == 0 else None,
            "results": self._results[start:],
            "running": running
            and {
                "position": running[1],
                "note": running[2],
                "seconds": running[0].elapsed,
                "limit": running[0].seconds,
            },
            "hasEnded": is_over and step is None,
            "isAttended": not self.presence.is_absent,
        }


def _ending(receipt: Json) -> str:
    """As core/run/account.ts has it. tests/core/endingCases.json holds the two together."""
    refusal, limit = receipt["refusal"], receipt["limit"]
    if refusal:
        return {"withheld": "ok", "held-alone": "held"}.get(refusal["kind"], "cancelled")
    if receipt["stopped"] not in (None, "limit", "memory"):
        return "cancelled"
    if receipt["memory"] and receipt["memory"]["excess"]:
        return "failure"
    if receipt["stopped"] or receipt["blocks"] or (limit and receipt["seconds"] > limit):
        return "failure"
    if error := receipt["error"]:
        return "failed-exit" if error["name"] == "SystemExit" else "error"
    return "exit" if receipt["exited"] else "ok"


_plans: dict[str, Plan] = {}
_lock = threading.Lock()


def named(kernel: Any, name: str) -> Plan:
    """A word about a plan may come before its first step does."""
    with _lock:
        if name not in _plans:
            _plans[name] = Plan(kernel, name)
            if len(_plans) > PLANS_KEPT:
                del _plans[next(iter(_plans))]
        return _plans[name]


def answer(kernel: Any, args: Json) -> Json | None:
    if "plan" in args:
        return named(kernel, args["plan"]).hear(args)
    states = (plan.hear({"from": 0}) for plan in reversed(list(_plans.values())))
    return next(filter(None, states), None)
