"""Wrappers for database drivers whose sockets are in C."""

from __future__ import annotations

import functools
import os
import re
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ..hooks.wrap import Function, around, before, checked

if TYPE_CHECKING:
    from ..rules.judge import Judge

_HOST = r"(?i)(?:^|[\s;])(?:host|hostaddr|server)\s*=\s*['{]?(?:tcp:)?([\w./-]+)(?:[,:](\d+))?"
_PORT = r"(?i)(?:^|[\s;])port\s*=\s*'?(\d+)"


def patch(driver: ModuleType) -> None:
    name = driver.__name__

    def check(judge: Judge, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        judge.network(*_server(name, args, kwargs), what=f"{name} connection")

    if name == "psycopg2":
        around(driver, "connect", functools.partial(_connect_psycopg2, driver))
    before(driver, "connect", check)
    if name == "psycopg":
        _patch_psycopg(driver, check)


def _patch_psycopg(driver: ModuleType, check: Function) -> None:
    """Pools and async code connect through the classes, and not through `psycopg.connect`."""
    for kind in (driver.Connection, driver.AsyncConnection):
        connect = checked(kind.connect.__func__, lambda j, args, kw: check(j, args[1:], kw))
        kind.connect = classmethod(connect)
    statement = functools.partial(_check_statement, "psycopg")
    for cursor in (driver.Cursor, driver.AsyncCursor):
        before(cursor, "execute executemany stream copy", statement)
    for cursor in (driver.ServerCursor, driver.AsyncServerCursor):
        before(cursor, "execute", statement)


def _check_statement(driver: str, judge: Judge, args: tuple[Any, ...], _: object) -> None:
    info = args[0].connection.info
    judge.network(info.host, info.port, what=f"{driver} statement")


def _server(driver: str, args: tuple[Any, ...], kwargs: dict[str, Any]) -> tuple[str, int | None]:
    """Takes only the host and port from a connection string, which also holds the password."""
    from ..rules.hosts import split_host

    text = str(args[0] if args else kwargs.get("dsn") or kwargs.get("conninfo") or "")
    host: Any = None
    port: Any = None
    if re.match(r"[\w+]+://", text):
        host, port = split_host("x://" + text.partition("://")[2].rpartition("@")[2])
    elif found := re.search(_HOST, text):
        host, port = found[1], found[2] or next(iter(re.findall(_PORT, text)), None)
    host = kwargs.get("host") or kwargs.get("server") or host
    port = kwargs.get("port") or port
    if driver.startswith("psycopg"):
        host = host or os.environ.get("PGHOST", "localhost")
        port = port or os.environ.get("PGPORT", 5432)
    return str(host or driver), int(port) if str(port).isdigit() else None


def _connect_psycopg2(driver: ModuleType, connect: Function, /, *args: Any, **kwargs: Any) -> Any:
    """The connection's cursors ask before each statement, in later cells too."""
    base = kwargs.get("connection_factory") or driver.extensions.connection
    if len(args) < 2 and isinstance(base, type):
        kwargs["connection_factory"] = _asking_connection(base, driver.extensions.cursor)
    return connect(*args, **kwargs)


@functools.cache
def _asking_connection(base: Any, plain_cursor: type) -> type:
    def cursor(
        self: Any, name: Any = None, cursor_factory: Any = None, *args: Any, **kwargs: Any
    ) -> Any:
        kind = cursor_factory or self.cursor_factory
        if kind is None and base.cursor is not base.__mro__[-2].cursor:
            # A subclass such as RealDictConnection chooses the factory itself.
            return base.cursor(self, name, *args, **kwargs)
        kind = kind or plain_cursor
        kind = _asking_cursor(kind) if isinstance(kind, type) else kind
        return base.cursor(self, name, *args, cursor_factory=kind, **kwargs)

    return type(base.__name__, (base,), {"cursor": cursor, "__module__": base.__module__})


@functools.cache
def _asking_cursor(base: type) -> type:
    check = functools.partial(_check_statement, "psycopg2")
    names = ("execute", "executemany", "callproc", "copy_from", "copy_to", "copy_expert")
    members = {name: checked(getattr(base, name), check) for name in names}
    return type(base.__name__, (base,), {**members, "__module__": base.__module__})
