"""Recovers what a kernel printed, but had not sent when it died.

The kernel copies each text that a cell writes into a journal (kernelside/output/unsent.py). Each
half of it is a run of records, then zeros. A record is `RECORD_HEAD`, then the text in UTF-8.
"""

from __future__ import annotations

import bisect
import contextlib
import heapq
import itertools
import json
import os
import struct
from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

#: Each half must be a whole number of pages, however large a system's are.
HALF = 2**20
STREAMS = ["stdout", "stderr"]
#: The time, the stream's number and the length of the text in bytes.
RECORD_HEAD = struct.Struct("<dBI")
#: So much of a message's end shows where in the journal it stopped.
COMPARED_CHARACTERS = 10_000

Message = list[bytes]


class Record(NamedTuple):
    time: float
    stream: int
    text: str


def records_in(half: bytes) -> Iterator[Record]:
    start = 0
    while start + RECORD_HEAD.size < len(half):
        at, stream, length = RECORD_HEAD.unpack_from(half, start)
        if not at or stream >= len(STREAMS):
            return
        start += RECORD_HEAD.size + length
        yield Record(at, stream, half[start - length : start].decode(errors="replace"))


def date_of(header: bytes) -> float:
    return datetime.fromisoformat(json.loads(header)["date"].replace("Z", "+00:00")).timestamp()


def message_to(request: bytes, name: str, text: str) -> Message:
    header = json.loads(request) | {"msg_id": os.urandom(16).hex(), "msg_type": "stream"}
    content = {"name": name, "text": text}
    return [json.dumps(header).encode(), request, b"{}", json.dumps(content).encode()]


class UnsentText:
    def __init__(self, connection_file: str) -> None:
        self._path = f"{connection_file}.unsent"
        #: The `busy` of the latest execute request. Later ones may have waited in the queue.
        self._busy: Message | None = None
        self._last_heard: dict[int, Message] = {}
        try:
            # Written in full: a kernel that met a full disk through its map would crash.
            with open(self._path, "wb") as file:
                file.write(bytes(2 * HALF))
        except OSError:
            self.close()

    def note_output(self, message: Message) -> None:
        header, parent, _, content = message[:4]
        if b'"stream"' in header:
            self._last_heard[int(b'"stderr"' in content[:20])] = message
        elif b'"status"' in header and b'"busy"' in content and b'"execute_request"' in parent:
            self._busy = message
            self._last_heard.clear()

    def recover(self) -> list[Message]:
        """The stream messages that the dead kernel still owed to its last request."""
        try:
            with open(self._path, "rb") as file:
                found = [*records_in(file.read(HALF)), *records_in(file.read(HALF))]
        except OSError:
            return []
        # Only ipykernel writes there, and other kernels' dates may have any form.
        if not found or self._busy is None:
            return []
        began, request = date_of(self._busy[0]), self._busy[1]
        records = [record for record in found if record.time > began and record.text]
        records.sort(key=lambda record: record.time)
        streams = (self._unsent_of(stream, records) for stream in range(len(STREAMS)))
        unsent = heapq.merge(*streams, key=lambda record: record.time)
        return [
            message_to(request, STREAMS[stream], "".join(record.text for record in run))
            for stream, run in itertools.groupby(unsent, key=lambda record: record.stream)
        ]

    def close(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._path)

    def _unsent_of(self, stream: int, records: list[Record]) -> list[Record]:
        """ipykernel takes the text and dates its message later, and the cell prints meanwhile."""
        records = [record for record in records if record.stream == stream]
        if stream not in self._last_heard:
            return records
        header, _, _, content = self._last_heard[stream][:4]
        sent_at = date_of(header)
        earlier = [record.text for record in records if record.time <= sent_at]
        end = json.loads(content).get("text", "")[-COMPARED_CHARACTERS:]
        start = "".join(earlier).rfind(end)
        if start < 0:
            # A forked child has printed it.
            return records[len(earlier) :]
        lengths = list(itertools.accumulate(map(len, earlier)))
        return records[bisect.bisect_left(lengths, start + len(end)) + 1 :]
