"""Spares nbwarden's requests most of the work that ipykernel does around a cell.

The kernel sends the same messages in the same order. Other requests take the usual way, as do
all under a debugger. Each part leaves alone a kernel whose private parts are not as it expects.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from ..runtime.patching import override
from . import descriptors, iopub, packing, parsing, shell_channel
from .patches import Patch, patch
from .sleeping import is_main_thread

ATTRIBUTE = "_nbwarden_shortcuts"


def install(kernel: Any, is_ours: Callable[[Any], Any]) -> None:
    """After the warden has wrapped `_publish_status`, since its `idle` has to be seen too."""
    if hasattr(kernel, ATTRIBUTE) or type(kernel).__module__ != "ipykernel.ipkernel":
        return
    setattr(kernel, ATTRIBUTE, True)
    patches = [*shell_channel.patches(kernel), *packing.patches(kernel), *parsing.patches(kernel)]
    if iopub.fits(kernel) and descriptors.take_over(kernel):
        publisher = iopub.Publisher(kernel)
        patches += [*publisher.patches(), patch(publisher, "is_around_cell", True)]
    _apply_during_requests(kernel, patches, is_ours)


def _apply_during_requests(
    kernel: Any, patches: list[Patch], is_ours: Callable[[Any], Any]
) -> None:
    publish, undo = kernel._publish_status, ExitStack()

    def status(state: str, channel: str, parent: Any = None) -> None:
        if channel != "shell" or not is_main_thread():
            publish(state, channel, parent)
        elif state == "busy":
            undo.close()
            is_debugged = getattr(getattr(kernel, "debugger", None), "is_started", False)
            if not is_debugged and is_ours(parent or kernel.get_parent(channel)):
                for owner, name, usual, shortcut in patches:
                    # What a notebook has put there itself stays in force.
                    if getattr(owner, name) == usual:
                        override(undo, owner, name, shortcut)
            publish(state, channel, parent)
        else:
            with undo:
                publish(state, channel, parent)

    kernel._publish_status = status
