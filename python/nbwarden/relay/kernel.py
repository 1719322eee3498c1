"""One kernel from its start to its end."""

from __future__ import annotations

import contextlib
import json
import os
import time
from typing import TYPE_CHECKING, Any, Literal

from .bursts import Burst
from .channels import Channels
from .confinement.support import obstacle, tracing_obstacle
from .system import TRANSPORT, Pipe, Process, Processes
from .unsent import UnsentText

if TYPE_CHECKING:
    from .confinement.supervisor import Supervisor

START_SECONDS = 60
#: For flushing files and running exit hooks.
GRACE_SECONDS = 3
HANDSHAKE_SECONDS = 0.02
#: What a kernel sent just before it died may still be in ZMQ's hands.
LAST_WORDS_SECONDS = 0.05
MESSAGES_A_TURN = 200
LARGEST_BACKLOG = 64 * 2**20
#: More than Node keeps of one cell.
LARGEST_RICH_BACKLOG = 128 * 2**20
DROP_NOTE = "\n[nbwarden: output cut here, because it came faster than it could be read]\n"
# IPython's history file is shared, and locked, by every kernel of the user's.
IPYKERNEL_FLAGS = ["--HistoryManager.hist_file=:memory:"]
# A notebook that uses argparse allows for the stock `-f FILE`, and not for the flags after it.
# A kernel that was not forked has loaded debugpy, which makes `breakpoint()` do nothing.
PREPARE = f"""\
import sys
if "pydevd" in str(getattr(sys.breakpointhook, "__module__", "")):
    sys.breakpointhook = sys.__breakpointhook__
if {IPYKERNEL_FLAGS[0]!r} in sys.argv:
    del sys.argv[sys.argv.index({IPYKERNEL_FLAGS[0]!r}):]
"""

Phase = Literal["starting", "ready", "leaving", "dying", "gone"]


def source_of(*path: str) -> str:
    with open(os.path.join(os.path.dirname(__file__), *path), encoding="utf-8") as file:
        return file.read()


class Kernel:
    """Tells Node `ready` once, unless it cannot start, and `exit` once."""

    def __init__(
        self, number: int, order: dict[str, Any], stem: str, pipe: Pipe, processes: Processes
    ) -> None:
        self._number = number
        self._order = order
        self._stem = stem
        self._pipe = pipe
        self._processes = processes
        self._spec = None
        if "kernelspec" in order:
            from .specs import launch_of

            self._spec = launch_of(order["kernelspec"])
        # Not every kernel speaks ipc. On tcp, another process may take a port first.
        is_ipykernel = not self._spec or any("ipykernel" in part for part in self._spec.argv)
        self._transport = TRANSPORT if is_ipykernel else "tcp"
        #: Why it runs without the confinement that was ordered.
        self._obstacle = obstacle() if order.get("ruleset") else None
        self._confines = bool(order.get("ruleset")) and not self._obstacle
        self._traces = bool(order.get("trace")) and not tracing_obstacle()
        self._supervisor: Supervisor | None = None
        may_fail = self._transport == "tcp" or (self._spec and (self._confines or self._traces))
        self._retries = 1 if may_fail else 0
        self.burst = Burst()
        #: Output was left unread in the last turn.
        self.has_more = False
        self._busy = False
        self._dropping_from: bytes | None = None
        self._launch()

    def _launch(self) -> None:
        self.channels = Channels(self._stem, self._transport)
        try:
            self.process = self._start_process(self.channels.connection_file)
        except OSError:
            self.channels.close()
            raise
        self._unsent = UnsentText(self.channels.connection_file)
        self.phase: Phase = "starting"
        self._problem: str | None = None
        self._implementation: str | None = None
        self._heard_iopub = False
        self._start_by = time.monotonic() + START_SECONDS
        #: When `advance` next has something to do.
        self.deadline: float | None = self._start_by
        self.channels.request("shell", "kernel_info_request", {})

    def _start_process(self, file: str) -> Process:
        cwd, env = self._order["cwd"], {**self._order["env"], "JPY_PARENT_PID": str(os.getpid())}
        if self._spec:
            env = self._spec.env | env
        if self._confines:
            env["NBWARDEN_SUPERVISOR"] = self._stem
        if self._confines or self._traces:
            self._supervisor = self._supervise(os.environ | env, cwd)
        supervisor = self._supervisor
        with supervisor.socket if supervisor else contextlib.nullcontext():
            if self._spec is None:
                python, arguments = self._order["python"], ["-f", file, *IPYKERNEL_FLAGS]
                start = (arguments, cwd, env, supervisor)
                server = self._order.get("preloaded")
                forked = self._processes.fork_preloaded(server, *start) if server else None
                return forked or self._processes.start_python(python, *start)
            argv = [part.replace("{connection_file}", file) for part in self._spec.argv]
            if "ipykernel_launcher" in argv:
                argv += IPYKERNEL_FLAGS
            return self._processes.start(argv, cwd, env, supervisor)

    def _supervise(self, environment: dict[str, str], cwd: str) -> Supervisor:
        from .confinement.supervisor import Supervisor

        tracer = None
        if self._traces:
            from .tracing.tracer import Tracer

            root, folder = self._order["trace"]["root"], os.path.dirname(self._stem)
            tracer = Tracer(root, environment, folder, self._processes.started_ns)
        ruleset = self._order["ruleset"] if self._confines else None
        return Supervisor(ruleset, tracer, environment, cwd, self._stem)

    def send(self, channel: str, parts: list[bytes]) -> None:
        self._busy = self._busy or b'"execute_request"' in parts[0]
        self.burst.note_request(parts[0])
        self.channels.send(channel, parts)

    def interrupt(self) -> None:
        if self._spec and self._spec.interrupt_by_message:
            self.channels.request("control", "interrupt_request", {})
        else:
            self.process.interrupt()

    def stop(self, gently: bool) -> None:
        self._retries = 0
        if gently and self.phase == "ready":
            if self._busy:
                self.interrupt()
            if self._implementation == "ipython":
                self._run_aside("shutdown", source_of("shutdown.py"))
            else:
                self.channels.request("control", "shutdown_request", {"restart": False})
            self.phase, self.deadline = "leaving", time.monotonic() + GRACE_SECONDS
        elif self.phase in ("starting", "ready"):
            self.phase, self.deadline = "leaving", time.monotonic()

    def read(self, channel: str) -> None:
        messages = list(self.channels.receive(channel, MESSAGES_A_TURN))
        if channel == "iopub":
            self.has_more = len(messages) == MESSAGES_A_TURN
        for parts in messages:
            if self.phase == "starting":
                self._shake_hands(channel, parts)
            elif self.channels.session.encode() not in parts[1] and (
                channel != "iopub" or self._admit(parts)
            ):
                self._unsent.note_output(parts)
                self.burst.note_message(parts[0])
                self._pipe.send(self._number, channel, parts)

    def advance(self, now: float) -> None:
        """Acts on the process's end and on deadlines."""
        due = self.deadline is not None and now >= self.deadline
        if self.process.status is not None and self.phase == "ready":
            self.phase, self.deadline = "dying", now + LAST_WORDS_SECONDS
        elif self.process.status is not None:
            if due or self.phase != "dying":
                self._finish()
        elif due and self.phase == "starting" and now < self._start_by:
            self.channels.request("shell", "kernel_info_request", {})
            self.deadline = self._start_by
        elif due:
            if self.phase == "starting":
                self._problem = f"it did not answer within {START_SECONDS}s"
            self.process.kill_group()
            self.deadline = now + 0.1
            if self.process.pid is None:
                # Its fork server hangs. Should it still be born, its lifeline is already cut.
                self._finish()

    def _run_aside(self, name: str, source: str) -> None:
        """Runs Python in an IPython kernel, and leaves no name, count or history there."""
        code = f"__import__('builtins').exec({source!r}, {{'__name__': {name!r}}})"
        self.channels.request("shell", "execute_request", {"code": code, "silent": True})

    def _shake_hands(self, channel: str, parts: list[bytes]) -> None:
        """IOPub drops what is sent before it has connected, so ask until it answers."""
        if channel == "iopub":
            self._heard_iopub = True
        else:
            self._implementation = json.loads(parts[3]).get("implementation", "")
            self.deadline = time.monotonic() + HANDSHAKE_SECONDS
        if self._heard_iopub and self._implementation is not None:
            self.phase, self.deadline = "ready", None
            if self._implementation == "ipython":
                self._run_aside("prepare", PREPARE)
                if self._supervisor:
                    self._run_aside("signals", source_of("confinement", "signals.py"))
                if self._traces:
                    self._run_aside("notes", source_of("tracing", "notes.py"))
                if "NBWARDEN_COVERAGE" in os.environ:
                    self._run_aside("measuring", source_of("measuring.py"))
            executable = self._spec.argv[0] if self._spec else self._order["python"]
            if self._supervisor:
                self._supervisor.enforcing = True
            details = {"executable": executable, "obstacle": self._obstacle}
            self._pipe.tell(self._number, "ready", details)

    def _admit(self, parts: list[bytes]) -> bool:
        """Drops output while Node is far behind, and puts a note in place of the first."""
        header, parent, _, content = parts[:4]
        if b'"status"' in header and b'"execute_request"' in parent:
            self._busy = b'"idle"' not in content
        elif b'"clear_output"' in header:
            # It takes the note with it.
            self._dropping_from = None
        elif self._pipe.unsent <= LARGEST_BACKLOG:
            self._dropping_from = None
        elif b'"stream"' in header or (
            b'display_data"' in header and self._pipe.unsent > LARGEST_RICH_BACKLOG
        ):
            if self._dropping_from == parent:
                return False
            self._dropping_from = parent
            note = {"name": "stderr", "text": DROP_NOTE}
            parts[0] = json.dumps(json.loads(header) | {"msg_type": "stream"}).encode()
            parts[3:] = [json.dumps(note).encode()]
        return True

    def _finish(self) -> None:
        self.process.kill_group()
        log = self.process.close_log()
        self.channels.close()
        if self.phase == "dying":
            for parts in self._unsent.recover():
                self._pipe.send(self._number, "iopub", parts)
        self._unsent.close()
        tracer = self._supervisor.tracer if self._supervisor else None
        if self._supervisor:
            self._supervisor.close()
            self._supervisor = None
        if self.phase == "starting" and self._retries:
            self._retries -= 1
            self._traces = False
            if self._confines:
                # Landlock rules out `sudo`, and the mounts of a container.
                self._confines, self._obstacle = False, "this kernel does not start under it"
            with contextlib.suppress(OSError):
                self._launch()
                return
        self.phase, self.deadline = "gone", None
        details = {"ending": self._problem or self.process.ending, "log": log}
        self._pipe.tell(self._number, "exit", {**details, "trace": tracer and tracer.result()})
