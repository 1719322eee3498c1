"""Changes that last for one request."""

from __future__ import annotations

from contextlib import ExitStack
from typing import Any

_ABSENT = object()


def override(undo: ExitStack, owner: Any, name: str, value: Any) -> None:
    """Sets an attribute until `undo` closes. A value that the cell puts there itself stays."""
    own = vars(owner)
    before = own.get(name, _ABSENT)
    own[name] = value

    def restore() -> None:
        if own.get(name) is not value:
            return
        if before is _ABSENT:
            del own[name]
        else:
            own[name] = before

    undo.callback(restore)
