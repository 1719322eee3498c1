"""The lines of a text notebook and of the files that it includes, and where each one is from."""

from __future__ import annotations

import os
from dataclasses import dataclass, field, replace
from typing import Any


class Unrunnable(Exception):
    """The text holds code that cannot be run as its author meant."""

    def __init__(self, line: Line, problem: str) -> None:
        inside = f" ({line.included[0]}, line {line.included[1]})" if line.included else ""
        super().__init__(f"line {line.number}{inside}: {problem}")


@dataclass(frozen=True)
class Line:
    text: str
    number: int
    """In the notebook's own file. For an included line, that of the line which includes it."""
    included: tuple[str, int] | None = None
    """The path from the notebook's folder, and the line in that file."""
    within: tuple[str, ...] = ()
    """The real paths of the included files that lead to it."""

    def saying(self, text: str) -> Line:
        return replace(self, text=text)


@dataclass
class Document:
    path: str
    text: str
    has_pair: bool = False
    """Whether jupytext pairs it with a `.ipynb`."""
    read_files: dict[str, str | None] = field(default_factory=dict)
    """The other files that its cells depend on, with their texts, or None if they are missing."""
    is_rewritten: bool = False
    """Whether it has other cells than jupytext finds in it."""

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)

    def lines(self) -> list[Line]:
        return [Line(text, number) for number, text in enumerate(self.text.split("\n"), 1)]

    def read(self, path: str) -> str | None:
        text = None
        if os.path.isfile(path):
            with open(path, encoding="utf-8-sig", newline="") as file:
                text = file.read()
        self.read_files[os.path.normpath(path)] = text
        return text and text.replace("\r\n", "\n").replace("\r", "\n")

    def include(self, path: str, at: Line) -> list[Line]:
        """The lines of the file that this line names."""
        name, real = os.path.relpath(path, self.folder), os.path.realpath(path)
        if real in at.within or real == os.path.realpath(self.path):
            raise Unrunnable(at, f"{name} includes itself")
        try:
            text = self.read(path)
        except (OSError, UnicodeError) as error:
            raise Unrunnable(at, f"{name} cannot be read: {error}") from None
        if text is None:
            raise Unrunnable(at, f"there is no file {name}")
        return [
            Line(line, at.number, (name, number), (*at.within, real))
            for number, line in enumerate(text.rstrip().split("\n"), 1)
        ]


Placed = tuple[Any, list[Line]]
"""A cell, and the line that each line of its source is from."""


def text_of(lines: list[Line]) -> str:
    return "\n".join(line.text for line in lines)


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def place(cells: list[Any], lines: list[Line]) -> list[Placed]:
    """Finds each cell in the lines that it was read from. jupytext keeps no positions."""

    def bare(source: str) -> list[str]:
        return [line.lstrip("#/' \t").rstrip() for line in source.split("\n")]

    texts, placed, at = bare(text_of(lines)), [], 0
    for cell in cells:
        wanted, start = bare(cell.source), at
        # A cell magic such as `%%bash` may stand in the cell's marker, and blank lines be dropped.
        for skipped in (0, 1)[: len(wanted)] if cell.source.strip() else ():
            rest = wanted[skipped:]
            starts = (n for n in range(at, len(texts)) if texts[n] == rest[0])
            found = next((n for n in starts if texts[n : n + len(rest)] == rest), None)
            if found is not None:
                start, at = found - skipped, found + len(rest)
                break
        own = [lines[min(start + n, len(lines) - 1)] for n in range(len(wanted))]
        placed.append((cell, own))
    return placed


def own_lines(placed: Placed) -> list[Line]:
    """The cell's source, with each line's origin."""
    cell, origins = placed
    return [line.saying(text) for line, text in zip(origins, cell.source.split("\n"), strict=True)]


def with_source(cell: Any, lines: list[Line]) -> Placed:
    cell.source = text_of(lines)
    return cell, lines
