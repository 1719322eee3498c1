"""Reads Quarto and R Markdown. jupytext's reader for Quarto would need that program."""

from __future__ import annotations

import os
import re
from typing import Any

import jupytext
import nbformat
import yaml

from .chunks import CHUNK, MASK, Flattener, project_root, unmasked, unread_chunks
from .document import (
    Document,
    Line,
    Placed,
    Unrunnable,
    mapping,
    own_lines,
    place,
    text_of,
    with_source,
)

FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)
OPTION = re.compile(r"#\s?\| ?(.*)")
OWN_OPTION = re.compile(r"#\s?\|\s*(timeout|memory)\b", re.IGNORECASE)
#: knitr's options that take a chunk's code from elsewhere.
BORROWING_OPTIONS = ("child", "code", "ref.label", "ref-label")


def read(document: Document, config: Any) -> tuple[Any, list[Placed]]:
    is_quarto = document.path.lower().endswith(".qmd")
    lines = document.lines()
    front = FRONT_MATTER.match(document.text)
    end = front[0].rstrip().count("\n") + 1 if front else 0
    head, body = lines[:end], Flattener(document).flatten(lines[end:])
    options = mapping(front and yaml.safe_load(front[1]))
    if is_quarto:
        text = text_of(body).lstrip("\n")
        notebook = jupytext.reads(text, {"extension": ".Rmd", "comment_magics": False})
        take_kernel(notebook, options.get("jupyter"))
        if front:
            notebook.cells.insert(0, nbformat.v4.new_raw_cell(front[0].strip()))
    else:
        notebook = jupytext.reads(text_of(head + body), {"extension": ".Rmd"}, config=config)
    unread = [unread_chunks(cell.source) for cell in notebook.cells]
    for cell in notebook.cells:
        cell.source = cell.source.replace(MASK, "")
    placed = place(notebook.cells, unmasked(head + body))
    defaults = execution_defaults(document, options) if is_quarto else {}
    for at, each in enumerate(placed):
        if each[0].cell_type == "code":
            placed[at] = apply_options(document, each, defaults)
        else:
            refuse_unread([own_lines(each)[line] for line in unread[at]], defaults)
    return notebook, placed


def take_kernel(notebook: Any, jupyter: object) -> None:
    language = notebook.metadata.pop("jupytext", {}).get("main_language", "python")
    notebook.metadata.update(mapping(jupyter))
    if isinstance(name := notebook.metadata.pop("kernel", jupyter), str):
        notebook.metadata.kernelspec = {"name": name}
    notebook.metadata.setdefault("language_info", {"name": language})


def execution_defaults(document: Document, front_matter: dict[str, Any]) -> dict[str, Any]:
    """From the project's file, those of the folders down to the notebook, and the front matter."""
    folder, root, files = document.folder, project_root(document.folder), []
    while root:
        files.append(os.path.join(folder, "_metadata"))
        if folder == root:
            files.append(os.path.join(root, "_quarto"))
            break
        folder = os.path.dirname(folder)
    texts = (document.read(f"{f}.yml") or document.read(f"{f}.yaml") for f in reversed(files))
    defaults: dict[str, Any] = {}
    for options in [*(mapping(yaml.safe_load(text or "")) for text in texts), front_matter]:
        defaults |= {name: options[name] for name in ("eval", "error") if name in options}
        defaults |= mapping(options.get("execute"))
    return defaults


def refuse_unread(starts: list[Line], defaults: dict[str, Any]) -> None:
    for line in starts:
        chunk = CHUNK.search(line.text)
        is_off = defaults.get("eval") is False or re.search(r"\beval\s*=\s*F", line.text)
        if chunk and not is_off:
            language = chunk["language"]
            raise Unrunnable(
                line, f"a {{{language}}} cell cannot be run. To only show it, write {{.{language}}}"
            )


def apply_options(document: Document, placed: Placed, defaults: dict[str, Any]) -> Placed:
    cell, lines = placed[0], own_lines(placed)
    start = int(lines[0].text.startswith("%%"))
    while start < len(lines) and not lines[start].text.strip():
        start += 1
    end = start
    while end < len(lines) and OPTION.match(lines[end].text):
        end += 1
    options = defaults | dict(cell.metadata) | options_in(lines[start:end])
    tag(cell, options)
    if options.get("eval") is False:
        return placed
    if borrowing := next((name for name in BORROWING_OPTIONS if name in options), None):
        raise Unrunnable(lines[0], f"the option {borrowing} cannot be followed. Put the code here")
    if isinstance(name := options.get("file"), str):
        document.is_rewritten = True
        loaded = document.include(os.path.join(document.folder, name.strip("'\"")), lines[0])
        return with_source(cell, lines[:end] + loaded)
    magic = next((at for at in range(end, len(lines)) if lines[at].text.strip()), end)
    if end > start and text_of(lines[magic:]).startswith("%%"):
        # IPython wants the magic first, and Quarto sends no option lines. Ours may follow it.
        document.is_rewritten = True
        kept = [line for line in lines[start:end] if OWN_OPTION.match(line.text)]
        return with_source(cell, [*lines[:start], lines[magic], *kept, *lines[magic + 1 :]])
    return placed


def options_in(lines: list[Line]) -> dict[str, Any]:
    try:
        return mapping(yaml.safe_load(OPTION.sub(r"\1", text_of(lines))))
    except yaml.YAMLError as error:
        # knitr also takes them as R's arguments.
        if not any(re.match(r"#\s?\|\s*[\w.-]+\s*=", line.text) for line in lines):
            problem = getattr(error, "problem", error)
            raise Unrunnable(lines[0], f"the options are not valid YAML: {problem}") from None
        return {}


def tag(cell: Any, options: dict[str, Any]) -> None:
    own = options.get("tags") or []
    tags = [
        *cell.metadata.get("tags", []),
        *(own if isinstance(own, list) else [own]),
        *(["raises-exception"] if options.get("error") is True else []),
        *(["skip-execution"] if options.get("eval") is False else []),
    ]
    if tags:
        cell.metadata.tags = list(dict.fromkeys(map(str, tags)))
