"""Answers the calls of one confined or traced kernel, on a thread of the relay."""

from __future__ import annotations

import contextlib
import errno
import fcntl
import json
import os
import select
import socket
import struct
import threading
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .calls import Call, is_changing, read_call
from .databases import WriteAheadLogs, engine_of
from .rules import Denial, Rules, is_futile
from .scratch import Scratch, is_optional, is_within

if TYPE_CHECKING:
    from ..tracing.tracer import Tracer

# From linux/seccomp.h.
_RECEIVE, _SEND, _ADD_DESCRIPTOR = 0xC0502100, 0xC0182101, 0x40182103
_NOTIFICATION = struct.Struct("=QIIiIQ6q")
_RESPONSE = struct.Struct("=QqiI")
_DESCRIPTOR = struct.Struct("=QIIII")
_CONTINUE = 1
_SET_FLAGS, _SYNC_WAKE_UP = 0x40082104, 1


class Supervisor:
    """kernelside/confinement.py is the other end of its two files."""

    def __init__(
        self,
        ruleset: dict[str, Any] | None,
        tracer: Tracer | None,
        environment: Mapping[str, str],
        cwd: str,
        stem: str,
    ) -> None:
        self.confines = ruleset is not None
        self.tracer = tracer
        if ruleset is not None:
            project = os.path.realpath(ruleset["root"])
            self._places = os.path.realpath(cwd), project
            self._rules = Rules(ruleset, Scratch(environment, project, os.path.dirname(stem)))
        self._logs = WriteAheadLogs()
        self._files = contextlib.ExitStack()
        self._denials = self._open(f"{stem}.denials", "ab")
        self._replacements = self._open(f"{stem}.replacements", "a+b")
        #: False while the kernel starts: its launcher and the user's start-up files are trusted.
        self.enforcing = False
        #: For `restrict`. Whoever starts the kernel closes it.
        self.socket, ours = socket.socketpair()
        threading.Thread(target=self._serve, args=[ours], daemon=True).start()

    def close(self) -> None:
        self._logs.clear_away()
        for file in (self._denials, self._replacements):
            Path(file.name).unlink(missing_ok=True)

    def _open(self, path: str, mode: str) -> Any:
        return self._files.enter_context(open(path, mode, buffering=0))

    def _serve(self, kernel: socket.socket) -> None:
        # Once the listener is closed, every call that would wait for it fails.
        with self._files, kernel:
            for listener in socket.recv_fds(kernel, 1, 1)[1]:
                kernel.close()
                self._files.callback(os.close, listener)
                if self.tracer:
                    # From Linux 6.6, this makes each of the many calls several times faster.
                    with contextlib.suppress(OSError):
                        fcntl.ioctl(listener, _SET_FLAGS, _SYNC_WAKE_UP)
                waiting = select.poll()
                waiting.register(listener, select.POLLIN)
                while waiting.poll()[0][1] != select.POLLHUP:
                    # The caller may be interrupted or killed at any point.
                    with contextlib.suppress(OSError):
                        self._answer_next(listener)

    def _answer_next(self, listener: int) -> None:
        notification = bytearray(_NOTIFICATION.size)
        fcntl.ioctl(listener, _RECEIVE, notification)
        ticket, pid, _, number, _, _, *registers = _NOTIFICATION.unpack(notification)
        if self.tracer and (error := self.tracer.observe(pid, number, registers, self.enforcing)):
            return _respond(listener, ticket, error=error)
        if not (self.confines and is_changing(number, registers)):
            return _respond(listener, ticket, flags=_CONTINUE)
        try:
            call = read_call(pid, number, registers)
        except OSError:
            return _respond(listener, ticket, flags=_CONTINUE)
        path = call.paths[-1]
        is_nameless = path.endswith(" (deleted)") and not os.path.lexists(path)
        enforcing = self.enforcing
        if not enforcing:
            self._rules.note_start_up(call)
        judged = enforcing and not is_nameless
        if (call.action == "open" and _is_device(path)) or (judged and is_futile(call)):
            _respond(listener, ticket, flags=_CONTINUE)
        elif judged and not self._admits(call):
            _respond(listener, ticket, error=errno.EACCES)
        elif call.action == "attributes":
            # Landlock does not cover these.
            _respond(listener, ticket, flags=_CONTINUE)
        elif call.action == "open" and Path(path).is_fifo():
            # It waits for a reader, who may have calls to make first.
            threading.Thread(target=_make, args=[listener, ticket, call], daemon=True).start()
        else:
            _make(listener, ticket, call)

    def _admits(self, call: Call) -> bool:
        if call.action in ("delete", "rename"):
            announced = self._replacements.read().split(b"\0")
            self._rules.removable.update(map(os.fsdecode, announced))
        denial = self._rules.judge(call)
        if denial is None:
            return True
        only_opens = call.action == "open" and call.flags & (os.O_RDWR | os.O_TRUNC) == os.O_RDWR
        engine = engine_of(denial.path) if only_opens else None
        if engine == "duckdb":
            # It cannot do with less, and makes no change without a log, which it is denied.
            return True
        is_log = only_opens and self._logs.provide(denial.path)
        if not (is_log or is_optional(denial.path)):
            # SQLite goes on to open the file for reading.
            self._report(denial, is_tentative=engine == "sqlite")
        return False

    def _report(self, denial: Denial, is_tentative: bool) -> None:
        cwd, project = self._places
        shown = (
            os.path.relpath(denial.path, cwd) if is_within(denial.path, project) else denial.path
        )
        # A kernel cannot send the lone surrogates of an undecodable name.
        names = [name.encode(errors="backslashreplace").decode() for name in (denial.path, shown)]
        self._denials.write(f"{json.dumps([denial.effect, *names, is_tentative])}\n".encode())


def _is_device(path: str) -> bool:
    return is_within(path, "/proc") or Path(path).is_char_device()


def _respond(listener: int, ticket: int, value: int = 0, error: int = 0, flags: int = 0) -> None:
    with contextlib.suppress(OSError):
        fcntl.ioctl(listener, _SEND, _RESPONSE.pack(ticket, value, -error, flags))


def _make(listener: int, ticket: int, call: Call) -> None:
    try:
        value = call.make()
        if call.action == "open":
            value = _hand_over(listener, ticket, value, call.flags & os.O_CLOEXEC)
    except OSError as failure:
        _respond(listener, ticket, error=failure.errno or errno.EIO)
    else:
        _respond(listener, ticket, value)


def _hand_over(listener: int, ticket: int, descriptor: int, flags: int) -> int:
    """Returns the descriptor's number in the caller."""
    try:
        request = bytearray(_DESCRIPTOR.pack(ticket, 0, descriptor, 0, flags))
        return int(fcntl.ioctl(listener, _ADD_DESCRIPTOR, request))
    finally:
        os.close(descriptor)
