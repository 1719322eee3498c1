"""A confined process's system call: what it would change, and how to make it on its behalf."""

from __future__ import annotations

import os
import re
from typing import Literal, NamedTuple

from .restrict import FLAGS_POSITION, MACHINES, WRITING, syscall

Action = Literal["open", "mkdir", "create", "truncate", "attributes", "delete", "rename", "link"]

# The arguments in order: `at` is the folder of the `path` that follows it, and `text` a string
# that is no path to look up. Those that are left out are numbers, and are passed on as they are.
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
    **dict.fromkeys(("fchmodat", "fchmodat2", "fchownat", "utimensat"), ("attributes", "at path")),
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
_AT_FDCWD = -100
_PATH_MAX = 4096
# These would name the supervisor's own descriptors.
_OWN_PROCESS = re.compile(rb"^/proc/(thread-)?self(?=/)|^/dev(?=/fd/)")


def is_changing(number: int, registers: list[int]) -> bool:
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

    def make(self) -> int:
        return syscall(*self.arguments)


def read_call(pid: int, number: int, registers: list[int]) -> Call:
    """Raises `OSError` for a call that names no path, or whose process has gone."""
    name = NAMES[number]
    action, signature = SIGNATURES[name]
    arguments: list[int | bytes] = [*registers]
    paths = []
    flags = os.O_CREAT | os.O_WRONLY | os.O_TRUNC if name == "creat" else 0
    folder, mode = None, 0
    for position, kind in enumerate(signature.split()):
        value = registers[position]
        if kind == "at":
            folder = value
        elif kind == "flags":
            flags = value
        elif kind == "mode":
            mode = value & 0o777
            arguments[position] = value & ~_umask(pid)
        elif kind == "text":
            arguments[position] = read_text(pid, value)
        elif text := read_text(pid, value):
            arguments[position] = path = absolute(pid, folder, text)
            paths.append(os.fsdecode(path))
        else:
            raise OSError("no path")
    follows = action in ("open", "truncate", "attributes") and not flags & os.O_NOFOLLOW
    resolved = [_resolve(path, follows) for path in paths]
    return Call(action, resolved, flags, mode, [number, *arguments])


def read_memory(pid: int, address: int, length: int) -> bytes:
    memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)
    try:
        return os.pread(memory, length, address)
    finally:
        os.close(memory)


def read_text(pid: int, address: int) -> bytes:
    length = _PATH_MAX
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


def _resolve(path: str, follows: bool) -> str:
    folder, name = os.path.split(path.rstrip("/"))
    if follows or name in ("", ".", ".."):
        return os.path.realpath(path)
    return os.path.join(os.path.realpath(folder), name)


def _umask(pid: int) -> int:
    with open(f"/proc/{pid}/status", "rb", buffering=0) as status:
        return int(status.read(256).partition(b"Umask:")[2].split()[0], 8)
