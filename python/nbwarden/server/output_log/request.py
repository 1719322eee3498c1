"""One request to run a cell, and what the kernel has published about it."""

from __future__ import annotations

import json
import time
from typing import Any

from .store import Change, Chunk

ORDER_KEY = "nbwarden_order"
OUTPUT_TYPES = {"stream", "display_data", "execute_result", "error"}
CHUNK_BYTES = 256 * 2**10
CLEAR = b'["clear_output",{}]'


class Request:
    """Output stays the bytes that the kernel sent, since parsing a flood would slow the server."""

    def __init__(self, id: str, path: str, cell: str, source: str, facts: dict[str, Any]) -> None:
        self.id = id
        self.path = path
        self.cell = cell
        self.source = source
        #: What a page is told: see `RecordedRequest` in src/lab/recovery/record.ts.
        self.facts = {"state": "waiting", "started": False, **facts}
        self.is_recorded = True
        self._is_new = True
        # JupyterLab clears a cell as it sends it. A step leaves its cell alone until it starts.
        self._replaces = "step" not in facts
        self._chunks: list[Chunk] = []
        self._clears_next = False
        #: A step that reached a restarted kernel, where its seal keeps it from running.
        self._is_void = False
        #: The Output widgets that take this request's output in place of the cell.
        self._capturing: set[str] = set()

    @property
    def is_open(self) -> bool:
        return self.facts["state"] in ("waiting", "running")

    def add(self, kind: str, metadata: bytes, content: bytes) -> bool:
        """False if the message changes nothing."""
        if self._is_void:
            return False
        if kind == "status":
            if json.loads(content)["execution_state"] != "idle":
                return False
            self._note_step(metadata)
            self.end("ended")
        elif (
            kind == "execute_input" and "step" in self.facts and ORDER_KEY.encode() not in metadata
        ):
            self._is_void = True
            self.end("lost")
        elif kind == "execute_input":
            announced = json.loads(content)
            self._note_step(metadata)
            self.source = announced["code"]
            self.facts.update(state="running", started=True, count=announced["execution_count"])
            self._replaces |= "step" in self.facts
        elif kind == "update_display_data":
            display = str(json.loads(content)["transient"]["display_id"])
            self._chunks.append(Chunk([_message(kind, content)], display=display))
        elif kind == "comm_msg":
            self._note_capture(content)
            return False
        elif self._capturing:
            return False
        elif kind == "clear_output":
            if json.loads(content).get("wait"):
                self._clears_next = True
            else:
                self.clear()
        elif kind in OUTPUT_TYPES:
            self.facts["started"] = True
            if kind == "error":
                self.facts["error"] = json.loads(content).get("ename")
            self._append(_message(kind, content))
        else:
            return False
        return True

    def clear(self) -> None:
        """Drops the output so far."""
        self._clears_next = True
        self._append(None)

    def end(self, state: str) -> None:
        self.facts.update(state=state, endedAt=time.time())

    def take_change(self) -> Change:
        change = Change(
            id=self.id,
            path=self.path,
            cell=self.cell,
            plan=self.facts.get("step", {}).get("plan"),
            is_new=self._is_new,
            is_open=self.is_open,
            replaces=self._replaces,
            facts=dict(self.facts) if self.is_recorded else None,
            source=self.source,
            chunks=self._chunks,
        )
        self._is_new = self._replaces = False
        self._chunks = []
        return change

    def _append(self, message: bytes | None) -> None:
        if self._clears_next:
            self._clears_next = False
            self._chunks = [chunk for chunk in self._chunks if chunk.display]
            self._chunks.append(Chunk([CLEAR], clears=True))
        if message is None:
            return
        last = self._chunks[-1] if self._chunks else None
        if last is None or last.display or last.size + len(message) > CHUNK_BYTES:
            self._chunks.append(last := Chunk([]))
        last.messages.append(message)
        last.size += len(message)

    def _note_step(self, metadata: bytes) -> None:
        if "step" in self.facts:
            self.facts["step"] = self.facts["step"] | json.loads(metadata).get(ORDER_KEY, {})

    def _note_capture(self, content: bytes) -> None:
        if b'"msg_id"' in content:
            comm = json.loads(content)
            match comm["data"]:
                case {"state": {"msg_id": self.id}}:
                    self._capturing.add(comm["comm_id"])
                case {"state": {"msg_id": _}}:
                    self._capturing.discard(comm["comm_id"])


def _message(kind: str, content: bytes) -> bytes:
    return b'["%b",%b]' % (kind.encode(), content)
