"""Lets a confined kernel query a database, whose library asks for write access even to read."""

from __future__ import annotations

import contextlib
import os
from typing import Literal


def engine_of(path: str) -> Literal["sqlite", "duckdb"] | None:
    head = b""
    if os.path.isfile(path):
        with contextlib.suppress(OSError), open(path, "rb") as file:
            head = file.read(16)
    if head == b"SQLite format 3\0":
        return "sqlite"
    return "duckdb" if head[8:12] == b"DUCK" else None


def is_shared_index(path: str) -> bool:
    """Every reader of a database in WAL mode writes it, and it holds nothing that the log lacks."""
    return path.endswith("-shm") and engine_of(path[:-4]) == "sqlite"


class WriteAheadLogs:
    """SQLite reads a database in WAL mode only if two files lie beside it, be they read-only."""

    def __init__(self) -> None:
        self._databases: set[str] = set()

    def provide(self, path: str) -> bool:
        """Returns whether the path is such a file."""
        database = path[:-4]
        if not path.endswith(("-wal", "-shm")) or engine_of(database) != "sqlite":
            return False
        with contextlib.suppress(FileExistsError):
            os.close(os.open(path, os.O_CREAT | os.O_EXCL, os.stat(database).st_mode & 0o777))
            self._databases.add(database)
        return True

    def clear_away(self) -> None:
        """Only SQLite knows whether another process uses them. The last connection removes them."""
        for database in filter(os.path.isfile, self._databases):
            import sqlite3

            with (
                contextlib.suppress(sqlite3.Error),
                contextlib.closing(sqlite3.connect(database, timeout=0)) as connection,
            ):
                connection.execute("PRAGMA schema_version").fetchall()
