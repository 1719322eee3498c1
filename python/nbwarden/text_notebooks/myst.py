"""Finds the code in MyST that jupytext passes over: nested cells, loaded and included files."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from typing import Any

import nbformat
from jupytext.myst import get_parser, parse_directive_options
from mdit_py_plugins.colon_fence import colon_fence_plugin

from .document import Document, Line, Placed, Unrunnable, own_lines, text_of, with_source

DIRECTIVE = re.compile(r"\s*\{([\w:-]+)\}\s*(.*)")
#: What a directive that starts so holds is not Markdown.
LITERAL = re.compile(r"code|eval-rst|literal|math|mermaid|myst|raw|sourcecode")
#: Code between more backticks is only shown.
INLINE = re.compile(r"(``+).*?\1|\{eval\}`([^`]+)`|`[^`]*`")
PARSER = get_parser().use(colon_fence_plugin)

Found = tuple[int, int, list[Placed]]
"""The lines from the first to before the second are these cells."""


def has_cells(document: Document) -> bool:
    """Plain Markdown may only show such a cell."""
    trial = Document(document.path, document.text, has_pair=True)
    return "{code-cell}" in trial.text and any(code_in(trial, trial.lines()))


def all_cells(document: Document, placed: list[Placed]) -> list[Placed]:
    cells = []
    for each in placed:
        if each[0].cell_type == "markdown":
            cells += split(document, own_lines(each), each[0].metadata) or [each]
        else:
            cells.append(loaded(document, each) if each[0].cell_type == "code" else each)
    return cells


def path_of(document: Document, name: str, line: Line) -> str:
    """It counts from the file that names it."""
    inside = os.path.dirname(line.included[0]) if line.included else ""
    return os.path.join(document.folder, inside, name)


def loaded(document: Document, placed: Placed) -> Placed:
    cell, [start, *_] = placed
    if "load" not in cell.metadata:
        return placed
    document.is_rewritten = True
    path = path_of(document, str(cell.metadata.pop("load")), start)
    return with_source(cell, document.include(path, start))


def split(document: Document, lines: list[Line], metadata: Any) -> list[Placed]:
    """Markdown as several cells, or none if it holds no code."""

    def prose(part: list[Line]) -> list[Placed]:
        has_text = text_of(part).strip()
        return [with_source(nbformat.v4.new_markdown_cell(metadata=metadata), part)] * bool(
            has_text
        )

    cells, done = [], 0
    for start, end, found in code_in(document, lines):
        document.is_rewritten = True
        cells += [*prose(lines[done:start]), *found]
        done = end
    return cells and cells + prose(lines[done:])


def code_in(document: Document, lines: list[Line]) -> Iterator[Found]:
    for token in PARSER.parse(text_of(lines) + "\n"):
        start, end = token.map or (0, 0)
        if token.type == "inline" and not document.has_pair:
            if found := inline_code(lines[start:end]):
                yield end, end, found
        elif token.type in ("fence", "colon_fence"):
            directive = DIRECTIVE.match(token.info)
            name, argument = directive.groups() if directive else ("", "")
            texts = token.content.split("\n")[:-1]
            inside = [
                line.saying(text) for line, text in zip(lines[start + 1 :], texts, strict=False)
            ]
            if name == "code-cell":
                yield start, end, [code_cell(document, lines[start], inside)]
            elif name == "include":
                if found := included_cells(document, argument.strip(), lines[start], inside):
                    yield start, end, found
            elif not LITERAL.match(name) and (name or token.type == "colon_fence"):
                for first, last, found in code_in(document, inside):
                    yield start + 1 + first, start + 1 + last, found


def code_cell(document: Document, start: Line, inside: list[Line]) -> Placed:
    body, options = parse_directive_options(text_of(inside) + "\n", f"Line {start.number}: ")
    cell = nbformat.v4.new_code_cell(metadata=nbformat.from_dict(options))
    code = inside[len(inside) - len(body) :] if body else [start.saying("")]
    while len(code) > 1 and not code[0].text.strip():
        code = code[1:]
    return loaded(document, with_source(cell, code))


def inline_code(lines: list[Line]) -> list[Placed]:
    code = [line.saying(it) for line in lines for _, it in INLINE.findall(line.text) if it]
    return [with_source(nbformat.v4.new_code_cell(), code)] if code else []


def included_cells(document: Document, name: str, start: Line, inside: list[Line]) -> list[Placed]:
    options = parse_directive_options(text_of(inside) + "\n", f"Line {start.number}: ")[1]
    if not name.lower().endswith((".md", ".myst")) or options.keys() & {"literal", "code"}:
        return []
    lines = document.include(path_of(document, name, start), start)
    cells = split(document, lines, {})
    if cells and any(option.startswith(("start-", "end-", "lines")) for option in options):
        raise Unrunnable(start, f"a part of {name} cannot be run. Include the whole file")
    return cells
