"""Describes a notebook's variables. It is sent as a snippet, so a limit and the guard hold."""

from __future__ import annotations

import json
import sys
from typing import Any

MIME_TYPE = "application/vnd.nbwarden.variables"
MOST_COLUMNS = 20
SIZED = (str, bytes, bytearray, list, tuple, dict, set, frozenset)
# Their shapes cost nothing. That of a lazy table, such as Dask's, can start a computation.
EAGER_LIBRARIES = {"numpy", "pandas", "polars", "pyarrow", "scipy", "torch", "xarray"}


def _measures(value: Any, kind: type) -> dict[str, Any]:
    if kind in (bool, float) or (kind is int and value.bit_length() < 64):
        return {"value": repr(value)}
    for builtin in SIZED:
        if issubclass(kind, builtin):
            base: Any = builtin
            return {"length": base.__len__(value), "bytes": base.__sizeof__(value)}
    libraries = {str(base.__module__).partition(".")[0] for base in kind.__mro__}
    if not libraries & EAGER_LIBRARIES or not hasattr(kind, "shape"):
        return {}
    found: dict[str, Any] = {"shape": [int(size) for size in value.shape]}
    if hasattr(kind, "dtype"):
        found["dtype"] = str(value.dtype)
    if hasattr(kind, "nbytes"):
        found["bytes"] = int(value.nbytes)
    elif hasattr(kind, "memory_usage"):
        found["bytes"] = int(value.memory_usage().sum())
    elif hasattr(kind, "estimated_size"):
        found["bytes"] = int(value.estimated_size())
    if any(base.__name__ == "DataFrame" for base in kind.__mro__):
        found["columns"] = [str(name)[:60] for name in value.columns[:MOST_COLUMNS]]
    return found


def _describe(name: str, value: Any) -> dict[str, Any]:
    kind = type(value)
    found = {"name": name, "type": kind.__name__}
    try:
        return {**found, **_measures(value, kind)}
    except Exception:
        return found


def describe_all(shell: Any) -> list[dict[str, Any]]:
    """Leaves out modules, private names and what IPython itself has put there."""
    hidden = shell.user_ns_hidden
    return [
        _describe(name, value)
        for name, value in list(shell.user_ns.items())
        if not name.startswith("_")
        and not (name in hidden and hidden[name] is value)
        and not issubclass(type(value), type(sys))
    ]


if __name__ == "nbwarden_variables":
    _shell = sys.modules["IPython"].get_ipython()
    _shell.display_pub.publish({MIME_TYPE: json.dumps(describe_all(_shell))})
