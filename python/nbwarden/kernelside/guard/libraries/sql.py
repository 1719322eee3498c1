"""Reads just enough of a SQL script to tell what each statement would do."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

_TOKEN = re.compile(
    r"""--[^\n]*|/\*.*?\*/|('(?:[^']|'')*'|"(?:[^"]|"")*"|\$(\w*)\$.*?\$\2\$|\w+|\S)""", re.DOTALL
)
_CHANGES = {"ALTER", "COMMENT", "CREATE", "DELETE", "DROP", "IMPORT", "INSERT", "MERGE"}
_CHANGES |= {"REINDEX", "REPLACE", "TRUNCATE", "UPDATE"}
_VERBS = _CHANGES | {"ATTACH", "COPY", "EXPORT", "FROM", "INSTALL", "SELECT", "SET", "PIVOT"}
_VERBS |= {"CALL", "DESCRIBE", "PRAGMA", "SHOW", "SUMMARIZE", "UNPIVOT", "VACUUM"}
_FILLERS = {"EXISTS", "FROM", "IF", "IGNORE", "INTO", "NOT", "OR", "REPLACE", "TABLE", "VIEW"}
_TEMPORARY = {"TEMP", "TEMPORARY"}


class Statement(NamedTuple):
    tokens: list[str]
    verb: str
    # The tokens after the verb that stand outside all brackets.
    rest: list[str]
    # Whether it acts on a temporary table that its own script creates.
    is_temporary: bool = False

    @property
    def is_change(self) -> bool:
        return self.verb in _CHANGES and not self.is_temporary

    @property
    def subject(self) -> list[str]:
        """The parts of the dotted name that it acts on, in lower case."""
        kinds = _FILLERS | _TEMPORARY if self.is_temporary else _FILLERS
        names = [unquoted(token).lower() for token in self.rest if token.upper() not in kinds]
        parts = names[:1]
        while names[2 * len(parts) - 1 : 2 * len(parts)] == ["."] and len(names) > 2 * len(parts):
            parts.append(names[2 * len(parts)])
        return parts

    def path(self, parameters: Any) -> str | None:
        """The file that it names, in its text or else through a parameter."""
        values = parameters.values() if isinstance(parameters, dict) else parameters
        bound = list(values) if isinstance(parameters, (dict, list, tuple)) else []
        found = [unquoted(token) for token in self.rest if token[0] == "'"]
        found += [value for value in reversed(bound) if isinstance(value, str)]
        return found[0] if found else None


def statements(script: str) -> Iterator[Statement]:
    temporary: list[list[str]] = []
    for statement in _split(script):
        if statement.verb != "CREATE":
            yield statement._replace(
                is_temporary=bool(temporary) and statement.subject in temporary
            )
            continue
        lead = [
            word for word in map(str.upper, statement.rest[:3]) if word not in ("OR", "REPLACE")
        ]
        if _TEMPORARY & {*lead[:1]}:
            statement = statement._replace(is_temporary=True)
            temporary.append(statement.subject)
        yield statement


def _split(script: str) -> Iterator[Statement]:
    tokens: list[str] = []
    outer: list[str] = []
    depth = 0
    for token in [*filter(None, (match[1] for match in _TOKEN.finditer(script))), ";"]:
        if token == ";":
            at = next((i for i, word in enumerate(outer) if word.upper() in _VERBS), len(outer))
            yield Statement(tokens, "".join(outer[at : at + 1]).upper(), outer[at + 1 :])
            tokens, outer, depth = [], [], 0
            continue
        tokens.append(token)
        if depth == 0:
            outer.append(token)
        depth += (token == "(") - (token == ")")


def unquoted(token: str) -> str:
    quote = token[:1]
    return token[1:-1].replace(quote * 2, quote) if quote in ("'", '"') else token
