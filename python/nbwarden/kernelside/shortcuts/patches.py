"""An attribute that has another value during our requests."""

from __future__ import annotations

from typing import Any, NamedTuple


class Patch(NamedTuple):
    owner: Any
    name: str
    usual: Any
    shortcut: Any


def patch(owner: Any, name: str, shortcut: Any) -> Patch:
    return Patch(owner, name, getattr(owner, name), shortcut)
