"""Arms a copy of the guard in another interpreter or process, where nobody can be asked."""

from __future__ import annotations

import sys
from collections.abc import Iterable
from typing import Any

from ..rules.judge import judge_of
from ..rules.rights import Right
from ..rules.scope import Watch

GUARD = __name__.removesuffix(".hooks.copies")
_TOP = __name__.partition(".")[0]

#: To be run there, among `names_to_arm`.
ARM = """
import importlib, sys
if top not in sys.modules:
    if sources:
        boot = {"__name__": "boot"}
        exec(sources["boot"], boot)
        sys.meta_path.append(boot["TextImporter"](top, sources))
    else:
        sys.path += [entry for entry in path if entry not in sys.path]
importlib.import_module(guard).arm(order, vars(sys.modules["__main__"]), start_dir)
"""


def names_to_arm(watch: Watch, more: Iterable[Right] = ()) -> dict[str, Any]:
    """The copy grants what the running code holds, and `more`."""
    rights = [right for permit in judge_of(watch).permits() for right in permit.rights]
    return {
        "top": _TOP,
        "guard": GUARD,
        "sources": getattr(sys.modules[_TOP].__loader__, "sources", None),
        "path": sys.path,
        "order": {**watch.order, "grant": [*rights, *more], "functions": {}},
        "start_dir": watch.start_dir,
    }
