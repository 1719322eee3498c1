"""Why a result is not saved or not used. The fields are those of src/core/run/resultTerms.ts."""

from __future__ import annotations

from typing import Any

Json = dict[str, Any]


class Reason(Exception):
    def __init__(self, why: str, **fields: Any) -> None:
        super().__init__(why)
        self.fields: Json = {"why": why, **fields}


class NotSaved(Reason):
    pass


class Outdated(Reason):
    pass


class Unsupported(Exception):
    """An object that cannot be compared, stored or changed in place."""

    def __init__(self, value: object) -> None:
        self.kind = type(value).__name__
        super().__init__(self.kind)
