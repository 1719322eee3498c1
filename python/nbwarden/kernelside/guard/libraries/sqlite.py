"""In sqlite, a new file and a change are `write`, and a query is reading."""

from __future__ import annotations

import functools
import gc
import os
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import ContextVar
from types import ModuleType
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, unquote, urlsplit

from ..hooks import handles
from ..hooks.events import check_event
from ..hooks.wrap import Function, argument, around, checked
from ..rules import scope

if TYPE_CHECKING:
    from sqlite3 import Connection

    from ..rules.judge import Judge

# SQLite's action codes.
_OK, _DENY = 0, 1
_PRAGMA, _ATTACH, _ALTER = 19, 24, 26
_ROW_CHANGES = {9, 18, 23}
_SCHEMA_CHANGES = {1, 2, 7, 8, 10, 11, 16, 17, _ALTER, 27, 28, 29, 30}
_STORED_PRAGMAS = {"application_id", "auto_vacuum", "schema_version", "user_version"}

_authorizers: weakref.WeakSet[_Authorizer] = weakref.WeakSet()
_wrapped = ContextVar("nbwarden_sqlite", default=False)


def patch(dbapi: ModuleType) -> None:
    around(dbapi, "connect", _connect)
    check_event("sqlite3.connect", check_opening)
    handles.on_found[dbapi.Connection] = adopt
    handles.on_cover.append(_forget_statements)


def check_opening(judge: Judge, database: Any) -> None:
    path = changeable_file(database)
    # A connection made in another way is not covered, so opening it counts as the change.
    if path is not None and not (_wrapped.get() and os.path.exists(path)):
        judge.write(path)


def adopt(connection: Connection) -> None:
    """Cover a connection that is older than the guard."""
    if any(own.connection_id == id(connection) for own in _authorizers):
        return
    # It may be closed, or belong to another thread.
    with suppress(sys.modules["sqlite3"].Error):
        cursor = connection.cursor()
        if not _is_shared(connection):
            cursor.row_factory = None
            files = [os.fsdecode(row[2]) for row in cursor.execute("PRAGMA database_list")]
            _Authorizer(connection, files[0] or None).attached.update(filter(None, files[1:]))


def _is_shared(connection: Connection) -> bool:
    """A connection does not show its `check_same_thread`, except by refusing another thread."""
    with ThreadPoolExecutor(1) as other:
        return other.submit(connection.cursor).exception() is None


def _connect(connect: Function, /, *args: Any, **kwargs: Any) -> Any:
    sqlite = sys.modules["_sqlite3"]
    is_shared = argument(args, kwargs, 4, "check_same_thread") in (False, 0)
    factory = kwargs.get("factory", sqlite.Connection)
    can_extend = isinstance(factory, type) and len(args) < 6
    is_covered = can_extend or not is_shared
    if can_extend:
        factory = kwargs["factory"] = _asking_before_copies(factory)
    if is_shared and is_covered:
        from .sqlite_shared import asking_connection

        kwargs["factory"] = asking_connection(factory)
    token = _wrapped.set(is_covered)
    try:
        connection = connect(*args, **kwargs)
    finally:
        _wrapped.reset(token)
    if not is_shared and isinstance(connection, sqlite.Connection):
        _Authorizer(connection, changeable_file(argument(args, kwargs, 0, "database")))
    return connection


@functools.cache
def _asking_before_copies(base: Any) -> type:
    """These two write without a statement, so neither an authorizer nor the SQL shows it."""

    def backup(judge: Judge, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        _check_database(judge, argument(args, kwargs, 1, "target"), "main")

    def blobopen(judge: Judge, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        if not kwargs.get("readonly"):
            _check_database(judge, args[0], kwargs.get("name", "main"))

    members = {
        check.__name__: checked(getattr(base, check.__name__), check)
        for check in (backup, blobopen)
        if hasattr(base, check.__name__)
    }
    return type(base.__name__, (base,), {**members, "__module__": base.__module__})


def _check_database(judge: Judge, connection: Any, schema: str) -> None:
    sqlite = sys.modules["_sqlite3"]
    if isinstance(connection, sqlite.Connection):
        for _, name, file in sqlite.Cursor(connection).execute("PRAGMA database_list").fetchall():
            if file and os.fsdecode(name).lower() == schema.lower():
                judge.write(file)


def is_stored_pragma(name: str, value: str) -> bool:
    return bool(value) and (name.lower() in _STORED_PRAGMAS or value.lower() == "wal")


def changeable_file(database: Any) -> str | None:
    """The file that a connection can change."""
    name = os.fsdecode(database)
    if name.startswith("file:"):
        uri = urlsplit(name)
        if parse_qs(uri.query).get("mode") in (["ro"], ["memory"]):
            return None
        name = unquote(uri.path)
    return None if name in ("", ":memory:") else os.path.realpath(name)


class _Authorizer:
    """SQLite asks it about each part of a statement, once, when it compiles that statement.

    Only for a connection that is bound to one thread: see sqlite_shared.py.
    """

    def __init__(self, connection: Connection, main: str | None) -> None:
        # A connection has no weak reference, and a strong one would keep its locks alive.
        self.connection_id = id(connection)
        self.main = main
        self.attached: set[str] = set()
        self.has_allowed_change = False
        connection.set_authorizer(self)
        _authorizers.add(self)

    def __call__(self, action: int, first: Any, second: Any, schema: Any, _: Any) -> int:
        if action == _ATTACH:
            # A name that is bound as a parameter is not passed here.
            path = changeable_file("(attached database)" if first is None else first)
            if path is None:
                return _OK
            self.attached.add(path)
            return _OK if first is None or os.path.exists(path) else self._decide([path])
        if action == _PRAGMA:
            changes = is_stored_pragma(first, second or "")
        else:
            # Reading a virtual table such as `json_each` declares it in sqlite_master.
            changes = action in _SCHEMA_CHANGES or (
                action in _ROW_CHANGES and first not in ("sqlite_master", "sqlite_temp_master")
            )
        schema = first if action == _ALTER else schema or "main"
        if not changes or schema == "temp":
            return _OK
        return self._decide([self.main] if schema == "main" else sorted(self.attached))

    def _decide(self, paths: list[Any]) -> int:
        watch = scope.guarded()
        for path in filter(None, paths):
            if watch is not None:
                from ..rules.block import Blocked, Halted, raise_again

                try:
                    watch.judge.write(path)
                except (Blocked, Halted) as error:
                    # sqlite3 drops a callback's exception, and would say only "not authorized".
                    raise_again(sys._getframe(2), "exception", error.with_traceback(None))
                    return _DENY
            self.has_allowed_change = True
        return _OK


def _forget_statements(watch: scope.Watch) -> None:
    """A cached change would run unasked. Setting the authorizer makes SQLite compile it anew."""
    for authorizer in [own for own in _authorizers if own.has_allowed_change]:
        authorizer.has_allowed_change = False
        sqlite = sys.modules["_sqlite3"]
        values = list(watch.user_ns.values())
        named = [v for v in values if issubclass(type(v), sqlite.Connection)]
        owners = [own for own in named if id(own) == authorizer.connection_id]
        for owner in owners or gc.get_referrers(authorizer):
            if isinstance(owner, sqlite.Connection):
                with suppress(sqlite.Error):
                    owner.set_authorizer(authorizer)
