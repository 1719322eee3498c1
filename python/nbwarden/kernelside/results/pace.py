"""Tells, at next to no cost, whether a cell is worth watching under the switch."""

from __future__ import annotations

import ast
from collections.abc import Mapping
from typing import Any

from .buffers import digest_of_text
from .names import WORD

# A cell is worth saving if it takes this long, and so many times its loading.
SLOW_SECONDS = 0.2
LEAST_GAIN = 4

_QUICK_CALLS = {"print", "len", "display", "head", "tail", "info", "type", "round", "Path"}
_QUICK_CALLS |= {"int", "float", "str", "repr", "isinstance", "keys", "items", "format", "append"}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_WORK = (ast.For, ast.While, ast.Await, ast.MatMult, ast.Pow, ast.comprehension)
_SIZED = ("builtins", "numpy", "pandas", "polars.dataframe", "polars.series", "scipy.sparse")


def only_imports(nodes: list[ast.stmt]) -> bool:
    """A restore would import the same."""
    return all(isinstance(it, ast.Import | ast.ImportFrom) for it in nodes)


def is_plainly_quick(nodes: list[ast.stmt]) -> bool:
    """It only imports, defines, names values and shows them."""
    statements = [it for it in nodes if not isinstance(it, _DEFINITIONS)]
    for node in (inner for statement in statements for inner in ast.walk(statement)):
        if isinstance(node, ast.Call):
            if getattr(node.func, "id", getattr(node.func, "attr", "")) not in _QUICK_CALLS:
                return False
        elif isinstance(node, _WORK):
            return False
    return True


def scale_of(source: str, variables: Mapping[str, Any]) -> str:
    """A cell that was quick on a sample need not be on the whole. Equal for inputs of like size."""
    names = sorted(set(WORD.findall(source)) & variables.keys())
    return digest_of_text(repr([(it, _size(variables[it]).bit_length() // 2) for it in names]))[:8]


def _size(value: Any) -> int:
    kind = type(value)
    if kind is int:
        return abs(int(value))
    if kind in (list, tuple, dict, set, str, bytes, range):
        return len(value) if kind is not range else abs(value.stop - value.start)
    shape = getattr(value, "shape", None) if hasattr(kind, "shape") and _is_sized(kind) else None
    return sum(shape) if type(shape) is tuple else 0


def _is_sized(kind: type) -> bool:
    return str(kind.__module__).startswith(_SIZED)
