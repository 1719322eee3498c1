"""Decides on each effect of a guarded cell. A check returns if the effect may happen."""

from __future__ import annotations

import os
import re
from collections.abc import Collection
from functools import cached_property
from typing import Any
from urllib.parse import unquote, urlsplit

from . import harmless, scope
from .block import block
from .hosts import DEFAULT_PORTS, address, is_listed, split_host
from .paths import is_within, is_within_any, resolve
from .scope import Origin, Permit, Watch
from .stack import Call, calls, frames, is_inside, without_runners

_ANYTHING = Permit(frozenset({"write", "delete", "process", "network"}), None)
_URL = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)


class Judge:
    def __init__(self, watch: Watch) -> None:
        self.watch = watch
        self._order = watch.order
        # A writer may clear away its own lock or partial file without a grant to delete.
        self._created: set[str] = set()

    def write(self, path: Any, dir_fd: int | None = None, follow: bool = True) -> None:
        if not harmless.is_no_file(path):
            self._write(resolve(path, dir_fd, follow))

    def write_to(self, sink: Any) -> None:
        """For a native writer, which takes a path, a URL, or an open file that needs no check."""
        if not isinstance(sink, (str, bytes, os.PathLike)):
            return
        text = os.fsdecode(sink)
        if text.startswith("file://"):
            self.write(unquote(urlsplit(text).path))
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
        self.write(destination, destination_fd, follow=False)
        self.delete(source, source_fd)

    def delete(self, path: Any, dir_fd: int | None = None) -> None:
        place = resolve(path, dir_fd, follow=False)
        if not os.path.lexists(place) or place in self._created or self._may("delete", place):
            return
        block(self.watch, "delete", place, f"blocked delete of {place}")

    def process(self, command: str) -> None:
        if self._is_granted("process") or harmless.is_probe(self._stack()):
            return
        command = _shell_escape() or command
        block(self.watch, "process", command, f"blocked process: {command}")

    def network(
        self,
        host: str,
        port: int | None = None,
        *,
        aliases: Collection[str] = (),
        any_port: bool = False,
        what: str = "network access",
    ) -> None:
        if (
            self._is_granted("network")
            or any(is_listed(self._order["okHosts"], n, port, any_port) for n in (host, *aliases))
            or harmless.is_plumbing(self._stack())
        ):
            return
        target = address(host.lower(), port)
        block(self.watch, "network", target, f"blocked {what} to {target}")

    def local_socket(self, path: str) -> None:
        if "\0" not in path and harmless.is_scratch(resolve(path)):
            return
        if not any(call.module == "multiprocessing.connection" for call in self._stack()):
            self.network(path.replace("\0", "@"))

    def may_write_throughout(self, path: str) -> bool:
        """Whether every part of the cell may write there, whatever function it is in."""
        return self._is_free("write", path) or self._covers(self.watch.permit, "write", path)

    def permits(self) -> Origin:
        """All that the running code holds: by inheritance, by its cell, and by its callers."""
        held = {self.watch.permit, *(scope.origin() or ())}
        functions, allow = self._order["functions"], self._order["allow"]
        if functions or allow:
            stack = without_runners(self._stack())
            names = {call.name.partition(".")[0] for call in stack if call.in_notebook}
            held.update(Permit.of(functions[name]) for name in names if name in functions)
            if any(is_inside(n.strip(), stack, self.watch.user_ns) for n in allow):
                held.add(_ANYTHING)
        return frozenset(held)

    def _write(self, path: str, is_folder: bool = False) -> None:
        if not self._may("write", path, is_folder):
            block(self.watch, "write", path, f"blocked write to {path}")
        if not os.path.lexists(path):
            self._created.add(path)

    def _may(self, effect: str, path: str, is_folder: bool = False) -> bool:
        return (
            self._is_free(effect, path, is_folder)
            or self._covers(self.watch.permit, effect, path, is_folder)
            or any(self._covers(permit, effect, path, is_folder) for permit in self.permits())
            or harmless.is_cache(path, is_folder, self._stack(), self.watch.root)
        )

    def _is_free(self, effect: str, path: str, is_folder: bool = False) -> bool:
        return (
            effect in self._order["okEffects"]
            or is_within_any(path, self._dests)
            or (is_folder and any(is_within(dest, path) for dest in self._dests))
            or harmless.is_scratch(path)
        )

    def _covers(self, permit: Permit, effect: str, path: str, is_folder: bool = False) -> bool:
        if effect not in permit.effects:
            return False
        if permit.targets is None or is_within(path, self.watch.root):
            return True
        for text in filter(None, permit.targets):
            target = os.path.join(self.watch.start_dir, os.path.expanduser(text))
            for place in (resolve(target), resolve(target, follow=False)):
                # `np.save` and `savefig` add an extension to the name that was shown.
                extended = effect == "write" and os.path.splitext(path)[0] == place
                if extended or is_within(path, place) or (is_folder and is_within(place, path)):
                    return True
        return False

    def _is_granted(self, effect: str) -> bool:
        return (
            effect in self._order["okEffects"]
            or effect in self.watch.permit.effects
            or any(effect in permit.effects for permit in self.permits())
        )

    def _stack(self) -> list[Call]:
        return calls(self.watch.user_ns)

    @cached_property
    def _dests(self) -> set[str]:
        return {self.watch.from_root(dest) for dest in self._order["okDests"] if dest.strip()}


def _shell_escape() -> str | None:
    """`!cmd` forks before it says what it will run."""
    for frame in frames():
        if frame.f_globals.get("__name__") == "IPython.utils._process_posix":
            return frame.f_locals.get("cmd")
    return None
