"""Records a block and raises it."""

from __future__ import annotations

import linecache
import sys
import traceback
from types import FrameType
from typing import Any, NoReturn

from ...runtime.authorship import is_users
from . import scope
from .stack import frames

MAX_BLOCKS = 20
MAX_TEXT = 1000
# A loop that swallows blocks is halted once it repeats one so often, or has met MAX_BLOCKS.
MAX_REPEATS = 3
_ACTIONS = {
    "write": "write {name}",
    "write-into": "write into {name}",
    "delete": "delete {name}",
    "run": "run `{name}`",
    "spawn": "start another process ({name})",
    "connect": "connect to {name}",
    "live-call": "reach {target} (blocked {name})",
}


class _Brief(BaseException):
    def _render_traceback_(self) -> list[str]:
        """IPython shows this in place of a traceback through the library and the guard."""
        lines = [
            f"line {number}: {linecache.getline(frame.f_code.co_filename, number).strip()}"
            for frame, number in traceback.walk_tb(self.__traceback__)
            if frame.f_globals is sys.modules["__main__"].__dict__
        ]
        return [*lines[-5:], f"\x1b[31m{type(self).__name__}\x1b[0m: {self}"]


class Blocked(_Brief, Exception):
    """Safe mode stopped an effect. It is no OSError, which libraries retry or work around."""


class Halted(_Brief):
    """A block that `except Exception` does not catch."""


def describe(effect: str, target: str, kind: str, name: str) -> scope.Block:
    """The block of an effect that a right could allow. `name` is what a person is shown."""
    action = _ACTIONS[kind].format(name=name, target=target)
    block = _block(effect, target, f"this cell tried to {action}", True)
    return {**block, "reason": {"kind": kind, "name": _printable(name)}}


def refuse(watch: scope.Watch, effect: str, target: str, message: str) -> NoReturn:
    """Stops what no right can allow."""
    stop(watch, _block(effect, target, message, False))


def _block(effect: str, target: str, message: str, grantable: bool) -> scope.Block:
    return {
        "effect": effect,
        "target": _printable(target),
        "message": _printable(message),
        "grantable": grantable,
    }


def stop(watch: scope.Watch, block: scope.Block) -> NoReturn:
    watch, message = scope.blamed(watch), block["message"]
    key = scope.key_of(block)
    if key in watch.blocks or len(watch.blocks) < MAX_BLOCKS:
        watch.record(block)
        attempts = watch.attempts[key] = watch.attempts.get(key, 0) + 1
        if attempts <= MAX_REPEATS:
            raise Blocked(message)
    watch.halts += 1
    if watch.halts > MAX_REPEATS:
        # Only a bare `except:` gets this far, so the error is raised again inside that handler.
        for frame in frames():
            if is_users(frame):
                raise_again(frame, "line", Halted(message))
                break
    raise Halted(message)


def raise_again(frame: FrameType, event: str, error: BaseException) -> None:
    """Raise `error` at the frame's next trace event of that kind, unless a debugger traces."""

    def trace(_: FrameType, kind: str, __: Any) -> Any:
        if kind in (event, "return"):
            sys.settrace(None)
        if kind == event:
            raise error
        return trace

    if sys.gettrace() is None:
        frame.f_trace = trace
        sys.settrace(lambda *_: None)


def _printable(text: str) -> str:
    """An undecodable file name holds lone surrogates, which a kernel cannot send."""
    text = text.encode(errors="backslashreplace").decode()
    return text if len(text) <= MAX_TEXT else text[:MAX_TEXT] + "…"
