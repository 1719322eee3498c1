"""Records each cell that the kernel runs, whoever sends it, and tells any client that asks.

It needs no order and no guard, so JupyterLab can start it in a kernel by itself.
"""

from __future__ import annotations

import itertools
import re
import threading
import uuid
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .inputs import Inputs

Json = dict[str, Any]

ATTRIBUTE = "_nbwarden_executions"
MOST_ENTRIES = 10_000
NAME = re.compile(r"[^\W\d]\w*")
OUTPUTS = ("stream", "display_data", "execute_result", "error")


class ExecutionLog:
    def __init__(self, kernel: Any) -> None:
        self._kernel = kernel
        self._token = uuid.uuid4().hex
        self._lock = threading.Lock()
        self._entries: deque[Json] = deque(_earlier(kernel.shell), MOST_ENTRIES)
        self._total = len(self._entries)
        self._request: str | None = None
        self._open: Json | None = None
        self._info: Any = None
        self._removed: list[str] = []
        self._run: Json | None = None
        self._last: Json = {}
        self._callbacks: dict[str, None] = {}
        self._inputs: Inputs | None = None
        self.on_unbind: Callable[[list[str]], None] = lambda names: None
        # Addresses, since a reference would keep alive what the cell means to free.
        self._before: dict[str, int] = {}
        kernel.shell.events.register("pre_run_cell", self._begin)
        kernel.shell.events.register("post_run_cell", self._end)
        self._wrap_control()

    def watch_inputs(self) -> Inputs:
        """From now on. A kernel that serves one run needs this only to save results."""
        if self._inputs is None:
            from .callbacks import watch_callbacks
            from .inputs import Inputs

            self._inputs = Inputs(self._kernel.shell)
            self._inputs.adopt(list(self._entries), self._total - len(self._entries))
            self._watch_outputs()
            watch_callbacks(self._kernel, self._note_callback)
            # The entries have gained fields, so every client reads them anew.
            self._token = uuid.uuid4().hex
        return self._inputs

    def numbered_entries(self) -> dict[int, Json]:
        with self._lock:
            return dict(enumerate(self._entries, self._total - len(self._entries)))

    def sources(self) -> list[str]:
        """With that of the running cell."""
        entries = [*self.numbered_entries().values(), self._open]
        return [entry["source"] for entry in entries if entry]

    def count_as_bound(self, names: list[str], is_bound: bool) -> None:
        """For variables whose values come from disk later than the cell that bound them."""
        self._before.update({name: 0 if is_bound else self._address(name) for name in names})

    def expect(self, run: Json | None, names: list[str]) -> None:
        """Notes the run of the cell that is about to start, and removes these variables for it."""
        self._run, self._removed = run, names
        for name in names:
            self._kernel.shell.user_ns.pop(name, None)
        self.on_unbind(names)

    def bindings(self, request_id: str) -> Json | None:
        """Of the last cell, if that request ran it."""
        if request_id != self._request:
            return None
        self._close()
        bindings: Json = self._last["bindings"]
        return bindings

    def _address(self, name: str) -> int:
        return id(self._kernel.shell.user_ns.get(name, self))

    def _begin(self, info: Any) -> None:
        request = self._kernel.get_parent("shell")
        request_id = request.get("header", {}).get("msg_id")
        # A magic such as %%capture runs its body as a cell within the cell.
        if self._open is not None and request_id == self._request:
            return
        self._close()
        cell_id = (request.get("metadata") or {}).get("cellId")
        self._request, self._info = request_id, info
        self._open = {"id": cell_id, "source": info.raw_cell, "ending": "ok", "count": None}
        self._last = self._open
        removed, self._removed = self._removed, []
        run, self._run = self._run, None
        self._open["bindings"] = {"bound": [], "removed": removed}
        names = {*NAME.findall(info.raw_cell), *removed}
        self._before = {name: self._address(name) for name in names}
        if self._inputs:
            self._open["shows"] = False
            self._inputs.begin(self._total, info.raw_cell, run)

    def _end(self, result: Any) -> None:
        if self._open is None or result is None:
            return
        if not result.success:
            error = result.error_before_exec or result.error_in_exec
            self._open["ending"] = _ending(type(error).__name__)
        if result.info is self._info:
            self._open["count"] = result.execution_count
            self._close(self._open["ending"])

    def _close(self, ending: str = "stopped") -> None:
        """An interrupt can keep a cell's end from being announced."""
        if self._open is not None:
            self._open["bindings"]["bound"] = sorted(
                name for name, old in self._before.items() if self._address(name) != old
            )
            self._open.update(self._inputs.end() if self._inputs else {}, ending=ending)
            with self._lock:
                self._append(self._open)
        self._open = self._info = None
        self._note_callback(None)

    def _note_callback(self, source: str | None) -> None:
        """One that comes during a cell, on another thread, is entered after that cell."""
        with self._lock:
            if source is not None:
                self._callbacks[source] = None
            while self._callbacks and self._open is None:
                source = self._callbacks.popitem()[0]
                # A slider calls it for every step.
                if not self._entries or self._entries[-1]["source"] != source:
                    self._append({"id": None, "source": source, "ending": "ok", "count": None})

    def _append(self, entry: Json) -> None:
        if len(self._entries) == MOST_ENTRIES:
            self._drop_oldest()
        self._entries.append(entry)
        self._total += 1

    def _drop_oldest(self) -> None:
        """The modules that it loaded stay in force."""
        loaded = self._entries.popleft().get("modules", {})
        self._entries[0]["modules"] = {**loaded, **self._entries[0].get("modules", {})}

    def _answer(self, args: Json) -> Json:
        """The entries that a client lacks, which has read `total` under this `token`."""
        token = self._token
        known = args if args.get("token") == token else {}
        with self._lock:
            skipped = max(0, len(self._entries) - (self._total - known.get("total", 0)))
            entries = list(itertools.islice(self._entries, skipped, None))
            answer = {"token": token, "total": self._total, "entries": entries}
            numbers = range(self._total - len(self._entries), self._total)
        if self._inputs:
            answer.update(self._inputs.answer(known.get("versions", 0), numbers))
        return answer

    def _watch_outputs(self) -> None:
        session = self._kernel.session
        make = session.msg

        def msg(msg_type: str, content: Any = None, parent: Any = None, *a: Any, **k: Any) -> Any:
            message = make(msg_type, content, parent, *a, **k)
            if msg_type in OUTPUTS and message["parent_header"].get("msg_id") == self._request:
                self._last["shows"] = True
            return message

        session.msg = msg

    def _wrap_control(self) -> None:
        kernel = self._kernel
        describe = kernel.control_handlers["kernel_info_request"]

        def kernel_info_request(stream: Any, ident: Any, message: Json) -> Any:
            query = (message.get("metadata") or {}).get("nbwarden_query")
            if not isinstance(query, dict) or query.get("topic") != "executions":
                return describe(stream, ident, message)
            answer = {"nbwarden_order": self._answer(query["args"])}
            content = {"status": "ok", **kernel.kernel_info}
            kernel.session.send(
                stream, "kernel_info_reply", content, message, ident, metadata=answer
            )
            return None

        kernel.control_handlers["kernel_info_request"] = kernel_info_request


def _ending(error_name: str) -> str:
    return "stopped" if error_name in ("KeyboardInterrupt", "CancelledError") else "error"


def _earlier(shell: Any) -> list[Json]:
    """What ran before this module came. IPython keeps no cell ids, and errors only since 9.1."""
    manager = shell.history_manager
    errors = getattr(manager, "exceptions", None)
    entries = []
    for count, source in enumerate(manager.input_hist_raw[1:], start=1):
        ending = None
        if errors is not None:
            ending = _ending(errors[count]["ename"]) if count in errors else "ok"
        entries.append(
            {"id": None, "source": source, "ending": ending, "count": count, "isEarly": True}
        )
    return entries


def install(kernel: Any) -> ExecutionLog:
    if not hasattr(kernel, ATTRIBUTE):
        setattr(kernel, ATTRIBUTE, ExecutionLog(kernel))
    log: ExecutionLog = getattr(kernel, ATTRIBUTE)
    return log
