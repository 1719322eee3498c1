"""Covers a sqlite connection that threads may share, by reading its SQL.

Such a connection can have no authorizer. SQLite calls one with the connection's mutex held, and
Python waits for that mutex with the GIL held, so two threads would deadlock the kernel.
"""

from __future__ import annotations

import functools
import os
from sqlite3 import Connection, Cursor
from typing import TYPE_CHECKING, Any

from ..hooks.wrap import argument, checked
from .sql import Statement, statements
from .sqlite import changeable_file, is_stored_pragma

if TYPE_CHECKING:
    from ..rules.judge import Judge

_EXECUTORS = ("execute", "executemany", "executescript")


@functools.cache
def asking_connection(base: Any) -> type:
    def cursor(self: Connection, factory: Any = Cursor) -> Any:
        kind = _asking(factory) if isinstance(factory, type) else factory
        return base.cursor(self, kind)

    kind: Any = _asking(base)
    # A subclass's own `cursor` may take other arguments.
    if base.cursor is Connection.cursor:
        kind.cursor = cursor
    return kind  # type: ignore[no-any-return]


@functools.cache
def _asking(base: type) -> type:
    members = {name: checked(getattr(base, name), _check) for name in _EXECUTORS}
    return type(base.__name__, (base,), {**members, "__module__": base.__module__})


def _check(judge: Judge, args: tuple[Any, ...], _: object) -> None:
    connection = args[0].connection if isinstance(args[0], Cursor) else args[0]
    # The connection does not know yet what this script attaches.
    attached: list[str] = []
    for statement in statements(str(argument(args, {}, 1))):
        if statement.verb in ("ATTACH", "VACUUM"):
            path = changeable_file(statement.path(argument(args, {}, 2)) or "")
            if path is not None and statement.verb == "ATTACH" and os.path.exists(path):
                attached.append(path)
            elif path is not None:
                judge.write(path)
        elif statement.is_change or _is_stored_pragma(statement):
            for path in [*attached, *_files(connection, statement.subject)]:
                judge.write(path)


def _is_stored_pragma(statement: Statement) -> bool:
    if statement.verb != "PRAGMA" or not {"=", "("} & {*statement.rest}:
        return False
    value = statement.tokens[-2 if statement.tokens[-1] == ")" else -1]
    return is_stored_pragma(statement.subject[-1], value.strip("'\""))


def _files(connection: Connection, subject: list[str]) -> list[str]:
    cursor = Cursor(connection)
    cursor.row_factory = None
    temporary = cursor.execute("SELECT lower(name) FROM sqlite_temp_master").fetchall()
    if tuple(subject) in temporary:
        return []
    files = {row[1].lower(): row[2] for row in cursor.execute("PRAGMA database_list").fetchall()}
    # An unqualified table may be in any attached database.
    chosen = [files.get(subject[0])] if len(subject) > 1 else list(files.values())
    return [os.fsdecode(file) for file in chosen if file]
