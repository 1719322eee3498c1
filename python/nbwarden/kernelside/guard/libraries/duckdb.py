"""Wrappers for DuckDB, which has no authorizer: the SQL is read for what it would do."""

from __future__ import annotations

import os
import re
import sys
from contextlib import suppress
from types import ModuleType
from typing import Any

from ...runtime.wrapping import Function, argument, call_from
from ..hooks.wrap import around, before
from ..rules import scope
from ..rules.judge import Judge, judge_of
from .checks import Args, Kwargs, write_folder, writes
from .sql import statements, unquoted

# With these, the destination is a folder.
_FOLDER_OPTIONS = {"FILE_SIZE_BYTES", "PARTITION_BY", "PER_THREAD_OUTPUT"}
# Each names a file that later queries write.
_FILE_SETTINGS = {"LOG_QUERY_PATH", "PROFILE_OUTPUT", "PROFILING_OUTPUT"}
_DATABASES = """
    SELECT lower(database_name), path, database_name = current_database() FROM duckdb_databases()
"""

_execute: Function


def patch(duckdb: ModuleType) -> None:
    global _execute
    connection, relation = duckdb.DuckDBPyConnection, duckdb.DuckDBPyRelation
    _execute = connection.execute

    def default(kwargs: Kwargs) -> Any:
        shared = kwargs.get("connection") or duckdb.default_connection
        return shared() if callable(shared) else shared

    def on_module(original: Function, /, *args: Any, **kwargs: Any) -> Any:
        if (watch := scope.guarded()) is not None:
            _check_script(judge_of(watch), default(kwargs), args, kwargs)
        return call_from(sys._getframe(2), original, args, kwargs)

    def on_connection(original: Function, /, *args: Any, **kwargs: Any) -> Any:
        if (watch := scope.guarded()) is not None:
            _check_script(judge_of(watch), args[0], args[1:], kwargs)
        return call_from(sys._getframe(2), original, args, kwargs)

    for name in ("execute", "executemany", "sql", "query", "from_query"):
        around(duckdb, name, on_module)
        around(connection, name, on_connection)
    before(duckdb, "connect", _check_connect)
    before(duckdb, "write_csv", writes(1, "filename"))
    before(connection, "append appender", lambda judge, args, _: _check_change(judge, args[0], []))
    before(relation, "to_csv write_csv to_parquet write_parquet", _check_export)
    before(relation, "create to_table insert insert_into update", _check_relation)
    before(relation, "create_view to_view", _check_relation)


def _check_relation(judge: Judge, args: Args, _: Kwargs) -> None:
    relation = args[0]
    if "_con" in getattr(type(relation), "__slots__", ()):
        return _check_change(judge, relation._con, [])
    # Before DuckDB 2, only `query` reaches a relation's connection. It makes a temporary view.
    with suppress(sys.modules["duckdb"].Error):
        databases = relation.query("_nbwarden", _DATABASES).fetchall()
        relation.query("_nbwarden", "DROP VIEW _nbwarden")
        _check_databases(judge, databases, [])


def _check_export(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    sink = argument(args, kwargs, 1, "file_name")
    if any(kwargs.get(option.lower()) for option in _FOLDER_OPTIONS):
        write_folder(judge, sink)
    else:
        judge.write_to(sink)


def _check_connect(judge: Judge, args: Args, kwargs: Kwargs) -> None:
    for setting, value in (argument(args, kwargs, 2, "config") or {}).items():
        if value and setting.upper() in _FILE_SETTINGS:
            judge.write_to(value)
    if not argument(args, kwargs, 1, "read_only"):
        _check_opening(judge, os.fsdecode(argument(args, kwargs, 0, "database") or ""))


def _check_opening(judge: Judge, database: str) -> None:
    if database.startswith(("md:", "motherduck:")):
        judge.network("api.motherduck.com")
    elif database and not database.startswith(":") and not _exists(database):
        judge.write_to(database)


def _exists(path: str) -> bool:
    return os.path.exists(os.path.expanduser(path))


def _check_script(judge: Judge, connection: Any, args: Args, kwargs: Kwargs) -> None:
    script = argument(args, kwargs, 0, "query")
    parameters = argument(args, kwargs, 1, "parameters", "params")
    # The connection does not know yet what this script attaches.
    attached: list[str] = []
    for statement in statements(str(getattr(script, "query", script))):
        _check_sources(judge, statement.tokens)
        verb, path = statement.verb, statement.path(parameters) or ""
        words = [token.upper() for token in statement.rest]
        if verb == "ATTACH" and "READ_ONLY" not in map(str.upper, statement.tokens):
            _check_opening(judge, path)
            attached += filter(_exists, [path])
        elif verb == "INSTALL":
            judge.read_from(path if "://" in path else "http://extensions.duckdb.org")
        elif verb == "EXPORT":
            write_folder(judge, path)
        elif verb in ("SET", "PRAGMA") and _FILE_SETTINGS & {unquoted(w) for w in words[:2]}:
            judge.write_to(path or None)
        elif verb == "COPY" and "TO" in words[:-1] and words[0] != "FROM":
            sink = statement.rest[words.index("TO") + 1]
            sink = path if sink in "?$(" else unquoted(sink)
            if _FOLDER_OPTIONS.isdisjoint(map(str.upper, statement.tokens)):
                judge.write_to(sink)
            else:
                write_folder(judge, sink)
        elif statement.is_change or verb == "COPY":
            for path in attached:
                judge.write_to(path)
            _check_change(judge, connection, statement.subject)


def _check_sources(judge: Judge, tokens: list[str]) -> None:
    for index, token in enumerate(tokens):
        if token[0] == "'" and "://" in token:
            lead = " ".join(tokens[max(index - 3, 0) : index]).lower()
            if re.search(r"(\bfrom|\bjoin|(\bread_\w+|_scan) \(( \[)?)$", lead):
                judge.read_from(unquoted(token))


def _check_change(judge: Judge, connection: Any, subject: list[str]) -> None:
    # In a failed transaction the statement itself cannot run either.
    with suppress(sys.modules["duckdb"].Error):
        temporary = _execute(connection, "SELECT table_name FROM duckdb_tables() WHERE temporary")
        if subject in [[name.lower()] for (name,) in temporary.fetchall()]:
            return
        _check_databases(judge, _execute(connection, _DATABASES).fetchall(), subject)


def _check_databases(judge: Judge, databases: list[Any], subject: list[str]) -> None:
    named = [path for name, path, _ in databases if [name] == subject[:-1][:1]]
    for path in named or [path for _, path, is_current in databases if is_current]:
        if path and _exists(path):
            judge.write_to(path)
