"""No Python module imports itself by way of others, not even for a type or inside a function."""

import ast
from graphlib import CycleError, TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "nbwarden"


def imports_in(package):
    """The modules of the package that each of them names in an import."""
    files = {
        ".".join(file.relative_to(package.parent).with_suffix("").parts): file
        for file in package.rglob("*.py")
    }
    graph = {name.removesuffix(".__init__"): set() for name in files}
    for name, file in files.items():
        imported = graph[name.removesuffix(".__init__")]
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                imported.update(alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                base = resolve_name("." * node.level + (node.module or ""), name.rpartition(".")[0])
                members = (f"{base}.{alias.name}" for alias in node.names)
                imported.update(each if each in graph else base for each in members)
        imported.intersection_update(graph)
    return graph


def test_no_circle():
    TopologicalSorter(imports_in(PACKAGE)).prepare()


def test_a_circle_is_found(tmp_path):
    (tmp_path / "one.py").write_text("if TYPE_CHECKING:\n    from .two import Two")
    (tmp_path / "two.py").write_text("def later():\n    from . import one")
    with pytest.raises(CycleError):
        TopologicalSorter(imports_in(tmp_path)).prepare()
