"""Covers a sqlite connection that has no authorizer of the guard's, by reading its SQL.

It may be older than the guard, or have the user's own. One that threads may share can have none:
SQLite calls an authorizer with the connection's mutex held, and Python waits for that mutex with
the GIL held, so two threads would deadlock the kernel.
"""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any
from urllib.parse import parse_qs, unquote, urlsplit

from .sql import Statement, statements

if TYPE_CHECKING:
    from sqlite3 import Connection

    from ..rules.judge import Judge

_STORED_PRAGMAS = {"application_id", "auto_vacuum", "schema_version", "user_version"}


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


def check_script(judge: Judge, connection: Connection, script: str, parameters: Any) -> None:
    # The connection does not know yet what this script attaches.
    attached: list[str] = []
    for statement in statements(script):
        if statement.verb in ("ATTACH", "VACUUM"):
            path = changeable_file(statement.path(parameters) or "")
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
    temporary = _query(connection, "SELECT lower(name) FROM sqlite_temp_master")
    if tuple(subject) in temporary:
        return []
    files = database_files(connection)
    # An unqualified table may be in any attached database.
    chosen = [files.get(subject[0])] if len(subject) > 1 else list(files.values())
    return [file for file in chosen if file]


def database_files(connection: Connection) -> dict[str, str]:
    """By the schema's name, in lower case."""
    rows = _query(connection, "PRAGMA database_list")
    return {os.fsdecode(name).lower(): os.fsdecode(file) for _, name, file in rows}


def _query(connection: Connection, query: str) -> list[Any]:
    cursor = sys.modules["_sqlite3"].Cursor(connection)
    cursor.row_factory = None
    rows: list[Any] = cursor.execute(query).fetchall()
    return rows
