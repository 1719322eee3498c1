"""The log on disk: one SQLite file for each server root. Use it from one thread."""

from __future__ import annotations

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CELL_BYTES = 32 * 2**20
TOTAL_BYTES = 512 * 2**20
KEPT_DAYS = 30
REPLY_BYTES = 4 * 2**20

CUT_NOTE = "\n[nbwarden: output is missing here, because the server could not keep it all]\n"
CUT_BODY = json.dumps(["stream", {"name": "stderr", "text": CUT_NOTE}]).encode()

SCHEMA = """
PRAGMA auto_vacuum = FULL;
PRAGMA secure_delete = ON;
PRAGMA journal_mode = TRUNCATE;
PRAGMA synchronous = OFF;
PRAGMA foreign_keys = ON;
CREATE TABLE IF NOT EXISTS requests (
    id TEXT PRIMARY KEY, path TEXT, cell TEXT, plan TEXT, sent INTEGER, version INTEGER,
    is_open INTEGER, facts TEXT, source TEXT,
    released INTEGER DEFAULT 0, size INTEGER DEFAULT 0, cut INTEGER);
CREATE TABLE IF NOT EXISTS chunks (
    version INTEGER PRIMARY KEY, request TEXT REFERENCES requests ON DELETE CASCADE,
    display TEXT, body BLOB);
CREATE INDEX IF NOT EXISTS by_cell ON requests (path, cell);
CREATE INDEX IF NOT EXISTS by_request ON chunks (request, display);
CREATE TRIGGER IF NOT EXISTS grown AFTER INSERT ON chunks BEGIN
    UPDATE requests SET size = size + length(new.body) WHERE id = new.request; END;
CREATE TRIGGER IF NOT EXISTS shrunk AFTER DELETE ON chunks BEGIN
    UPDATE requests SET size = size - length(old.body) WHERE id = old.request; END;
"""

AT_OR_BELOW = "(path = :path OR substr(path, 1, length(:path) + 1) = :path || '/')"


@dataclass
class Chunk:
    """Messages of one request, each as the JSON of `[type, content]`."""

    messages: list[bytes]
    size: int = 0
    #: It is one update of this display, and takes the place of the update before.
    display: str | None = None
    #: It begins by clearing the cell.
    clears: bool = False


@dataclass
class Change:
    """What has become of one request since the last write."""

    id: str
    path: str
    cell: str
    plan: str | None
    is_new: bool
    is_open: bool
    #: The cell no longer shows what earlier requests gave.
    replaces: bool
    #: None for a request that is not recorded.
    facts: dict[str, Any] | None
    source: str
    chunks: list[Chunk]


class Store:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._db: sqlite3.Connection | None = None
        self._version = 0
        #: Requests of which a write failed.
        self._gaps: set[str] = set()

    def write(self, changes: list[Change]) -> None:
        try:
            with self._transaction() as db:
                for change in changes:
                    self._apply(db, change)
                self._make_room(db)
        except (sqlite3.Error, OSError):
            self._gaps.update(change.id for change in changes)
            raise
        self._gaps.difference_update(change.id for change in changes)

    def requests(self, path: str, after: int) -> list[dict[str, Any]]:
        """Those of a notebook that changed after a version, in the order of their sending."""
        if not self._file.exists():
            return []
        with self._transaction() as db:
            rows = db.execute(
                "SELECT id, cell, version, facts, source, released FROM requests"
                " WHERE path = ? AND version > ? ORDER BY sent",
                (path, after),
            ).fetchall()
        return [
            json.loads(facts)
            | {"id": id, "cell": cell, "version": version}
            | {"source": None if released else json.loads(source)}
            for id, cell, version, facts, source, released in rows
        ]

    def chunks(self, path: str, wanted: dict[str, int]) -> dict[str, Any]:
        """The output of each request after a version, oldest first, and whether there is more."""
        found: list[dict[str, Any]] = []
        size = 0
        with self._transaction() as db:
            for version, request in sorted(
                row
                for id, after in wanted.items()
                for row in db.execute(
                    "SELECT chunks.version, id FROM chunks JOIN requests ON id = request"
                    " WHERE id = ? AND path = ? AND chunks.version > ?",
                    (id, path, after),
                )
            ):
                if size > REPLY_BYTES:
                    return {"chunks": found, "more": True}
                [body] = db.execute(
                    "SELECT body FROM chunks WHERE version = ?", (version,)
                ).fetchone()
                size += len(body)
                text = f"[{body.decode(errors='replace')}]"
                found.append({"request": request, "version": version, "messages": text})
        return {"chunks": found, "more": False}

    def release(self, path: str, seen: dict[str, int | None]) -> None:
        """Drops requests that are over, unless they have changed since the version given."""
        if not self._file.exists():
            return
        with self._transaction() as db:
            self._release(
                db,
                [
                    row[0]
                    for id, version in seen.items()
                    for row in db.execute(
                        "SELECT id FROM requests"
                        " WHERE id = ? AND path = ? AND version <= coalesce(?, version)",
                        (id, path, version),
                    )
                ],
            )
            self._sweep(db, path)

    def remove(self, path: str, ids: list[str]) -> None:
        """Drops requests whose output the person has cleared, or whose cell is deleted."""
        if not self._file.exists():
            return
        with self._transaction() as db:
            rows = db.execute(
                "SELECT id, plan, is_open, released, facts FROM requests WHERE path = ?", (path,)
            ).fetchall()
            removed = {row[0] for row in rows}.intersection(ids)
            self._release(db, removed)
            # A page needs every step of a plan to tell how it went, while any has a result to show.
            needed = {
                plan
                for id, plan, is_open, released, facts in rows
                if is_open or (not released and id not in removed and json.loads(facts)["started"])
            }
            touched = {plan for id, plan, *_ in rows if id in removed}
            db.executemany(
                "DELETE FROM requests WHERE path = ? AND plan = ?",
                [(path, plan) for plan in touched - needed],
            )

    def move(self, path: str, to: str | None) -> None:
        """Follows a file or folder that was renamed, or with None deleted."""
        if not self._file.exists():
            return
        with self._transaction() as db:
            if to is None:
                db.execute(f"DELETE FROM requests WHERE {AT_OR_BELOW}", {"path": path})
            else:
                db.execute(
                    "UPDATE requests SET path = :to || substr(path, length(:path) + 1)"
                    f" WHERE {AT_OR_BELOW}",
                    {"path": path, "to": to},
                )

    def expire(self) -> None:
        if self._file.exists():
            oldest = (time.time() - KEPT_DAYS * 86400) * 1e6
            with self._transaction() as db:
                db.execute("DELETE FROM requests WHERE version < ?", (oldest,))

    def _next_version(self) -> int:
        """Microseconds since 1970, so that versions still rise after a restart of the server."""
        self._version = max(self._version + 1, time.time_ns() // 1000)
        return self._version

    def _apply(self, db: sqlite3.Connection, change: Change) -> None:
        id = change.id
        if change.replaces:
            earlier = db.execute(
                "SELECT id FROM requests WHERE path = ? AND cell = ? AND id != ? AND NOT released"
                " AND (NOT is_open OR plan IS NULL OR size > 0)",
                (change.path, change.cell, id),
            )
            self._release(db, [row[0] for row in earlier.fetchall()])
        if change.facts is None:
            db.execute("DELETE FROM requests WHERE id = ?", (id,))
            return
        has_gap = id in self._gaps
        if change.is_new or has_gap:
            db.execute(
                "INSERT OR IGNORE INTO requests (id, path, cell, plan, sent) VALUES (?,?,?,?,?)",
                (id, change.path, change.cell, change.plan, self._next_version()),
            )
        if db.execute("SELECT 1 FROM requests WHERE id = ? AND NOT released", (id,)).fetchone():
            for chunk in [Chunk([CUT_BODY])] * has_gap + change.chunks:
                self._append(db, id, chunk)
            self._cut(db, id)
        db.execute(
            "UPDATE requests SET version = ?, is_open = ?, facts = ?,"
            " source = CASE WHEN released THEN NULL ELSE ? END WHERE id = ?",
            (
                self._next_version(),
                change.is_open,
                json.dumps(change.facts),
                json.dumps(change.source),
                id,
            ),
        )

    def _append(self, db: sqlite3.Connection, id: str, chunk: Chunk) -> None:
        if chunk.clears or chunk.display:
            db.execute("DELETE FROM chunks WHERE request = ? AND display IS ?", (id, chunk.display))
        if chunk.clears:
            db.execute("UPDATE requests SET cut = NULL WHERE id = ?", (id,))
        db.execute(
            "INSERT INTO chunks VALUES (?,?,?,?)",
            (self._next_version(), id, chunk.display, b",".join(chunk.messages)),
        )

    def _cut(self, db: sqlite3.Connection, id: str) -> None:
        """Of too much output, keeps the start and the end, with a note between them."""
        size, cut = db.execute("SELECT size, cut FROM requests WHERE id = ?", (id,)).fetchone()
        if size <= CELL_BYTES:
            return
        head = 0
        rows = db.execute(
            "SELECT version, length(body) FROM chunks WHERE request = ? ORDER BY version", (id,)
        )
        for version, length in rows.fetchall():
            head += length
            if head <= CELL_BYTES / 2 if cut is None else version <= cut:
                continue
            db.execute("DELETE FROM chunks WHERE version = ?", (version,))
            if cut is None:
                cut = version
                db.execute("INSERT INTO chunks VALUES (?,?,NULL,?)", (cut, id, CUT_BODY))
                db.execute("UPDATE requests SET cut = ? WHERE id = ?", (cut, id))
            size -= length
            # With room to spare, so that this is not done at each write.
            if size <= CELL_BYTES * 0.75:
                break

    def _release(self, db: sqlite3.Connection, ids: Iterable[str]) -> None:
        for id in ids:
            db.execute("DELETE FROM chunks WHERE request = ?", (id,))
            db.execute("DELETE FROM requests WHERE id = ? AND plan IS NULL", (id,))
            db.execute(
                "UPDATE requests SET released = 1, source = NULL, version = ? WHERE id = ?",
                (self._next_version(), id),
            )

    def _sweep(self, db: sqlite3.Connection, path: str) -> None:
        """How each step of a plan ended is kept until the plan is over."""
        db.execute(
            "DELETE FROM requests WHERE path = :path AND released AND plan NOT IN (SELECT plan"
            " FROM requests WHERE path = :path AND plan IS NOT NULL AND is_open)",
            {"path": path},
        )

    def _make_room(self, db: sqlite3.Connection) -> None:
        def used() -> int:
            pages, free, size = (
                db.execute(f"PRAGMA {name}").fetchone()[0]
                for name in ("page_count", "freelist_count", "page_size")
            )
            return int((pages - free) * size)

        if used() > TOTAL_BYTES:
            for [id] in db.execute("SELECT id FROM requests ORDER BY version").fetchall():
                db.execute("DELETE FROM requests WHERE id = ?", (id,))
                if used() <= TOTAL_BYTES * 0.9:
                    break

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            if self._db is None or not self._file.exists():
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                self._file.touch(mode=0o600)
                db = sqlite3.connect(self._file)
                db.executescript(SCHEMA)
                self._db = db
            with self._db:
                yield self._db
        except sqlite3.DatabaseError as error:
            # The file is damaged. A full disk and the like raise subclasses.
            if type(error) is sqlite3.DatabaseError:
                self._db = None
                self._file.unlink(missing_ok=True)
            raise
