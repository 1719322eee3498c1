"""Saves a cell's result, and restores it. See docs/contributing/kernel-protocol.md."""

from __future__ import annotations

from typing import Any


def answer(kernel: Any, args: dict[str, Any]) -> dict[str, Any]:
    """Lists the store, after removing the results that `clear` names. It needs no kernel."""
    from .buffers import digest_of_text
    from .names import without_cache_line
    from .store import Store

    source = args.get("of") and digest_of_text(without_cache_line(args["of"]))
    return Store().listing(args.get("clear"), source or "*")
