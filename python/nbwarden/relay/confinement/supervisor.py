"""Answers the calls of one confined or traced kernel, on a thread of the relay."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import socket
import threading
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ...kernelside.guard.rules.paths import is_within
from .calls import Call, is_changing, read_call
from .databases import WriteAheadLogs, engine_of
from .listener import Listener
from .openings import Openings
from .proxy import Proxy
from .rules import Denial, Rules, is_futile
from .scratch import Scratch, is_optional
from .shortcut import Shortcut

if TYPE_CHECKING:
    from ..tracing.tracer import Tracer


class Supervisor:
    """kernelside/runtime/confinement.py is the other end of its two files."""

    def __init__(
        self,
        ruleset: dict[str, Any] | None,
        tracer: Tracer | None,
        environment: Mapping[str, str],
        cwd: str,
        stem: str,
    ) -> None:
        self.tracer = tracer
        self._confines = ruleset is not None
        self._frees_programs = bool(ruleset and ruleset.get("programs"))
        self._openings: Openings | None = None
        if ruleset is not None:
            project = os.path.realpath(ruleset["root"])
            self._places = os.path.realpath(cwd), project
            self._scratch = Scratch(environment, project, os.path.dirname(stem))
            self._rules = Rules(ruleset, self._scratch)
            self._shortcut = Shortcut(self._rules.temporary, self._read_announcements)
            # Programs inherit Landlock, and nobody can list their files. The filter holds alone.
            if not self._frees_programs:
                self._openings = Openings(self._rules.openable())
        #: The process that runs cells, which a kernelspec's command may have started as its child.
        self._kernel_pid: int | None = None
        self._logs = WriteAheadLogs()
        self._files = contextlib.ExitStack()
        self._denials = self._open(f"{stem}.denials", "ab")
        self._announcements = self._open(f"{stem}.announcements", "a+b")
        self._announcements_path = os.path.realpath(self._announcements.name)
        #: False while the kernel starts: its launcher and the user's start-up files are trusted.
        self.enforcing = False
        #: For `restrict`. Whoever starts the kernel closes it.
        self.socket, ours = socket.socketpair()
        rulesets = [self._openings.ruleset] if self._openings else []
        socket.send_fds(ours, [b"\0"], rulesets)
        for descriptor in rulesets:
            os.close(descriptor)
        threading.Thread(target=self._serve, args=[ours], daemon=True).start()

    def close(self) -> None:
        self._logs.clear_away()
        for file in (self._denials, self._announcements):
            Path(file.name).unlink(missing_ok=True)

    def _open(self, path: str, mode: str) -> Any:
        return self._files.enter_context(open(path, mode, buffering=0))

    def _serve(self, kernel: socket.socket) -> None:
        with self._files, kernel, contextlib.suppress(ConnectionError):
            for descriptor in socket.recv_fds(kernel, 1, 1)[1]:
                kernel.close()
                self._listener = Listener(descriptor)
                self._files.callback(self._listener.close)
                self._proxy = Proxy(self._listener)
                for ticket, pid, number, registers in self._listener.calls():
                    try:
                        self._answer(ticket, pid, number, registers)
                    except OSError as failure:
                        self._listener.answer(ticket, error=failure.errno or errno.EIO)

    def _answer(self, ticket: int, pid: int, number: int, registers: Sequence[int]) -> None:
        listener, enforcing = self._listener, self.enforcing
        if self.tracer and (error := self.tracer.observe(pid, number, registers, enforcing)):
            listener.answer(ticket, error=error)
        elif (
            not self._confines
            or self._shortcut.admits(pid, number, registers)
            or not is_changing(number, registers)
            or self._is_program(pid)
        ):
            listener.let_through(ticket)
        else:
            try:
                call = read_call(pid, number, registers)
            except OSError:
                return listener.let_through(ticket)
            if not self._proxy.repeat(ticket, pid, call):
                self._decide(ticket, pid, call, enforcing)

    def _decide(self, ticket: int, pid: int, call: Call, enforcing: bool) -> None:
        path = call.paths[-1]
        if self._kernel_pid is None and path == self._announcements_path:
            self._kernel_pid = pid
            self._files.enter_context(self._shortcut.following(pid))
        if not enforcing:
            self._rules.note_start_up(call)
        is_nameless = path.endswith(" (deleted)") and not os.path.lexists(path)
        judged = enforcing and not is_nameless
        if (call.action == "open" and _is_device(path)) or (judged and is_futile(call)):
            self._listener.let_through(ticket)
        elif judged and not self._admits(call):
            self._listener.answer(ticket, error=errno.EACCES)
        elif self._openings is None or (not is_nameless and self._openings.admit(call)):
            self._note_folder(os.path.dirname(path))
            self._listener.let_through(ticket)
        elif call.action == "attributes":
            # Landlock does not cover these.
            self._listener.let_through(ticket)
        else:
            self._proxy.make(ticket, pid, call)

    def _note_folder(self, folder: str) -> None:
        is_own = self._rules.is_temporary(folder)
        if (is_own or self._scratch.is_for_temporary_files(folder)) and (
            self._openings is None or self._openings.cover(folder, removing=True)
        ):
            self._shortcut.folders[folder] = is_own

    def _is_program(self, pid: int) -> bool:
        """Whether the thread is of a process that the kernel was allowed to start."""
        return (
            self._frees_programs
            and self._kernel_pid not in (None, pid)
            and not os.path.exists(f"/proc/{self._kernel_pid}/task/{pid}")
        )

    def _read_announcements(self) -> None:
        for announced in os.fsdecode(self._announcements.read()).split("\0")[:-1]:
            paths = self._rules.temporary if announced[0] == "T" else self._rules.removable
            paths.add(announced[1:])

    def _admits(self, call: Call) -> bool:
        self._read_announcements()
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
