"""The audit hook: turns the interpreter's events into effects for the judge."""

from __future__ import annotations

import os
import stat
import sys
import tempfile
from contextvars import ContextVar
from typing import TYPE_CHECKING, Any

from ..rules import scope
from . import handles, sockets
from .wrap import Function, argument, around, before

if TYPE_CHECKING:
    from ..rules.judge import Judge

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# The `dir_fd` of the `os.open` that is under way, which its audit event leaves out.
_folder: ContextVar[int | None] = ContextVar("nbwarden_dir_fd", default=None)

_handlers: dict[str, Function] = {}


def install() -> None:
    before(os, "mkfifo mknod", _make_node)
    around(os, "open", _open_in_folder)
    # Libraries look a function up in this set to learn whether it takes `dir_fd`.
    os.supports_dir_fd.update([getattr(os, own.__name__) for own in os.supports_dir_fd])
    around(tempfile, "mktemp", _mktemp)
    for event, check in _CHECKS.items():
        check_event(event, check)
    handlers = _handlers
    handlers["open"] = _open
    handlers["tempfile.mkstemp"] = handlers["tempfile.mkdtemp"] = _note_temporary

    # Runs for every `id()` and the like, for the life of the kernel: one look-up, then out.
    def audit_hook(event: str, args: tuple[Any, ...]) -> None:
        if event in handlers:
            handlers[event](event, args)

    sys.addaudithook(audit_hook)


def check_event(name: str, check: Function) -> None:
    """Calls `check(judge, *args)` whenever guarded code raises that audit event."""

    def handle(event: str, args: tuple[Any, ...]) -> None:
        watch = scope.guarded()
        if watch is not None and not _is_bytecode():
            check(watch.judge, *args)

    _handlers[name] = handle


def _is_bytecode() -> bool:
    """Whether the import system raised the event that is being handled."""
    caller = sys._getframe(2).f_back
    return caller is not None and caller.f_globals.get("__name__") in (
        "importlib._bootstrap_external",
        "_frozen_importlib_external",
    )


def _open(event: str, args: tuple[Any, ...]) -> None:
    path, _, flags = args
    if not flags & _WRITING or isinstance(path, int) or _is_bytecode():
        return
    handles.note_opening()
    watch = scope.guarded()
    # `tempfile` opens its folder for writing, to make a file without a name.
    if watch is not None and not _is_folder(path, _folder.get()):
        watch.judge.write(path, _folder.get())


def _is_folder(path: Any, dir_fd: int | None) -> bool:
    try:
        return stat.S_ISDIR(os.stat(path, dir_fd=dir_fd).st_mode)
    except (OSError, ValueError):
        return False


def _open_in_folder(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    token = _folder.set(kwargs.get("dir_fd"))
    try:
        return original(*args, **kwargs)
    finally:
        _folder.reset(token)


def _make_node(judge: Judge, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    judge.write(argument(args, kwargs, 0, "path"), kwargs.get("dir_fd"))


def _note_temporary(event: str, args: tuple[Any, ...]) -> None:
    scope.temporary.add(os.path.realpath(os.fsdecode(args[0])))


def _mktemp(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    path = original(*args, **kwargs)
    scope.temporary.add(os.path.realpath(path))
    return path


def _change(judge: Judge, path: Any, *_: Any) -> None:
    judge.write(path)


def _change_at(judge: Judge, path: Any, *rest: Any) -> None:
    judge.write(path, dir_fd=rest[-1])


def _delete(judge: Judge, path: Any, dir_fd: int | None = None) -> None:
    judge.delete(path, dir_fd)


def _link(judge: Judge, source: Any, link: Any, source_fd: int, link_fd: int) -> None:
    judge.write(link, dir_fd=link_fd, follow=False)
    # A hard link is a second way to change the file, and no path shows it.
    judge.write(source, dir_fd=source_fd)


def _run(judge: Judge, program: Any, argv: Any = None, *_: Any) -> None:
    words = argv if isinstance(argv, (list, tuple)) else [argv or program]
    judge.process(" ".join(os.fsdecode(w) if isinstance(w, bytes) else str(w) for w in words))


def _kill(judge: Judge, pid: int, signal: int) -> None:
    # Signal 0 only asks whether a process exists, and a kernel may end itself.
    if signal != 0 and pid != os.getpid():
        judge.process(f"kill -{int(signal)} {pid}")


_CHECKS: dict[str, Function] = {
    "os.chflags": _change,
    "os.chmod": _change_at,
    "os.chown": _change_at,
    "os.link": _link,
    "os.mkdir": lambda judge, path, mode, dir_fd: judge.make_folder(path, dir_fd),
    "os.removexattr": _change,
    "os.rename": lambda judge, *args: judge.move(*args),
    "os.setxattr": _change,
    "os.symlink": lambda judge, _, link, dir_fd: judge.write(link, dir_fd=dir_fd, follow=False),
    "os.truncate": _change,
    "os.utime": _change_at,
    "os.remove": _delete,
    "os.rmdir": _delete,
    "shutil.rmtree": _delete,
    "os.exec": _run,
    "os.fork": lambda judge: judge.process("fork"),
    "os.forkpty": lambda judge: judge.process("fork"),
    "os.kill": _kill,
    "os.killpg": lambda judge, group, signal: _kill(judge, -group, signal),
    "os.posix_spawn": _run,
    "os.spawn": lambda judge, mode, *args: _run(judge, *args),
    "os.startfile": lambda judge, path, *_: _run(judge, path),
    "os.system": _run,
    "pty.spawn": lambda judge, argv: _run(judge, None, argv),
    "subprocess.Popen": _run,
    "socket.bind": sockets.bind,
    "socket.connect": sockets.reach,
    "socket.getaddrinfo": sockets.look_up,
    "socket.gethostbyaddr": sockets.look_up_address,
    "socket.gethostbyname": sockets.look_up,
    "socket.getnameinfo": sockets.look_up_address,
    "socket.sendmsg": sockets.reach,
    "socket.sendto": sockets.reach,
}
