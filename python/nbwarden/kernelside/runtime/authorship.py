"""Whose code a file holds: Python's, an installed package's, or the user's."""

from __future__ import annotations

import os
from collections.abc import Iterator
from types import FrameType

STANDARD_LIBRARY = os.path.dirname(os.__file__) + os.sep
_STANDARD = (STANDARD_LIBRARY, "<frozen ")
OWN_PACKAGE = __name__.removesuffix("runtime.authorship")


def is_installed(file: str) -> bool:
    """Whether this is a third-party package's file, rather than the user's or Python's."""
    return "site-packages" in file or "dist-packages" in file


def is_standard(file: str) -> bool:
    return file.startswith(_STANDARD) and not is_installed(file)


def is_users_file(file: str) -> bool:
    return not (is_installed(file) or file.startswith(_STANDARD))


def stack_from(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def is_own(frame: FrameType) -> bool:
    """Whether the code is nbwarden's."""
    return f"{frame.f_globals.get('__package__')}.".startswith(OWN_PACKAGE)


def is_users(frame: FrameType) -> bool:
    """Whether the code is the notebook's or a local module's."""
    return is_users_file(frame.f_code.co_filename) and not is_own(frame)
