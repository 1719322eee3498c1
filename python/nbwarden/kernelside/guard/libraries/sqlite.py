"""In sqlite, a new file and a change are `write`, and a query is reading."""

from __future__ import annotations

import functools
import gc
import os
import sys
import weakref
from contextlib import suppress
from types import ModuleType
from typing import TYPE_CHECKING, Any

from ...runtime.wrapping import Function, argument
from ..hooks import handles
from ..hooks.events import check_event
from ..hooks.wrap import around
from ..rules import scope
from ..rules.judge import judge_of
from .extension_types import before_methods, replace_methods
from .sql import statements
from .sqlite_text import changeable_file, check_script, database_files, is_stored_pragma

if TYPE_CHECKING:
    from sqlite3 import Connection

    from ..rules.judge import Judge

# SQLite's action codes.
_OK, _DENY = 0, 1
_PRAGMA, _ATTACH, _ALTER = 19, 24, 26
_ROW_CHANGES = {9, 18, 23}
_SCHEMA_CHANGES = {1, 2, 7, 8, 10, 11, 16, 17, _ALTER, 27, 28, 29, 30}
_EXECUTORS = ("execute", "executemany", "executescript")
# An R-tree compiles changes to these tables of its own as soon as it is read.
_R_TREE_PARTS = ("_node", "_parent", "_rowid")

# By the id of the connection, which alone keeps each alive.
_authorizers: weakref.WeakValueDictionary[int, _Authorizer] = weakref.WeakValueDictionary()


def patch(dbapi: ModuleType) -> None:
    around(dbapi, "connect", _connect)
    check_event("sqlite3.connect", _check_opening)
    for kind in (dbapi.Connection, dbapi.Cursor):
        replace_methods(kind, _EXECUTORS, functools.partial(_asking, kind is dbapi.Cursor))
    # These two write without a statement, so neither an authorizer nor the SQL shows it.
    before_methods(dbapi.Connection, {"backup": _check_backup, "blobopen": _check_blob})
    handles.on_cover.append(_forget_statements)


def _check_opening(judge: Judge, database: Any) -> None:
    path = changeable_file(database)
    if path is not None and not os.path.exists(path):
        judge.write(path)


def _connect(connect: Function, /, *args: Any, **kwargs: Any) -> Any:
    connection = connect(*args, **kwargs)
    is_shared = argument(args, kwargs, 4, "check_same_thread") in (False, 0)
    # A factory of the user's may share it, or set an authorizer.
    if not is_shared and type(connection) is sys.modules["_sqlite3"].Connection:
        _Authorizer(connection, changeable_file(argument(args, kwargs, 0, "database")))
    return connection


def _asking(is_cursor: bool, _: str, original: Function) -> Function:
    @functools.wraps(original)
    def stand_in(self: Any, /, *args: Any, **kwargs: Any) -> Any:
        connection = self.connection if is_cursor else self
        script = args[0] if args and isinstance(args[0], str) else ""
        if authorizer := _authorizers.get(id(connection)):
            authorizer.script = script
        elif (watch := scope.guarded()) is not None:
            check_script(judge_of(watch), connection, script, argument(args, {}, 1))
        return original(self, *args, **kwargs)

    return stand_in


def _check_backup(judge: Judge, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    _check_database(judge, argument(args, kwargs, 1, "target"), "main")


def _check_blob(judge: Judge, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
    if not kwargs.get("readonly"):
        _check_database(judge, args[0], kwargs.get("name", "main"))


def _check_database(judge: Judge, connection: Any, schema: str) -> None:
    is_connection = isinstance(connection, sys.modules["_sqlite3"].Connection)
    if is_connection and (file := database_files(connection).get(schema.lower())):
        judge.write(file)


class _Authorizer:
    """SQLite asks it about each part of a statement, once, when it compiles that statement.

    Only for a connection that is bound to one thread: see sqlite_text.py.
    """

    def __init__(self, connection: Connection, main: str | None) -> None:
        # A connection has no weak reference, and a strong one would keep its locks alive.
        self.connection_id = id(connection)
        self.main = main
        self.attached: set[str] = set()
        self.has_allowed_change = False
        self.script = ""
        connection.set_authorizer(self)
        _authorizers[id(connection)] = self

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
        is_r_trees = action in _ROW_CHANGES and first.endswith(_R_TREE_PARTS)
        if is_r_trees and not any(each.is_change for each in statements(self.script)):
            return _OK
        return self._decide([self.main] if schema == "main" else sorted(self.attached))

    def _decide(self, paths: list[Any]) -> int:
        watch = scope.guarded()
        for path in filter(None, paths):
            if watch is not None:
                from ..rules.block import Blocked, Halted, raise_again

                try:
                    judge_of(watch).write(path)
                except (Blocked, Halted) as error:
                    # sqlite3 drops a callback's exception, and would say only "not authorized".
                    raise_again(sys._getframe(2), "exception", error.with_traceback(None))
                    return _DENY
            self.has_allowed_change = True
        return _OK


def _forget_statements(watch: scope.Watch) -> None:
    """A cached change would run unasked. Setting the authorizer makes SQLite compile it anew."""
    for authorizer in [own for own in list(_authorizers.values()) if own.has_allowed_change]:
        authorizer.has_allowed_change = False
        sqlite = sys.modules["_sqlite3"]
        values = list(watch.user_ns.values())
        named = [v for v in values if issubclass(type(v), sqlite.Connection)]
        owners = [own for own in named if id(own) == authorizer.connection_id]
        for owner in owners or gc.get_referrers(authorizer):
            if isinstance(owner, sqlite.Connection):
                with suppress(sqlite.Error):
                    owner.set_authorizer(authorizer)
