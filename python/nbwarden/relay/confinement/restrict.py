"""Puts Landlock and the seccomp filter on a thread, and so on all that it goes on to start.

The fork server loads this file by its path, on a Python where nbwarden may not be installed.
"""

from __future__ import annotations

import ctypes
import errno
import os
import socket
import struct
from typing import NamedTuple

# fmt: off
_X86_64 = {
    "open": 2, "truncate": 76, "rename": 82, "mkdir": 83, "rmdir": 84, "creat": 85, "link": 86,
    "unlink": 87, "symlink": 88, "chmod": 90, "chown": 92, "lchown": 94, "utime": 132,
    "mknod": 133, "utimes": 235, "openat": 257, "mkdirat": 258, "mknodat": 259, "fchownat": 260,
    "unlinkat": 263, "renameat": 264, "linkat": 265, "symlinkat": 266, "fchmodat": 268,
    "utimensat": 280, "renameat2": 316, "fchmodat2": 452,
}
_AARCH64 = {
    "mknodat": 33, "mkdirat": 34, "unlinkat": 35, "symlinkat": 36, "linkat": 37, "renameat": 38,
    "truncate": 45, "fchmodat": 53, "fchownat": 54, "openat": 56, "utimensat": 88,
    "renameat2": 276, "fchmodat2": 452,
}
_X86_64_TRACED = {
    "stat": 4, "lstat": 6, "access": 21, "socket": 41, "connect": 42, "listen": 50, "clone": 56,
    "fork": 57, "vfork": 58, "execve": 59, "chdir": 80, "readlink": 89, "statfs": 137,
    "newfstatat": 262, "readlinkat": 267, "faccessat": 269, "execveat": 322, "statx": 332,
    "faccessat2": 439,
}
_AARCH64_TRACED = {
    "statfs": 43, "faccessat": 48, "chdir": 49, "readlinkat": 78, "newfstatat": 79, "socket": 198,
    "listen": 201, "connect": 203, "clone": 220, "execve": 221, "execveat": 281, "statx": 291,
    "faccessat2": 439,
}
# fmt: on


class Machine(NamedTuple):
    audit_arch: int
    #: The number of the call `seccomp`.
    seccomp: int
    #: The calls that change files.
    changing: dict[str, int]
    #: The other calls that show what a process depends on.
    traced: dict[str, int]


MACHINES = {
    "x86_64": Machine(0xC000003E, 317, _X86_64, _X86_64_TRACED),
    "aarch64": Machine(0xC00000B7, 277, _AARCH64, _AARCH64_TRACED),
}
FLAGS_POSITION = {"open": 1, "openat": 2}
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

_IO_URING_SETUP, _CLONE3, _OPENAT2 = 425, 435, 437
_RESTRICT_SELF = 446
_CLONE_THREAD = 0x10000
#: `UNSUPERVISED` of kernelside/runtime/confinement.py, which this file cannot import.
_UNSUPERVISED = 0x6E627764
_PR_SET_NO_NEW_PRIVS = 38
_LOAD, _JUMP_IF_EQUAL, _JUMP_IF_SET, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _NOTIFY, _FAIL = 0x7FFF0000, 0x7FC00000, 0x00050000
_SET_MODE_FILTER, _SPEC_ALLOW, _NEW_LISTENER, _WAIT_KILLABLE = 1, 4, 8, 32

_libc = ctypes.CDLL(None, use_errno=True)
_libc.syscall.restype = ctypes.c_long


def syscall(*arguments: int | bytes) -> int:
    """Raises `OSError`."""
    result: int = _libc.syscall(*(ctypes.c_long(a) if isinstance(a, int) else a for a in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def restrict(supervisor: socket.socket, traces: bool) -> None:
    """Takes the Landlock ruleset, if any, and sends the descriptor on which calls will wait."""
    for ruleset in socket.recv_fds(supervisor, 1, 1)[1]:
        apply_landlock(ruleset)
    listener = apply_filter(traces)
    try:
        socket.send_fds(supervisor, [b"\0"], [listener])
    finally:
        os.close(listener)


def _forgo_privileges() -> None:
    _libc.prctl(_PR_SET_NO_NEW_PRIVS, *map(ctypes.c_ulong, (1, 0, 0, 0)))


def apply_landlock(ruleset: int) -> None:
    """Closes the descriptor."""
    _forgo_privileges()
    try:
        syscall(_RESTRICT_SELF, ruleset, 0)
    finally:
        os.close(ruleset)


def apply_filter(traces: bool) -> int:
    architecture, seccomp, changing, traced = MACHINES[os.uname().machine]
    allow, notify = (_RETURN, 0, 0, _ALLOW), (_RETURN, 0, 0, _NOTIFY)
    # The offsets are those of `struct seccomp_data`.
    program = [(_LOAD, 0, 0, 4), (_JUMP_IF_EQUAL, 1, 0, architecture), allow, (_LOAD, 0, 0, 0)]
    # A filter cannot see what these are asked to do. Their callers fall back on older calls.
    for number in (_OPENAT2, _CLONE3, _IO_URING_SETUP) if traces else (_OPENAT2,):
        program += [(_JUMP_IF_EQUAL, 0, 1, number), (_RETURN, 0, 0, _FAIL | errno.ENOSYS)]
    for name, number in (changing | traced if traces else changing).items():
        steps = [notify]
        if name == "clone":
            steps = [(_LOAD, 0, 0, 16), (_JUMP_IF_SET, 0, 1, _CLONE_THREAD), allow, notify]
        elif not traces and (flags := FLAGS_POSITION.get(name)):
            steps = [(_LOAD, 0, 0, 16 + 8 * flags), (_JUMP_IF_SET, 0, 1, WRITING), notify, allow]
        if not traces and name in ("openat", "unlinkat"):
            steps = [(_LOAD, 0, 0, 16), (_JUMP_IF_EQUAL, 0, 1, _UNSUPERVISED), allow, *steps]
        program += [(_JUMP_IF_EQUAL, 0, len(steps), number), *steps]
    program.append(allow)
    code = ctypes.create_string_buffer(b"".join(struct.pack("=HBBI", *step) for step in program))
    description = struct.pack("HP", len(program), ctypes.addressof(code))
    _forgo_privileges()
    flags = _SPEC_ALLOW | _NEW_LISTENER
    try:
        # From Linux 5.19, no signal takes a thread away from a call that the supervisor has seen.
        return syscall(seccomp, _SET_MODE_FILTER, flags | _WAIT_KILLABLE, description)
    except OSError:
        return syscall(seccomp, _SET_MODE_FILTER, flags, description)
