"""Decides on each effect of guarded code. A check returns if the effect may happen."""

from __future__ import annotations

import os
import re
import threading
from collections.abc import Callable, Collection, Iterator
from functools import cached_property, partial
from typing import Any, cast
from urllib.parse import unquote, urlsplit

from . import harmless, scope
from .block import MAX_BLOCKS, Blocked, describe, stop
from .hosts import DEFAULT_PORTS, address, is_listed, split_host
from .paths import is_within, resolve
from .programs import WORKER, exact_line, is_child, same_program
from .rights import Permit, escape
from .scope import Block, Watch
from .shell import read_cmd_line, read_line
from .stack import Call, calls, is_inside, without_runners

_EFFECTS = ("write", "delete", "process", "network")
_ANYTHING = Permit([{"effect": effect, "target": None} for effect in _EFFECTS], "")
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)


class Judge:
    def __init__(self, watch: Watch) -> None:
        self.watch = watch
        self._order = watch.order
        self._replaced: set[str] = set()
        self._functions: dict[str, Permit] = {}
        self._denied: set[tuple[str, str]] = set()
        self._question = threading.RLock()
        self._is_asking = False

    def write(self, path: Any, dir_fd: int | None = None, follow: bool = True) -> str | None:
        """Returns where the path leads, if that is a file."""
        if harmless.is_no_file(path):
            return None
        place = resolve(path, dir_fd, follow)
        self._write(place)
        return place

    def write_tree(self, path: Any) -> None:
        """For a native writer that fills a folder with files of its own naming."""
        place = resolve(path)
        pattern = f"{escape(place)}/**"

        def is_allowed() -> bool:
            # Only a right to all that is below the folder matches so odd a name.
            return self._may("write", os.path.join(place, "\x01", "\x01"))

        if not is_allowed():
            block = describe("write", place, "write-into", self._shown(place))
            self._ask({**block, "pattern": pattern}, pattern, is_allowed)

    def replace(self, path: Any) -> None:
        """For a writer that removes the old file in order to make it anew."""
        self.write(path)
        if os.path.isfile(path):
            self._replaced.add(resolve(path, follow=False))

    def write_to(self, sink: Any) -> None:
        """For a native writer, which takes a path, a URL, or an open file that needs no check."""
        if not isinstance(sink, (str, bytes, os.PathLike)):
            return
        text = os.fsdecode(sink)
        if text.startswith("file://"):
            path = unquote(urlsplit(text).path)
            self.write(path[1:] if os.name == "nt" and path[2:3] == ":" else path)
        elif _URL.match(text):
            self.read_from(text)
        else:
            self.write(os.path.expanduser(text))

    def read_from(self, source: Any) -> None:
        """For a native reader, which may be given a URL."""
        if isinstance(source, str) and _URL.match(source) and not source.startswith("file://"):
            host, port = split_host(source)
            if host:
                self.network(host, port or DEFAULT_PORTS.get(source.partition(":")[0].lower()))

    def make_folders(self, path: Any) -> None:
        if not os.path.lexists(path):
            self._write(resolve(path), is_folder=True)

    def make_folder(self, path: Any, dir_fd: int | None) -> None:
        folder = resolve(path, dir_fd, follow=False)
        # `makedirs` and `mkdir(parents=True)` try folders that the system will refuse anyway.
        if not os.path.lexists(folder) and os.path.isdir(os.path.dirname(folder)):
            self._write(folder, is_folder=True)

    def move(self, source: Any, destination: Any, source_fd: int, destination_fd: int) -> None:
        old = resolve(source, source_fd, follow=False)
        new = resolve(destination, destination_fd, follow=False)
        self._write(new)
        try:
            self.delete(old)
        finally:
            if old not in self.watch.created and not harmless.is_scratch(old):
                # It is an older file under its new name too.
                self.watch.created.discard(new)
                self._replaced.discard(new)

    def delete(self, path: Any, dir_fd: int | None = None) -> None:
        """A folder is judged with all that it holds, before any of that is gone."""
        place = resolve(path, dir_fd, follow=False)

        def is_allowed() -> bool:
            return all(self._is_own(each) or self._may("delete", each) for each in _tree(place))

        if os.path.lexists(place) and not is_allowed():
            block = describe("delete", place, "delete", self._shown(place))
            if os.path.islink(place) or not os.path.isdir(place):
                self._ask({**block, "isFile": True}, escape(place), is_allowed)
            else:
                self._ask(block, f"{escape(place)}/**", is_allowed)

    def process(self, command: str, program: str | None = None) -> None:
        """With no `program`, the process is a worker that runs Python."""
        name = program or WORKER

        is_allowed = partial(self._may_run, name)
        if not is_allowed() and not harmless.is_probe(self._stack()):
            block = describe("process", command, "run" if program else "spawn", command)
            self._ask({**block, "program": name}, name, is_allowed)

    def shell_line(self, line: str, folder: str = "") -> None:
        """Each program and redirection counts. `folder` is where the shell starts."""
        if self._may_run(exact_line(line)):
            return
        parts = read_cmd_line(line) if os.name == "nt" else read_line(line)
        if parts is None:
            return self.process(line, exact_line(line))
        checks: list[Callable[[], object]] = [
            partial(self.process, line, program) for program in parts.programs
        ]
        for output in parts.outputs:
            checks.append(partial(self.write, os.path.join(folder, os.path.expanduser(output))))
        self._check_all(checks)

    def _check_all(self, checks: list[Callable[[], object]]) -> None:
        """Where nobody is asked, all that is missing gets reported at once."""
        stopped = None
        for check in checks:
            try:
                check()
            except Blocked as error:
                stopped = stopped or error
                if self.watch.ask is not None:
                    break
        if stopped is not None:
            raise stopped

    def signal(self, pid: int, number: int) -> None:
        """Code that may start a process may end it. So may the kernel as it cleans up."""
        may_start = any(permit.targets("process") for permit in self._held())
        if not (
            (may_start or scope.is_lasting() or self.watch is not scope.active) and is_child(pid)
        ):
            self.process(f"kill -{number} {pid}", "kill")

    def network(
        self,
        host: str,
        port: int | None = None,
        *,
        aliases: Collection[str] = (),
        any_port: bool = False,
        what: str | None = None,
    ) -> None:
        target = address(host if host.startswith(("/", "@")) else host.lower(), port)

        def is_allowed() -> bool:
            return any(
                permit.covers_all("network")
                or target in (hosts := permit.targets("network"))
                or any(is_listed(hosts, name, port, any_port) for name in (host, *aliases))
                for permit in self._held()
            )

        if not is_allowed() and not harmless.is_plumbing(self._stack()):
            block = describe("network", target, "live-call" if what else "connect", what or target)
            self._ask(block, target, is_allowed)

    def local_socket(self, path: str) -> None:
        if "\0" not in path and harmless.is_scratch(resolve(path)):
            return
        if not any(call.module == "multiprocessing.connection" for call in self._stack()):
            self.network(path.replace("\0", "@"))

    def may_write_throughout(self, path: str) -> bool:
        """Whether every part of the cell may write there, whatever function it is in."""
        return harmless.is_scratch(path) or any(
            permit.covers("write", path) for permit in (self._policy, *self.watch.permits)
        )

    def is_approved_to_write(self, path: str) -> bool:
        """Whether the cell's approval names this very file."""
        return any(permit.names("write", path) for permit in self.watch.permits)

    def permits(self) -> frozenset[Permit]:
        """All that the running code holds: by inheritance, by its cell, and by its callers."""
        inherited = scope.origin()
        held = {*self.watch.permits, *(inherited.permits if inherited else ())}
        functions, allow = self._order["functions"], self._order["allow"]
        if functions or allow:
            stack = without_runners(self._stack())
            names = {call.name.partition(".")[0] for call in stack if call.in_notebook}
            held.update(self._function_permit(name) for name in names if name in functions)
            if any(is_inside(name.strip(), stack, self.watch.user_ns) for name in allow):
                held.add(_ANYTHING)
        return frozenset(held)

    def _function_permit(self, name: str) -> Permit:
        permit = Permit(self._order["functions"][name], self.watch.start_dir)
        return self._functions.setdefault(name, permit)

    def _held(self) -> Iterator[Permit]:
        """Those that need no look at the stack come first."""
        yield self._policy
        yield from self.watch.permits
        yield from self.permits() - self.watch.permits

    def _write(self, path: str, is_folder: bool = False) -> None:
        def is_allowed() -> bool:
            return self._may("write", path, is_folder) or self._is_temporary(path)

        is_new = not os.path.lexists(path)
        if not is_allowed() and not (is_new and self._databases.covers("write", path)):
            block = describe("write", path, "write", self._shown(path))
            self._ask(block, escape(path), is_allowed)
        self.watch.created.note_write(path, is_new)

    def _is_own(self, path: str) -> bool:
        return path in self.watch.created or path in self._replaced

    def _may_run(self, name: str) -> bool:
        return any(
            permit.covers_all("process")
            or any(same_program(name, each) for each in permit.targets("process"))
            for permit in self._held()
        )

    def _may(self, effect: str, path: str, is_folder: bool = False) -> bool:
        return (
            harmless.is_scratch(path)
            or any(permit.covers(effect, path, is_folder) for permit in self._held())
            or harmless.is_cache(path, is_folder, self._stack(), self.watch.root)
        )

    def _is_temporary(self, path: str) -> bool:
        """A lock or a partial copy beside a file that may be written, and no data of the user's."""
        is_unused = self._is_own(path) or not os.path.lexists(path) or _is_empty_file(path)
        return is_unused and any(permit.has_temporary(path) for permit in self._held())

    def _ask(self, block: Block, target: str, is_allowed: Callable[[], bool]) -> None:
        """Returns if the person allows the effect. `target` is the narrowest right to it."""
        watch, effect = self.watch, block["effect"]
        if watch.ask is not None and len(watch.blocks) < MAX_BLOCKS:
            with self._question:
                # Another thread may have had the answer meanwhile.
                if is_allowed():
                    return
                ask = watch.ask
                if ask is not None and not self._is_asking and (effect, target) not in self._denied:
                    self._is_asking = True
                    try:
                        rights = ask(block)
                    finally:
                        self._is_asking = False
                    if rights:
                        own = {"effect": effect, "target": target}
                        watch.permits |= {Permit([own, *rights], watch.start_dir)}
                        return
                    self._denied.add((effect, target))
        stop(watch, block)

    def _shown(self, path: str) -> str:
        folder, root = os.path.realpath(self.watch.start_dir), self.watch.root
        if is_within(path, folder) or (is_within(path, root) and is_within(folder, root)):
            return os.path.relpath(path, folder) if path != folder else path
        return os.path.relpath(path, root) if is_within(path, root) and path != root else path

    def _stack(self) -> list[Call]:
        return calls(self.watch.user_ns)

    @cached_property
    def _policy(self) -> Permit:
        return Permit.of_policy(self._order, self.watch.root)

    @cached_property
    def _databases(self) -> Permit:
        """One cell connects, which makes an empty file, and another is approved to fill it."""
        return Permit(self._order.get("databases", ()), self.watch.start_dir)


def _tree(path: str) -> Iterator[str]:
    yield path
    for folder, folders, files in () if os.path.islink(path) else os.walk(path):
        yield from (os.path.join(folder, name) for name in (*folders, *files))


def _is_empty_file(path: str) -> bool:
    return os.path.isfile(path) and os.path.getsize(path) == 0


def judge_of(watch: Watch) -> Judge:
    return cast(Judge, watch.judge)


def bequest() -> scope.Origin:
    """The origin of work that the running code starts."""
    inherited = scope.origin()
    if inherited is None or inherited.watch is None:
        return scope.UNGUARDED
    return scope.Origin(inherited.watch, judge_of(scope.active or inherited.watch).permits())
