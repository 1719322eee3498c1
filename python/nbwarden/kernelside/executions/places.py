"""Which paths belong to a user's work, and which ones a text names."""

from __future__ import annotations

import glob
import os
import re
import sys
from collections.abc import Iterator, Mapping
from typing import Any

from ..runtime.authorship import is_users_file

_SYSTEM = ("/proc", "/sys", "/dev", "/etc", "/usr", "/lib", "/bin", "/run", "/System", "/Library")
_WINDOWS_SYSTEM = ("SYSTEMROOT", "PROGRAMFILES", "PROGRAMDATA", "APPDATA", "LOCALAPPDATA")
# Cloud folders on macOS, and removable disks on Linux.
_DRIVES = ("~/Library/CloudStorage/", "~/Library/Mobile Documents/", "/run/media/")
_DEPENDS = re.compile(r"#\s*\|\s*depends\s*:(.*)", re.I)
_ITEM = re.compile(r"""\s*(?:"([^"]*)"|'([^']*)'|([^,]+))""")
# The first argument of a call that, by its name, reads it.
_READ = re.compile(
    r"""(?:read|load|open|parse|scan|file|dataset)\w{0,30}\(\s*"""
    r"""(?:r?(["'])([^\n]{1,500}?)\1|(\w+))\s*[,)]""",
    re.I,
)
_WORD = re.compile(r"""'([^']*)'|"([^"]*)"|([^\s'"<>|;&=()]+)""")


class Places:
    def __init__(self, folder: str) -> None:
        self.folder = folder
        self._own = os.path.join(folder, "")
        homes = (sys.prefix, sys.base_prefix, *_SYSTEM)
        if sys.platform == "win32":
            homes += tuple(filter(None, map(os.environ.get, _WINDOWS_SYSTEM)))
        others = [os.path.join(path, "") for path in homes]
        others += [os.path.join(os.path.expanduser("~"), name) for name in (".", "Library")]
        # A project can lie inside any of them, as one in /usr/src does.
        self._others = tuple(path for path in others if not self._own.startswith(path))
        self._drives = tuple(map(os.path.expanduser, _DRIVES))
        if sys.platform == "win32":
            # It lies among the programs' own data.
            self._drives = (os.path.join(os.environ.get("LOCALAPPDATA", ""), "Temp", ""),)
        if folder == os.sep:
            self._others = tuple(others)

    def resolve(self, given: Any) -> str | None:
        """The absolute path, or None for what is no path or belongs to Python or the system."""
        if not isinstance(given, str | bytes | os.PathLike):
            return None
        path = os.path.abspath(os.fsdecode(given))
        is_work = is_users_file(path) and "__pycache__" not in path and "\0" not in path
        is_other = path.startswith(self._others) and not path.startswith(self._drives)
        return path if is_work and not is_other else None

    def shown(self, path: str) -> str:
        """From the notebook's folder, unless it is far from there."""
        try:
            relative = os.path.relpath(path, self.folder)
        except ValueError:
            return path
        return path if relative.startswith(os.path.join(*[os.pardir] * 3)) else relative


def has_wildcard(path: str) -> bool:
    return glob.has_magic(path) and not os.path.lexists(path)


def declared_in(source: str) -> Iterator[str]:
    """The patterns of the `#| depends:` lines above a cell's code."""
    for line in map(str.strip, source.splitlines()):
        if line and not line.startswith(("#", "%%")):
            return
        if found := _DEPENDS.match(line):
            value = re.sub(r"\s#.*", "", found[1]).strip()
            value = value[1:-1] if value.startswith("[") and value.endswith("]") else value
            yield from filter(None, ("".join(item).strip() for item in _ITEM.findall(value)))


def read_by_name(source: str, variables: Mapping[str, Any]) -> Iterator[Any]:
    """What a cell hands to readers that may be compiled, as a literal or in a variable."""
    for _, literal, name in _READ.findall(source):
        value = literal or variables.get(name)
        if isinstance(value, os.PathLike) or (type(value) is str and len(value) < 4096):
            yield value


def words_in(command: str) -> list[str]:
    return ["".join(word) for word in _WORD.findall(command)]
