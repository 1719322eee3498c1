"""Loads the kernel-side modules that every run needs from Python's cache of bytecode.

They reach a kernel as text, and compiling them takes longer than starting IPython does. The fork
server runs this file alone, so it imports nothing of ours.
"""

from __future__ import annotations

import contextlib
import os
from importlib.machinery import SourceFileLoader
from types import CodeType

KERNELSIDE = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "kernelside")
FOLDERS = [
    "",
    "cell",
    "guard",
    "guard/hooks",
    "guard/rules",
    "memory",
    "output",
    "runtime",
    "shortcuts",
]
# IPython keeps its history in SQLite.
LIBRARIES = ["__init__", "extension_types", "sql", "sqlite", "sqlite_text"]
FILES = ["executions/__init__.py", *(f"guard/libraries/{name}.py" for name in LIBRARIES)]


def compiled_by_source() -> dict[str, CodeType]:
    """The text is the key, so a client with other sources finds nothing."""
    compiled = {}
    # A kernel compiles whatever is missing here.
    with contextlib.suppress(OSError, SyntaxError, ValueError):
        paths = [os.path.join(KERNELSIDE, name) for name in FILES]
        for folder in FOLDERS:
            paths += [entry.path for entry in os.scandir(os.path.join(KERNELSIDE, folder))]
        for path in paths:
            if path.endswith(".py"):
                loader = SourceFileLoader("kernelside", path)
                if code := loader.get_code("kernelside"):
                    compiled[loader.get_data(path).decode()] = code
    return compiled
