"""A confined process's system call: what it would change."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from typing import Literal, NamedTuple

from .restrict import FLAGS_POSITION, MACHINES, WRITING

Action = Literal["open", "mkdir", "create", "truncate", "attributes", "delete", "rename", "link"]

# The arguments in order: `at` is the folder of the `path` that follows it, and `text` a string
# that is no path to look up, and `how` may say not to follow a link. The rest are other numbers.
SIGNATURES: dict[str, tuple[Action, str]] = {
    "open": ("open", "path flags mode"),
    "openat": ("open", "at path flags mode"),
    "creat": ("open", "path mode"),
    "mkdir": ("mkdir", "path mode"),
    "mkdirat": ("mkdir", "at path mode"),
    "mknod": ("create", "path mode"),
    "mknodat": ("create", "at path mode"),
    "symlink": ("create", "text path"),
    "symlinkat": ("create", "text at path"),
    "truncate": ("truncate", "path"),
    **dict.fromkeys(("chmod", "chown", "lchown", "utime", "utimes"), ("attributes", "path")),
    "fchmodat": ("attributes", "at path"),
    "fchmodat2": ("attributes", "at path _ how"),
    "utimensat": ("attributes", "at path _ how"),
    "fchownat": ("attributes", "at path _ _ how"),
    "rmdir": ("delete", "path"),
    "unlink": ("delete", "path"),
    "unlinkat": ("delete", "at path"),
    "rename": ("rename", "path path"),
    "renameat": ("rename", "at path at path"),
    "renameat2": ("rename", "at path at path"),
    "link": ("link", "path path"),
    "linkat": ("link", "at path at path"),
}
_MACHINE = MACHINES[os.uname().machine]
NAMES = {number: name for name, number in (_MACHINE.changing | _MACHINE.traced).items()}
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW = -100, 0x100
_MOST_LINKS = 40
SHORT_PATH = 256
# These would name the supervisor's own descriptors.
_OWN_PROCESS = re.compile(rb"^/proc/(thread-)?self(?=/)|^/dev(?=/fd/)")


def is_changing(number: int, registers: Sequence[int]) -> bool:
    name = NAMES[number]
    if name in FLAGS_POSITION:
        return bool(registers[FLAGS_POSITION[name]] & WRITING)
    return name in SIGNATURES


class Call(NamedTuple):
    action: Action
    #: Absolute, and with links resolved as far as the call follows them.
    paths: list[str]
    flags: int
    mode: int
    #: The call's number and arguments, as they are in this process.
    arguments: list[int | bytes]
    #: Where the mode is among those, or 0.
    mode_position: int


def read_call(pid: int, number: int, registers: Sequence[int]) -> Call:
    """Raises `OSError` for a call that names no path, or whose process has gone."""
    name = NAMES[number]
    action, signature = SIGNATURES[name]
    arguments: list[int | bytes] = [number, *registers]
    paths: dict[int, bytes] = {}
    flags = os.O_CREAT | os.O_WRONLY | os.O_TRUNC if name == "creat" else 0
    folder, mode, mode_position = None, 0, 0
    follows = action in ("open", "truncate", "attributes") and name != "lchown"
    for position, (kind, value) in enumerate(zip(signature.split(), registers, strict=False), 1):
        if kind == "at":
            folder = value
        elif kind == "flags":
            flags = value
            exclusive = os.O_CREAT | os.O_EXCL
            follows = not flags & os.O_NOFOLLOW and flags & exclusive != exclusive
        elif kind == "how":
            follows = not value & _AT_SYMLINK_NOFOLLOW
        elif kind == "mode":
            mode, mode_position = value & 0o777, position
        elif kind == "text":
            arguments[position] = read_text(pid, value)
        elif kind == "path":
            if not (text := read_text(pid, value)):
                raise OSError("no path")
            paths[position] = absolute(pid, folder, text)
    if action == "open" and not (flags & os.O_CREAT or flags & os.O_TMPFILE == os.O_TMPFILE):
        mode, mode_position = 0, 0
    resolved = []
    for position, path in paths.items():
        real, arguments[position] = _resolve(pid, path, follows)
        resolved.append(os.fsdecode(real))
    return Call(action, resolved, flags, mode, arguments, mode_position)


def read_memory(pid: int, address: int, length: int) -> bytes:
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, length, address)
    finally:
        os.close(memory)


def read_text(pid: int, address: int) -> bytes:
    length = SHORT_PATH
    while True:
        text, end, _ = read_memory(pid, address, length).partition(b"\0")
        if end:
            return text
        if len(text) < length:
            raise OSError("no path")
        length *= 16


def absolute(pid: int, register: int | None, path: bytes) -> bytes:
    """`register` holds the descriptor of the folder that the path starts from."""
    process = b"/proc/%d" % pid
    if path.startswith(b"/"):
        return _OWN_PROCESS.sub(process, path)
    # An `int`, whose register's upper half may hold anything.
    folder = _AT_FDCWD if register is None else (register + 2**31) % 2**32 - 2**31
    link = b"/cwd" if folder == _AT_FDCWD else b"/fd/%d" % folder
    return os.path.join(os.readlink(process + link), path)


def _resolve(pid: int, path: bytes, follows: bool) -> tuple[bytes, bytes]:
    """The real path as the caller would find it, and a name by which the relay finds that file.

    `os.path.realpath` would follow `/dev/stderr` and its like to the relay's own descriptors.
    """
    real, name, links = b"", path, 0
    rest = path.rstrip(b"/").split(b"/")[::-1]
    while rest:
        part = rest.pop()
        if part == b"..":
            real = real.rpartition(b"/")[0]
        elif real == b"/proc" and part in (b"self", b"thread-self"):
            real = b"/proc/%d" % pid
            name = b"/".join([real, *rest[::-1]])
        elif part not in (b"", b"."):
            try:
                target = os.readlink(real + b"/" + part) if rest or follows else b""
            except OSError:
                target = b""
            if not target:
                real += b"/" + part
            elif (links := links + 1) > _MOST_LINKS:
                raise OSError("a loop of links")
            else:
                real = b"" if target.startswith(b"/") else real
                rest += target.split(b"/")[::-1]
    return real or b"/", name
