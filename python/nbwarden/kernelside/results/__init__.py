"""Saves a cell's result, and restores it in place of a run. See docs/kernel-protocol.md."""

from __future__ import annotations

from typing import Any


def answer(kernel: Any, args: dict[str, Any]) -> dict[str, Any]:
    """Lists the store, after removing the results that `clear` names. It needs no kernel."""
    from .store import Store

    return Store().listing(args.get("clear"))
