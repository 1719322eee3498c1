"""Sees what a cell logs, since no variable shows a logger's level or its handlers."""

from __future__ import annotations

import io
import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack
from types import FrameType
from typing import Any

from ..executions.observer import Observer
from .buffers import digest_of_text
from .contents import is_users
from .files import signature_of
from .reasons import NotSaved, Outdated
from .settings import deep_digest


def _handlers_of(logger: Any) -> Iterator[logging.Handler]:
    while logger:
        yield from (it for it in logger.handlers if not isinstance(it, logging.NullHandler))
        logger = logger.propagate and logger.parent


def _describe(handler: logging.Handler) -> object:
    formatter = handler.formatter or logging.Formatter()
    own = [deep_digest(it) for it in (formatter, *handler.filters) if is_users(it)]
    target = getattr(handler, "baseFilename", getattr(handler, "stream", None) is sys.stdout)
    layout = formatter._fmt, formatter.datefmt
    return type(handler).__name__, handler.level, len(handler.filters), target, layout, own


def _digest(name: str) -> str:
    logger = logging.getLogger(name)
    filters = [deep_digest(it) if is_users(it) else type(it).__name__ for it in logger.filters]
    handlers = list(map(_describe, _handlers_of(logger)))
    return digest_of_text(repr((logger.getEffectiveLevel(), logger.disabled, filters, handlers)))


def check(saved: dict[str, str]) -> None:
    for name, digest in saved.items():
        if _digest(name) != digest:
            raise Outdated("setting", name=f"the logger {name}")


def _keeps_records(handler: logging.Handler) -> bool:
    """Or sends them away. Any other shows them, or writes to a file."""
    if isinstance(handler, logging.FileHandler):
        return False
    is_in_memory = isinstance(getattr(handler, "stream", None), io.StringIO)
    return is_in_memory or is_users(handler) or type(handler).__module__ == "logging.handlers"


class Logs:
    """Of one execution."""

    def __init__(self, observer: Observer) -> None:
        self.obstacle: NotSaved | None = None
        self._observer = observer
        self._asked: set[tuple[logging.Logger, int]] = set()

    def watch(self, undo: ExitStack) -> None:
        kind: Any = logging.Logger
        is_enabled_for = kind.isEnabledFor

        def stand_in(logger: logging.Logger, level: int) -> Any:
            if (logger, level) not in self._asked:
                self._observer.note(self._note, sys._getframe(1), logger, level)
            return is_enabled_for(logger, level)

        kind.isEnabledFor = stand_in
        undo.callback(setattr, kind, "isEnabledFor", is_enabled_for)
        # They were opened earlier, so no event tells of a write, least of all a worker's.
        handlers = (reference() for reference in vars(logging)["_handlerList"])
        paths = [it.baseFilename for it in handlers if isinstance(it, logging.FileHandler)]
        undo.callback(self._check_files, {path: signature_of(path) for path in paths})

    def conditions(self) -> dict[str, str]:
        if self.obstacle:
            raise self.obstacle
        for logger, level in self._asked:
            handlers = _handlers_of(logger) if logger.isEnabledFor(level) else ()
            if any(level >= it.level and _keeps_records(it) for it in handlers):
                raise NotSaved("module-state", name=f"the logger {logger.name}")
        return {name: _digest(name) for name in sorted({it.name for it, _ in self._asked})}

    def _note(self, frame: FrameType, logger: logging.Logger, level: int) -> None:
        if self._observer.holders(frame) is not None:
            self._asked.add((logger, level))

    def _check_files(self, before: dict[str, object]) -> None:
        for path, signature in before.items():
            if signature_of(path) != signature:
                self.obstacle = NotSaved("append", path=self._observer.places.shown(path))
