"""Says which of the effects on files that review found would be blocked, without having them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any, NoReturn

from .guard.rules.judge import Judge
from .guard.rules.scope import Block, Watch


class _Asked(Exception):
    pass


def _refuse(block: Block) -> NoReturn:
    raise _Asked


def answer(kernel: Any, args: dict[str, Any]) -> list[bool]:
    """Each of `probes` has an `action`, a `path` and its cell's `grant`."""
    shell = kernel.shell
    judges: dict[str, Judge] = {}

    def is_blocked(probe: dict[str, Any]) -> bool:
        key = json.dumps(probe["grant"])
        if key not in judges:
            order = {**args["order"], "grant": probe["grant"]}
            judges[key] = Judge(Watch(order, shell.user_ns, shell.starting_dir, "", _refuse))
        judge = judges[key]
        checks: dict[str, Callable[[str], object]] = {
            "write": judge.write,
            "mkdir": judge.make_folders,
            "delete": judge.delete,
        }
        try:
            checks[probe["action"]](
                os.path.join(shell.starting_dir, os.path.expanduser(probe["path"]))
            )
        except _Asked:
            return True
        except (OSError, ValueError):
            pass  # The cell will fail by itself.
        return False

    return [is_blocked(probe) for probe in args["probes"]]
