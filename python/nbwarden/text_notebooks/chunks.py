"""Finds the code in Quarto and R Markdown: chunks at any depth, included files and inline code.

jupytext knows only chunks with three backticks at the start of a line, so all are written so.
"""

from __future__ import annotations

import os
import re
from collections.abc import Iterator

from .document import Document, Line

FENCE = re.compile(
    r"(?P<indent>[ \t>]*(?:(?:[-*+]|\d+[.)]) +)?)"
    r"(?P<mark>`{3,}|~{3,})[ \t]*(?P<info>[^`]*?)[ \t]*$"
)
#: Braces with one of these start a diagram, or text that is only shown.
SHOWN = """asis asy bibliography block block2 cat comment conjecture corollary css definition dot
    embed example exercise index lemma mermaid ojs proof proposition remark solution theorem tikz
    verbatim""".split()  # noqa: SIM905
CHUNK = re.compile(rf"\{{(?!(?:{'|'.join(SHOWN)})\b)(?P<language>[A-Za-z]\w*).*\}}$")
INCLUDE = re.compile(r"""(?P<indent>[ \t]*)\{\{<\s*include\s+(["']?)(?P<path>.+?)\2\s*>\}\}\s*$""")
#: Code between more backticks is only shown.
INLINE = re.compile(r"(``+).*?\1|`(?:\{(\w+)\}|(r))[ \t]+([^`]+)`|`[^`]*`")
#: Starts a line that jupytext must not take for a fence, or for the end of a paragraph.
MASK = "\ufdd0"


def project_root(folder: str) -> str | None:
    while not any(
        os.path.isfile(os.path.join(folder, f"_quarto.{end}")) for end in ("yml", "yaml")
    ):
        folder, below = os.path.dirname(folder), folder
        if folder == below:
            return None
    return folder


def included_by(document: Document, line: Line) -> list[Line] | None:
    """Quarto pastes a file in, so paths inside that count from the notebook's folder too."""
    found = INCLUDE.match(line.text)
    if not found:
        return None
    name, folder = found["path"], document.folder
    if name.startswith("/"):
        name, folder = name.lstrip("/"), project_root(folder) or folder
    lines = document.include(os.path.join(folder, name), line)
    return [each.saying(found["indent"] + each.text) for each in lines]


def with_includes(document: Document, lines: list[Line]) -> list[Line]:
    pasted = []
    for line in lines:
        included = included_by(document, line)
        document.is_rewritten |= included is not None
        pasted += [line] if included is None else with_includes(document, included)
    return pasted


def fenced(opening: re.Match[str], lines: Iterator[Line]) -> tuple[list[Line], list[Line]]:
    """The lines inside a fence, and its closing line if it has one."""
    deepest, mark = len(opening["indent"]) + 3, opening["mark"]
    closing = re.compile(rf"[ \t>]{{0,{deepest}}}{mark}{mark[0]}*[ \t]*$")
    inside: list[Line] = []
    for line in lines:
        if closing.match(line.text):
            return inside, [line]
        inside.append(line)
    return inside, []


def masked(line: Line) -> Line:
    return line.saying(MASK + line.text)


def as_chunk(start: Line, header: str, code: list[Line]) -> list[Line]:
    inside = [masked(line) if line.text.startswith("```") else line for line in code]
    return [start.saying(f"```{header}"), *inside, start.saying("```")]


class Flattener:
    def __init__(self, document: Document) -> None:
        self._chunks = 0
        self._document = document
        self._inline: dict[str, list[Line]] = {}
        self._languages: set[str] = set()

    def flatten(self, lines: list[Line]) -> list[Line]:
        return [*self._walk(lines), *self._inline_chunks()]

    def _walk(self, lines: list[Line]) -> list[Line]:
        flat: list[Line] = []
        rest = iter(lines)
        for line in rest:
            if fence := FENCE.match(line.text):
                inside, closing = fenced(fence, rest)
                if fence["mark"][0] == "`" and (chunk := CHUNK.match(fence["info"])):
                    self._languages.add(chunk["language"].lower())
                    flat += [*self._inline_chunks(), *self._chunk(line, fence, inside)]
                else:
                    flat += map(masked, [line, *inside, *closing])
            elif (included := included_by(self._document, line)) is not None:
                before = self._chunks
                pasted = self._walk(included)
                has_code = self._chunks > before
                self._document.is_rewritten |= has_code
                flat += pasted if has_code else [line]
            else:
                self._note_inline(line)
                flat.append(masked(line) if line.text.startswith("```") else line)
        return flat

    def _chunk(self, start: Line, fence: re.Match[str], inside: list[Line]) -> list[Line]:
        indent = re.compile(rf"^[ \t{'>' * ('>' in fence['indent'])}]{{0,{len(fence['indent'])}}}")
        code = [line.saying(indent.sub("", line.text)) for line in inside]
        self._document.is_rewritten |= bool(fence["indent"])
        self._chunks += 1
        return as_chunk(start, fence["info"], with_includes(self._document, code))

    def _note_inline(self, line: Line) -> None:
        # The cells of a pair are those that Jupyter shows, which runs no inline code.
        if not self._document.has_pair:
            for _, braced, knitr, code in INLINE.findall(line.text):
                if code:
                    self._inline.setdefault((braced or knitr).lower(), []).append(line.saying(code))

    def _inline_chunks(self) -> list[Line]:
        """The inline code since the last chunk. Text in a language that no chunk has is prose."""
        inline, self._inline = self._inline, {}
        flat = []
        for language, code in inline.items():
            if language in self._languages:
                flat += as_chunk(code[0], f"{{{language}}}", code)
        return flat


def unmasked(lines: list[Line]) -> list[Line]:
    return [line.saying(line.text.removeprefix(MASK)) for line in lines]


def unread_chunks(source: str) -> list[int]:
    """The places of the chunks in a Markdown cell that still has its masks."""
    return [at for at, line in enumerate(source.split("\n")) if line.startswith("```{")]
