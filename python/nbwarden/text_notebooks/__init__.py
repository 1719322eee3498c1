"""Turns text notebooks into nbformat for the command line, through jupytext.

Standard input is a JSON list of paths and texts, and standard output has a result for each.
"""

from __future__ import annotations

import hashlib
import json
import os
import sys
from collections import Counter
from typing import Any

import jupytext
import nbformat
from jupytext.combine import combine_inputs_with_outputs
from jupytext.config import (
    find_jupytext_configuration_file,
    load_jupytext_configuration_file,
    notebook_formats,
)
from jupytext.paired_paths import InconsistentPath, paired_paths

from . import myst, quarto
from .document import Document, Placed, Unrunnable, mapping, place


def config_for(path: str) -> Any:
    """A `.jupytext.py` is left out: it is code, and would run unguarded."""
    file = find_jupytext_configuration_file(path)
    return load_jupytext_configuration_file(file) if file and not file.endswith(".py") else None


def read(document: Document, config: Any) -> tuple[Any, list[Placed]]:
    suffix = os.path.splitext(document.path)[1]
    form = {"extension": suffix if suffix == ".R" else suffix.lower()}
    if form["extension"] in (".qmd", ".rmd"):
        return quarto.read(document, config)
    is_markdown = form["extension"] in (".md", ".myst", ".markdown")
    if is_markdown and myst.has_cells(document):
        # Without front matter, jupytext would read it as plain Markdown.
        form = {"extension": ".myst" if suffix == ".myst" else ".md", "format_name": "myst"}
    notebook = jupytext.reads(document.text, form, config=config)
    placed = place(notebook.cells, document.lines())
    written = mapping(mapping(notebook.metadata.get("jupytext")).get("text_representation"))
    if written.get("format_name") == "myst":
        placed = myst.all_cells(document, placed)
        notebook.cells = [cell for cell, _ in placed]
    return notebook, placed


def complete_kernelspec(metadata: Any) -> None:
    """The tools that run these files need only its name, or its language."""
    spec = metadata.pop("kernelspec", None)
    spec = {"name": spec} if isinstance(spec, str) else mapping(spec)
    if "name" in spec:
        metadata["kernelspec"] = {"display_name": spec["name"], **spec}
    elif "language" in spec:
        metadata.setdefault("language_info", {"name": spec["language"]})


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
    config, document = config_for(path), Document(path, text)
    notebook, placed = read(document, config)
    paired = paths_paired_with(path, notebook, config)
    pair = next((other for other in paired if other.endswith(".ipynb")), None)
    if pair:
        # Only its header says so, and it then has no cells for inline code.
        document = Document(path, text, has_pair=True)
        notebook, placed = read(document, config)
    complete_kernelspec(notebook.metadata)
    for cell in notebook.cells:
        nbformat.validate(cell, f"{cell.cell_type}_cell", version=4)
    result = {
        "paired": paired,
        "differs": False,
        "isRewritten": document.is_rewritten,
        "readFiles": document.read_files,
        "lines": [
            [[line.number, *(line.included or ())] for line in lines if cell.cell_type == "code"]
            for cell, lines in placed
        ],
    }
    language = notebook.metadata.get("jupytext", {}).get("main_language")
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
    # jupytext would refuse a kernelspec before it can be completed. `convert` checks the cells.
    setattr(nbformat.v4.nbbase, "validate", lambda *_, **__: None)  # noqa: B010
    results = []
    for path, text in json.load(sys.stdin.buffer):
        try:
            results.append(convert(path, text))
        except Unrunnable as error:
            results.append({"error": f"cannot be run: {error}."})
        except Exception as error:
            cause = str(error) or type(error).__name__
            results.append({"error": f"cannot be read by jupytext: {cause}"})
    json.dump(results, sys.stdout)
