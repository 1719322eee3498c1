"""Saves a cell's result, and restores it. See docs/contributing/kernel-protocol.md."""

from __future__ import annotations

from typing import Any


def answer(kernel: Any, args: dict[str, Any]) -> dict[str, Any]:
    """Lists the store, after removing the results that `clear` names. It needs no kernel."""
    from .buffers import digest_of_text
    from .names import without_cache_line
    from .store import Store

    store = Store()
    if not args.get("of"):
        if kernel and args.get("clear"):
            _forget_saving(kernel)
        return store.listing(args.get("clear"))
    each = [store.listing(None, digest_of_text(without_cache_line(it))) for it in args["of"]]
    results = [{**it, "of": at} for at, listing in enumerate(each) for it in listing["results"]]
    return {**each[0], "results": results}


def _forget_saving(kernel: Any) -> None:
    """A page that opens later must not call a result saved that may have gone."""
    from .. import executions

    for entry in executions.install(kernel).numbered_entries().values():
        if (entry.get("result") or {}).get("kind") == "saved":
            entry["result"] = None
