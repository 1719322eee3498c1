"""Spares a kernel that has no other client most of ipykernel's work for each request.

It sends the same messages in the same order. Each part leaves alone a kernel whose private
parts are not as it expects.
"""

from __future__ import annotations

from typing import Any

from . import descriptors, iopub, packing, parsing, shell_channel

ATTRIBUTE = "_nbwarden_shortcuts"


def install(kernel: Any) -> None:
    """After the warden, whose `idle` has to be seen too."""
    if hasattr(kernel, ATTRIBUTE):
        return
    setattr(kernel, ATTRIBUTE, True)
    descriptors.install(kernel)
    iopub.install(kernel)
    shell_channel.install(kernel)
    packing.install(kernel)
    parsing.install(kernel)
