"""Starts kernel processes, learns how they end, and leaves none behind, on POSIX.

What kernel.py and loop.py use of it, windows/processes.py has too.
"""

from __future__ import annotations

import contextlib
import json
import os
import signal
import socket
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .confinement.support import on_own_thread
from .log_tail import LogTail
from .preloading.request import PreloadRequest

if TYPE_CHECKING:
    from .confinement.supervisor import Supervisor

FORK_SERVER = os.path.join(os.path.dirname(os.path.abspath(__file__)), "fork_server.py")
PR_SET_CHILD_SUBREAPER = 36

# Leaves a shell in the kernel's process group that ends that group, its own, when the lifeline
# (standard input) closes. So a kernel and its children go even if the relay is killed.
WATCHDOG = (
    "exec 3<&0 </dev/null; (trap '' INT TERM HUP; (read _ <&3; kill -KILL 0) >/dev/null 2>&1 &)"
)


class Process:
    """A kernel, which leads a process group of its own."""

    def __init__(self, lifeline: int, log: int) -> None:
        #: None while a fork server has yet to fork it.
        self.pid: int | None = None
        #: The exit code, or a signal's number negated.
        self.status: int | None = None
        #: Its standard output and error.
        self.log = log
        self._is_log_open = True
        self._log_tail = LogTail()
        self._lifeline: int | None = lifeline

    @property
    def ending(self) -> str:
        status = self.status or 0
        if status >= 0:
            return f"exit code {status}"
        names = {number.value: number.name for number in signal.Signals}
        return f"signal {names.get(-status, -status)}"

    def readers(self) -> dict[int, Callable[[], None]]:
        """The descriptors to wait on, and what reads each."""
        return {self.log: self._read_log} if self._is_log_open else {}

    def close_log(self) -> str:
        self._read_log()
        os.close(self.log)
        return str(self._log_tail)

    def _read_log(self) -> None:
        with contextlib.suppress(BlockingIOError):
            data = os.read(self.log, 1 << 16)
            self._is_log_open = bool(data)
            self._log_tail.add(data)

    def interrupt(self) -> None:
        self.signal_group(signal.SIGINT)

    def signal_group(self, number: int) -> None:
        if self.pid is not None and self.status is None and is_own_child(self.pid):
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.pid, number)

    def kill_group(self) -> None:
        self.signal_group(signal.SIGKILL)
        if self._lifeline is not None:
            os.close(self._lifeline)
            self._lifeline = None


def is_own_child(pid: int) -> bool:
    """A child's id is ours until we reap it, which `Process.status` records."""
    if not hasattr(os, "waitid"):
        # Without fork servers, which need Linux, every kernel was spawned by this process.
        return True
    try:
        os.waitid(os.P_PID, pid, os.WEXITED | os.WNOHANG | os.WNOWAIT)
    except ChildProcessError:
        return False
    return True


def adopt_orphans() -> bool:
    """Makes this process the parent of every descendant whose own parent has gone."""
    if sys.platform != "linux":
        return False
    try:
        import ctypes
    except ImportError:
        return False
    return bool(ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)


def own_children() -> list[int]:
    children = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        if is_own_child(int(name)):
            children.append(int(name))
    return children


class ForkServer:
    def __init__(self) -> None:
        self.socket, self.own_end = socket.socketpair(type=socket.SOCK_SEQPACKET)
        #: None until it is born, and again once it has been reaped.
        self.pid: int | None = None
        #: What it has been asked to fork.
        self.expected: deque[Process | ForkServer] = deque()

    def fork(self, child: Process | ForkServer, request: object, descriptors: list[int]) -> bool:
        """False if this server has ended."""
        try:
            socket.send_fds(self.socket, [json.dumps(request).encode()], descriptors)
        except OSError:
            return False
        self.expected.append(child)
        return True


class Processes:
    def __init__(self) -> None:
        #: No fork server is older.
        self.started_ns = time.time_ns()
        self._adopts = adopt_orphans()
        self._fork_servers: dict[tuple[str, str], ForkServer] = {}
        self._preloaded: dict[int | None, ForkServer] = {}
        self._leaving: list[ForkServer] = []
        self._preload_requests: list[PreloadRequest] = []
        self._running: dict[int, Process] = {}
        # Popen reaps a child that it is no longer asked about, so each is kept until we have.
        self._spawned: dict[int, subprocess.Popen[bytes]] = {}

    def __enter__(self) -> Processes:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self._running.values():
            process.kill_group()
        self._kill_strays(spare=set())

    def warm_up(self, python: str) -> ForkServer | None:
        """This interpreter's fork server; None where a fork would differ from a new process."""
        search_path = os.environ.get("PYTHONPATH")
        # A relative entry counts from the folder where Python starts.
        if not self._adopts or (
            search_path and not all(map(os.path.isabs, search_path.split(os.pathsep)))
        ):
            return None
        # Environments share an executable, and one environment has several names for it.
        key = os.path.realpath(os.path.dirname(python)), os.path.realpath(python)
        if key not in self._fork_servers:
            server = ForkServer()
            with server.own_end as theirs:
                popen = subprocess.Popen(
                    [python, FORK_SERVER, str(theirs.fileno())],
                    pass_fds=[theirs.fileno()],
                    stderr=subprocess.DEVNULL,
                )
            self._fork_servers[key], self._spawned[popen.pid] = server, popen
        return self._fork_servers[key]

    def preload(
        self, number: int, order: dict[str, Any], cwd: str, on_answer: Callable[[Any], None]
    ) -> None:
        """Starts a fork server that has imported some libraries, as a fork of another."""
        parent = self._preloaded.get(order.get("parent")) or self.warm_up(order["python"])
        server = self._preloaded[number] = ForkServer()
        answer = PreloadRequest(on_answer)
        self._preload_requests.append(answer)
        request = {"modules": order["modules"], "env": order["env"], "cwd": cwd}
        with server.own_end:
            if parent:
                parent.fork(server, request, [server.own_end.fileno(), answer.servers_end])
        os.close(answer.servers_end)

    def unload(self, number: int) -> None:
        """That server ends once it has forked what it was asked to."""
        if server := self._preloaded.pop(number, None):
            server.socket.shutdown(socket.SHUT_WR)
            self._leaving.append(server)

    def fork_preloaded(
        self,
        number: int,
        arguments: list[str],
        cwd: str,
        env: dict[str, str],
        supervisor: Supervisor | None,
    ) -> Process | None:
        """None if that server has ended."""
        return self._fork_kernel(self._preloaded.get(number), arguments, cwd, env, supervisor)

    def start_python(
        self,
        python: str,
        arguments: list[str],
        cwd: str,
        env: dict[str, str],
        supervisor: Supervisor | None,
    ) -> Process:
        forked = self._fork_kernel(self.warm_up(python), arguments, cwd, env, supervisor)
        argv = [python, "-m", "ipykernel_launcher", *arguments]
        return forked or self.start(argv, cwd, env, supervisor)

    def _fork_kernel(
        self,
        server: ForkServer | None,
        arguments: list[str],
        cwd: str,
        env: dict[str, str],
        supervisor: Supervisor | None,
    ) -> Process | None:
        if server is None:
            return None
        request: dict[str, object] = {
            "arguments": arguments,
            "cwd": cwd,
            "env": env,
            "watchdog": WATCHDOG,
        }
        if supervisor:
            request["traces"] = bool(supervisor.tracer)
        process, inherited = self._plumb()
        lent = [supervisor.socket.fileno()] if supervisor else []
        is_asked = server.fork(process, request, inherited + lent)
        for descriptor in inherited:
            os.close(descriptor)
        if is_asked:
            return process
        process.kill_group()
        os.close(process.log)
        return None

    def start(
        self, argv: list[str], cwd: str, env: dict[str, str], supervisor: Supervisor | None
    ) -> Process:
        """With a supervisor, the process is confined or traced."""
        process, (lifeline, log) = self._plumb()

        def spawn() -> subprocess.Popen[bytes]:
            if supervisor:
                from .confinement.restrict import restrict

                restrict(supervisor.socket, bool(supervisor.tracer))
            return subprocess.Popen(
                ["/bin/sh", "-c", f'{WATCHDOG}; exec "$@" 3<&-', "nbwarden", *argv],
                cwd=cwd,
                env={**os.environ, **env},
                stdin=lifeline,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

        try:
            popen = on_own_thread(spawn)
        finally:
            os.close(lifeline)
            os.close(log)
        process.pid = popen.pid
        self._spawned[popen.pid] = popen
        self._running[popen.pid] = process
        return process

    def awaited(self) -> list[int]:
        """The descriptors on which a new process's id will come, or a new server's answer."""
        births = [server.socket.fileno() for server in self._servers() if server.expected]
        return births + [request.descriptor for request in self._preload_requests]

    def collect(self) -> None:
        """Brings every process's `pid` and `status` up to date."""
        ended = []
        with contextlib.suppress(ChildProcessError):
            while (child := os.waitpid(-1, os.WNOHANG))[0]:
                ended.append(child)
        # An id is sent before its kernel becomes our child, so none in `ended` is missed.
        for server in self._servers():
            self._read_births(server)
        for pid, wait_status in ended:
            status = os.waitstatus_to_exitcode(wait_status)
            if pid in self._spawned:
                self._spawned.pop(pid).returncode = status
            if pid in self._running:
                self._running.pop(pid).status = status
            for server in self._servers():
                server.pid = None if server.pid == pid else server.pid
        for server in [it for it in self._leaving if not (it.pid or it.expected)]:
            self._leaving.remove(server)
            server.socket.close()
        self._preload_requests = [it for it in self._preload_requests if not it.read()]

    def sweep(self) -> None:
        """Ends what left a kernel's process group. Whose it was is unknown, so none may run."""
        if not self._running and not self.awaited():
            self._kill_strays(spare={*self._spawned, *(it.pid for it in self._servers() if it.pid)})

    def _servers(self) -> list[ForkServer]:
        return [*self._fork_servers.values(), *self._preloaded.values(), *self._leaving]

    def _read_births(self, server: ForkServer) -> None:
        while server.expected:
            try:
                reply = server.socket.recv(64, socket.MSG_DONTWAIT)
            except BlockingIOError:
                return
            except ConnectionError:
                reply = b""
            process = server.expected.popleft()
            if isinstance(process, ForkServer):
                process.pid = int(reply) if reply else None
            elif reply:
                process.pid = int(reply)
                self._running[process.pid] = process
            else:
                process.status = 1

    def _kill_strays(self, spare: set[int]) -> None:
        # Each one that dies hands its own children to us.
        while self._adopts and (strays := set(own_children()) - spare):
            for pid in strays:
                try:
                    os.kill(pid, signal.SIGKILL)
                except PermissionError:
                    spare.add(pid)
            for pid in strays - spare:
                os.waitpid(pid, 0)

    @staticmethod
    def _plumb() -> tuple[Process, list[int]]:
        """A process to be, and the ends of its lifeline and its log that it inherits."""
        their_lifeline, lifeline = os.pipe()
        log, their_log = os.pipe()
        os.set_blocking(log, False)
        return Process(lifeline, log), [their_lifeline, their_log]
