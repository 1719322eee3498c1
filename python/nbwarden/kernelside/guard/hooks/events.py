"""The audit hook: turns the interpreter's events into effects for the judge."""

from __future__ import annotations

import os
import stat
import sys
import tempfile
from contextlib import suppress
from contextvars import ContextVar
from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function, argument
from ..rules import scope, temporary
from ..rules.judge import Judge, judge_of
from ..rules.paths import resolve
from . import handles, processes, sockets, unsupervised
from .wrap import around, before

_WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC | os.O_APPEND

# The `dir_fd` of the `os.open` that is under way, which its audit event leaves out.
_folder: ContextVar[int | None] = ContextVar("nbwarden_dir_fd", default=None)
# Whether the change of attributes that is under way follows a link, which its event leaves out.
_follows: ContextVar[bool] = ContextVar("nbwarden_follows", default=True)

_PROBE = "nbwarden.probe"

_handlers: dict[str, Function] = {}


def install() -> None:
    before(os, "mkfifo mknod", _make_node)
    around(os, "open", _open_in_folder)
    for name in ("chflags", "chmod", "chown", "removexattr", "setxattr", "utime"):
        around(os, name, _change_attributes)
    for name in ("lchflags", "lchmod", "lchown"):
        around(os, name, _change_link)
    for wrapper in [each for each in vars(os).values() if hasattr(each, "__wrapped__")]:
        # pickle finds a function by its module's name and its own.
        wrapper.__module__ = "os"
    # Libraries look a function up in these sets to learn which arguments it takes.
    for able in (os.supports_dir_fd, os.supports_fd, os.supports_follow_symlinks):
        able.update([getattr(os, own.__name__) for own in able])
    around(tempfile, "mktemp", _mktemp)
    for event, check in _CHECKS.items():
        check_event(event, check)
    on_event("os.remove", _remove)
    on_event("shutil.rmtree", _remove)
    on_event("open", _open)
    on_event("tempfile.mkstemp", _note_temporary)
    on_event("tempfile.mkdtemp", _note_temporary)
    handlers = _handlers

    # Runs for every `id()` and the like, for the life of the kernel: one look-up, then out.
    def audit_hook(event: str, args: tuple[Any, ...]) -> None:
        if event in handlers:
            handlers[event](event, args)

    sys.addaudithook(audit_hook)
    # An earlier hook can refuse a new one, and Python does not say so.
    heard: list[str] = []
    on_event(_PROBE, lambda event, _: heard.append(event))
    sys.audit(_PROBE)
    if not heard:
        raise RuntimeError("this Python refuses audit hooks, which safe mode needs")


def patch(readline: ModuleType) -> None:
    before(readline, "write_history_file", lambda j, a, k: _write_history(j, argument(a, k, 0)))
    before(readline, "append_history_file", lambda j, a, k: _write_history(j, argument(a, k, 1)))


def on_event(name: str, handler: Function) -> None:
    """Calls `handler(name, args)` whenever any code raises that audit event."""
    _handlers[name] = handler


def check_event(name: str, check: Function) -> None:
    """Calls `check(judge, *args)` whenever guarded code raises that audit event."""

    def handle(event: str, args: tuple[Any, ...]) -> None:
        if not _is_bytecode() and (watch := scope.guarded()) is not None:
            check(judge_of(watch), *args)

    on_event(name, handle)


def _is_bytecode() -> bool:
    """Whether the import system raised the event that is being handled."""
    caller = sys._getframe(2).f_back
    return caller is not None and caller.f_globals.get("__name__") in (
        "importlib._bootstrap_external",
        "_frozen_importlib_external",
    )


def _open(event: str, args: tuple[Any, ...]) -> None:
    path, _, flags = args
    if not flags & _WRITING or isinstance(path, int):
        return
    handles.note_opening()
    # `tempfile` opens its folder for writing, to make a file without a name.
    if unsupervised.is_under_way.get() or _is_folder(path, _folder.get()):
        return
    if _is_temporary(path, _folder.get(), follow=not flags & os.O_EXCL) or _is_bytecode():
        return
    if (watch := scope.guarded()) is not None:
        place = judge_of(watch).write(path, _folder.get())
        if place is not None:
            handles.allowed_openings.add(place)


def _remove(event: str, args: tuple[Any, ...]) -> None:
    if unsupervised.is_under_way.get() or _is_temporary(*args, follow=False) or _is_bytecode():
        return
    if (watch := scope.guarded()) is not None:
        judge_of(watch).delete(*args)


def _is_temporary(path: Any, dir_fd: int | None = None, *, follow: bool) -> bool:
    place = temporary.place_of(path, dir_fd)
    if place is None or (follow and os.path.islink(place)):
        return False
    unsupervised.count_call()
    return True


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


def _change_attributes(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    if kwargs.get("follow_symlinks", True):
        return original(*args, **kwargs)
    return _change_link(original, *args, **kwargs)


def _change_link(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    token = _follows.set(False)
    try:
        return original(*args, **kwargs)
    finally:
        _follows.reset(token)


def _make_node(judge: Judge, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    judge.write(argument(args, kwargs, 0, "path"), kwargs.get("dir_fd"))


def _note_temporary(event: str, args: tuple[Any, ...]) -> None:
    temporary.note(args[0])


def _mktemp(original: Function, /, *args: Any, **kwargs: Any) -> Any:
    path = original(*args, **kwargs)
    temporary.note(path)
    return path


def _change(judge: Judge, path: Any, *_: Any) -> None:
    judge.write(path, follow=_follows.get())


def _change_at(judge: Judge, path: Any, *rest: Any) -> None:
    judge.write(path, dir_fd=rest[-1], follow=_follows.get())


def _link(judge: Judge, source: Any, link: Any, source_fd: int, link_fd: int) -> None:
    judge.write(link, dir_fd=link_fd, follow=False)
    # A hard link is a second way to change the file, and no path shows it.
    judge.write(source, dir_fd=source_fd)


def _remove_folder(judge: Judge, path: Any, dir_fd: int | None) -> None:
    # `removedirs` climbs until the system refuses a folder that is not empty.
    with suppress(OSError), os.scandir(resolve(path, dir_fd)) as entries:
        if any(entries):
            return
    judge.delete(path, dir_fd)


def _write_history(judge: Judge, path: Any) -> None:
    judge.write(path or os.path.expanduser("~/.history"))


_CHECKS: dict[str, Function] = {
    "_winapi.CopyFile2": lambda judge, _, copy, *flags: judge.write(copy),
    "_winapi.CreateJunction": lambda judge, _, link: judge.write(link, follow=False),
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
    "os.rmdir": _remove_folder,
    "os.exec": processes.run,
    "os.fork": processes.fork,
    "os.forkpty": processes.fork,
    "os.kill": processes.kill,
    "os.killpg": lambda judge, group, signal: processes.kill(judge, -group, signal),
    "os.posix_spawn": processes.run,
    "os.spawn": lambda judge, mode, *args: processes.run(judge, *args),
    "os.startfile": lambda judge, path, *_: processes.run(judge, [path]),
    "os.system": processes.run,
    "pty.spawn": processes.run,
    "subprocess.Popen": processes.run,
    "winreg.DeleteKey": lambda judge, _, key, *rest: judge.process(f"reg delete {key}", "reg"),
    "winreg.DeleteValue": lambda judge, _, name: judge.process(f"reg delete /v {name}", "reg"),
    "winreg.SetValue": lambda judge, _, name, *rest: judge.process(f"reg add /v {name}", "reg"),
    "socket.bind": sockets.bind,
    "socket.connect": sockets.reach,
    "socket.getaddrinfo": sockets.look_up,
    "socket.gethostbyaddr": sockets.look_up_address,
    "socket.gethostbyname": sockets.look_up,
    "socket.getnameinfo": sockets.look_up_address,
    "socket.sendmsg": sockets.reach,
    "socket.sendto": sockets.reach,
}
