"""Notes how a cell failed, at which line and with which variables, or that it asked to exit."""

from __future__ import annotations

import linecache
import traceback
from collections.abc import Iterator
from contextlib import suppress
from types import FrameType
from typing import Any

from ..runtime import ipython
from ..runtime.authorship import is_users

Json = dict[str, Any]

LONGEST_ERROR = 10_000
LONGEST_LINE = 500


class Failure:
    def __init__(self, code: str, namespace: Json, shows_variables: bool) -> None:
        self.error: Json | None = None
        self.place: Json | None = None
        self.exited = False
        self._code = code
        self._namespace = namespace
        self._shows_variables = shows_variables

    def is_exit(self, error: BaseException | None) -> bool:
        """A library that exits, as `unittest.main` does, does not speak for the author."""
        if not isinstance(error, SystemExit) or error.code not in (None, 0):
            return False
        ipython.drop_own_frames(error.__traceback__)
        frames = [frame for frame, _ in traceback.walk_tb(error.__traceback__)]
        return bool(frames) and frames[-1].f_globals is self._namespace

    def note(self, error: BaseException) -> None:
        if self.is_exit(error):
            self.exited = True
            return
        try:
            # A syntax error's own text names a temporary file.
            value = error.msg if isinstance(error, SyntaxError) else str(error)
        except Exception:
            value = ""
        value = ipython.sendable(str(value)[:LONGEST_ERROR])
        self.error = {"name": type(error).__name__, "value": value}
        self.place = self._locate(error)
        if self.place and self._shows_variables:
            # They are a help, and must never take the place of the error.
            with suppress(Exception):
                self.place["variables"] = self._variables(error, self.place["source"])

    def _variables(self, error: BaseException, source: str) -> list[Json]:
        from .operands import variables_at

        positions = [
            (frame, number)
            for frame, number in traceback.walk_tb(error.__traceback__)
            if frame.f_globals is self._namespace
            or (is_users(frame) and not frame.f_code.co_filename.startswith("<"))
        ]
        starts = (
            at
            for at, (frame, number) in enumerate(positions)
            if self._text_at(frame, number) == source
        )
        return variables_at(positions[next(starts, 0) :], self._namespace, self._lines_of)

    def _locate(self, error: BaseException) -> Json | None:
        """IPython drops leading blank lines and rewrites magics, so the text has a say too."""
        lines = self._code.splitlines()
        texts = [line.strip() for line in lines]
        blanks = next((at for at, text in enumerate(texts) if text), 0)
        positions = list(self._positions(error))
        matches = (
            at
            for number, text in positions
            for at in (*range(number + blanks - 1, len(texts)), *range(len(texts)))
            if text and texts[at] == text
        )
        at = next(matches, positions[0][0] + blanks - 1 if positions else -1)
        if not 0 <= at < len(texts):
            return None
        return {"line": at + 1, "source": ipython.sendable(texts[at][:LONGEST_LINE])}

    def _positions(self, error: BaseException) -> Iterator[tuple[int, str]]:
        """The notebook's lines on the way to the error, outermost first."""
        for frame, number in traceback.walk_tb(error.__traceback__):
            if frame.f_globals is self._namespace and number:
                yield number, self._text_at(frame, number)
        if isinstance(error, SyntaxError) and error.lineno:
            yield error.lineno, (error.text or "").strip()

    def _text_at(self, frame: FrameType, number: int) -> str:
        return "".join(self._lines_of(frame)[number - 1 : number]).strip()

    def _lines_of(self, frame: FrameType) -> list[str]:
        file = frame.f_code.co_filename
        if not file.startswith("<timed "):
            return linecache.getlines(file)
        # IPython keeps no copy of what `%%time` runs.
        body = self._code.partition("%%time")[2].partition("\n")[2]
        return body.lstrip("\r\n").splitlines(keepends=True)
