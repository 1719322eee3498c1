"""Turns text notebooks into nbformat for the command line, through jupytext.

Standard input is a JSON list of paths and texts, and standard output has a result for each.
"""

from __future__ import annotations

import hashlib
import json
import os
import re
import sys
from collections import Counter
from typing import Any

import jupytext
import nbformat
import yaml
from jupytext.combine import combine_inputs_with_outputs
from jupytext.config import (
    find_jupytext_configuration_file,
    load_jupytext_configuration_file,
    notebook_formats,
)
from jupytext.paired_paths import InconsistentPath, paired_paths

QUARTO_FENCE = re.compile(r"^(`{3,})[ \t]*(\{.*\})[ \t]*$", re.MULTILINE)
#: Other braces start a diagram, or code that is only shown.
QUARTO_CELL = re.compile(r"\{(?!(mermaid|dot|ojs)\b)[A-Za-z]")
QUARTO_OPTIONS = re.compile(r"(?:%%.*\n)?\s*((?:#\s?\|.*\n?)*)")
FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)\n---[ \t]*(?:\n|$)", re.DOTALL)


def config_for(path: str) -> Any:
    """A `.jupytext.py` is left out: it is code, and would run unguarded."""
    file = find_jupytext_configuration_file(path)
    return load_jupytext_configuration_file(file) if file and not file.endswith(".py") else None


def mapping(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def as_r_markdown(fence: re.Match[str]) -> str:
    """There, a brace right after three backticks starts a cell, and nothing else does."""
    if not QUARTO_CELL.match(fence[2]):
        return f"{fence[1]} {fence[2]}"
    if len(fence[1]) > 3:
        raise ValueError(f"write the cell {fence[0]} with three backticks")
    return fence[1] + fence[2]


def read_quarto(text: str) -> Any:
    """jupytext's reader for Quarto needs that program. Its chunks are those of R Markdown."""
    front = FRONT_MATTER.match(text)
    options = mapping(front and yaml.safe_load(front[1]))
    body = text[front.end() :].lstrip("\n") if front else text
    body = QUARTO_FENCE.sub(as_r_markdown, body)
    notebook = jupytext.reads(body, {"extension": ".Rmd", "comment_magics": False})
    language = notebook.metadata.pop("jupytext", {}).get("main_language", "python")
    jupyter = options.get("jupyter")
    notebook.metadata.update(mapping(jupyter))
    if isinstance(jupyter, str):
        notebook.metadata.kernelspec = {"name": jupyter, "display_name": jupyter}
    notebook.metadata.setdefault("language_info", {"name": language})
    for cell in notebook.cells:
        header = QUARTO_OPTIONS.match(cell.source)
        if cell.cell_type == "code" and header:
            own = yaml.safe_load(re.sub(r"(?m)^#\s?\| ?", "", header[1]))
            tag_as_quarto_says(cell, mapping(options.get("execute")) | mapping(own))
    if front:
        notebook.cells.insert(0, nbformat.v4.new_raw_cell(front[0].strip()))
    return notebook


def tag_as_quarto_says(cell: Any, options: dict[str, Any]) -> None:
    own = options.get("tags") or []
    tags = [
        *cell.metadata.get("tags", []),
        *(own if isinstance(own, list) else [own]),
        *(["raises-exception"] if options.get("error") is True else []),
        *(["skip-execution"] if options.get("eval") is False else []),
    ]
    if tags:
        cell.metadata.tags = list(dict.fromkeys(map(str, tags)))


def first_lines(cells: list[Any], text: str) -> list[int]:
    """For each cell, the line of the text that has its first line. jupytext keeps no positions."""

    def bare(source: str) -> list[str]:
        return [line.lstrip("#/' \t").rstrip() for line in source.split("\n")]

    lines, found, at = bare(text), [], 0
    for cell in cells:
        wanted, start = bare(cell.source), at
        # A cell magic such as `%%bash` may stand in the cell's marker, and blank lines be dropped.
        for skipped in (0, 1)[: len(wanted)] if cell.source.strip() else ():
            rest = wanted[skipped:]
            places = (n for n in range(at, len(lines)) if lines[n] == rest[0])
            place = next((n for n in places if lines[n : n + len(rest)] == rest), None)
            if place is not None:
                start, at = place - skipped, place + len(rest)
                break
        found.append(start + 1)
    return found


def give_lasting_ids(notebook: Any, taken: set[str]) -> None:
    """jupytext makes them up anew each time, which would show as a change."""
    seen: Counter[str] = Counter()
    for cell in notebook.cells:
        if notebook.nbformat_minor < 5:
            cell.pop("id", None)
        while notebook.nbformat_minor >= 5 and cell.get("id") not in taken:
            seen[cell.source] += 1
            made = hashlib.sha256(f"{seen[cell.source]} {cell.source}".encode()).hexdigest()[:8]
            if made not in taken:
                cell.id = made
                taken.add(made)


def paths_paired_with(path: str, notebook: Any, config: Any) -> list[str]:
    formats = notebook_formats(notebook, config, path, fallback_on_current_fmt=False)
    written = notebook.metadata.get("jupytext", {}).get("text_representation", {})
    own = {"extension": os.path.splitext(path)[1]}
    if "format_name" in written:
        own["format_name"] = written["format_name"]
    try:
        return [other for other, _ in paired_paths(path, own, formats) if other != path]
    except InconsistentPath:
        # A copy of a paired notebook, under another name or in another folder.
        return []


def inputs_of(notebook: Any) -> list[tuple[str, str]]:
    return [(cell.cell_type, cell.source.strip()) for cell in notebook.cells if cell.source.strip()]


def convert(path: str, text: str) -> dict[str, Any]:
    config = config_for(path)
    suffix = os.path.splitext(path)[1]
    extension = suffix if suffix == ".R" else suffix.lower().replace(".rmd", ".Rmd")
    if extension == ".qmd":
        notebook = read_quarto(text)
    else:
        notebook = jupytext.reads(text, {"extension": extension}, config=config)
    paired = paths_paired_with(path, notebook, config)
    result = {"paired": paired, "lines": first_lines(notebook.cells, text), "differs": False}
    language = notebook.metadata.get("jupytext", {}).get("main_language")
    pair = next((other for other in paired if other.endswith(".ipynb")), None)
    saved, stored = None, ""
    if pair and os.path.exists(pair):
        with open(pair, encoding="utf-8-sig", newline="") as file:
            stored = file.read()
        saved = nbformat.reads(stored, as_version=4)
        result["differs"] = inputs_of(saved) != inputs_of(notebook)
        notebook = combine_inputs_with_outputs(notebook, nbformat.reads(stored, as_version=4))
    give_lasting_ids(
        notebook, {cell.id for cell in saved.cells if "id" in cell} if saved else set()
    )
    if language and not notebook.metadata.keys() & {"kernelspec", "language_info"}:
        notebook.metadata.language_info = {"name": language}
    # Dates in a header are the only values that JSON lacks.
    notebook = nbformat.from_dict(json.loads(json.dumps(notebook, default=str)))
    is_same = saved and saved.cells == notebook.cells and kernel_of(saved) == kernel_of(notebook)
    return {**result, "json": stored if is_same else nbformat.v4.writes(notebook) + "\n"}


def kernel_of(notebook: Any) -> object:
    return notebook.metadata.get("kernelspec")


def main() -> None:
    results = []
    for path, text in json.load(sys.stdin.buffer):
        try:
            results.append(convert(path, text))
        except Exception as error:
            results.append({"error": str(error) or type(error).__name__})
    json.dump(results, sys.stdout)
