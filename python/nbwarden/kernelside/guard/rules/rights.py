"""What a list of rights covers: paths by pattern, hosts and programs by name."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import takewhile
from typing import Any

from .paths import is_within, resolve

Right = Mapping[str, Any]

_SEPARATOR = re.compile(r"[\\/]" if os.name == "nt" else "/")
_WILDCARD = re.compile(r"(\*+|\?|\[[^\]]+\])")
_ESCAPED = re.compile(r"\[([*?[])\]")
_TEMPORARY_NAME = re.compile(
    r"^te?mp[._-]|[._-]tmp|~$|-(journal|wal|shm)$"
    r"|\.(temp|part|partial|new|lock|swp|wal)(?![a-z])|\.\w+\.[0-9a-f-]{4,}$"
)


def escape(path: str) -> str:
    """The pattern that matches this path alone."""
    return re.sub(r"[*?[]", r"[\g<0>]", path)


class Pattern:
    """`*` and `?` stay in one segment, `**` crosses them, and `dir/**` includes `dir`."""

    def __init__(self, text: str, folder: str) -> None:
        segments = _SEPARATOR.split(os.path.normcase(text))
        fixed = list(takewhile(lambda part: not _WILDCARD.search(_ESCAPED.sub("", part)), segments))
        literal = _ESCAPED.sub(r"\1", "/".join(fixed)) or ("/" if any(segments) and fixed else "")
        if literal and literal == os.path.splitdrive(literal)[0]:
            # `C:` alone is the working directory on that drive.
            literal += os.sep
        path = os.path.join(folder, os.path.expanduser(literal))
        self.base = os.path.normcase(resolve(path))
        """All that it matches is this path, or below it."""
        self._link = os.path.normcase(resolve(path, follow=False))
        self._rest = [part for part in segments[len(fixed) :] if part not in ("", ".")]
        self._expression = _expression(self._rest)
        self.is_exact = not self._rest

    def matches(self, path: str, follow: bool = True) -> bool:
        """Unless `follow`, a pattern that names a link does not match what the link leads to."""
        path = os.path.normcase(path)
        if path == self._link:
            return self._expression.fullmatch("") is not None
        if path == self.base and not follow:
            return False
        return self._fits(self._expression, path)

    def leads_through(self, folder: str) -> bool:
        """Whether the folder is a parent of something that it could match."""
        return is_within(self.base, folder) or any(
            self._fits(_expression(self._rest[:count]), folder)
            for count in range(1, len(self._rest))
        )

    def has_temporary(self, path: str) -> bool:
        """Whether the name is one that a writer uses on its way to a match, such as `a.csv.tmp`."""
        folder, name = os.path.split(os.path.normcase(path))
        rest = self._rest[:-1] if self._rest[-1:] == ["**"] else self._rest
        if rest:
            is_beside, own = self._fits(_expression(rest[:-1]), folder), rest[-1]
        else:
            home, own = os.path.split(self.base)
            is_beside, own = home == folder, escape(own)
        stem = _segment(os.path.splitext(own)[0])
        return bool(
            is_beside
            and _TEMPORARY_NAME.search(name)
            and re.fullmatch(rf"\.?(te?mp[._-])?{stem}([._~-].*)?", name)
            and not (self._rest == ["**"] and os.path.isdir(self.base))
        )

    def _fits(self, expression: re.Pattern[str], path: str) -> bool:
        if not is_within(path, self.base):
            return False
        below = os.path.normcase(path)[len(self.base.rstrip(os.sep)) :].rstrip(os.sep)
        return expression.fullmatch(below.replace(os.sep, "/")) is not None


def _expression(segments: list[str]) -> re.Pattern[str]:
    parts = ("(?:/.*)?" if part == "**" else "/" + _segment(part) for part in segments)
    return re.compile("".join(parts), re.DOTALL)


def _segment(text: str) -> str:
    pieces = _WILDCARD.split(text)
    return "".join(
        _wildcard(piece) if index % 2 else re.escape(piece) for index, piece in enumerate(pieces)
    )


def _wildcard(text: str) -> str:
    if text[0] != "[":
        return {"?": "[^/]", "*": "[^/]*"}.get(text, ".*")
    is_negated = text[1] == "!" and len(text) > 3
    members = re.findall(r"(.)(?:-(.))?", text[1 + is_negated : -1], re.DOTALL)
    ranges = ("-".join(map(re.escape, sorted([low, high or low]))) for low, high in members)
    return f"[{'^/' if is_negated else ''}{''.join(ranges)}]"


class Permit:
    """Rights that are held together. Their relative paths count from `folder`."""

    def __init__(self, rights: Iterable[Right], folder: str) -> None:
        self.rights = list(rights)
        self._folder = folder
        self._unlimited = {right["effect"] for right in self.rights if right["target"] is None}

    @classmethod
    def of_policy(cls, policy: Mapping[str, Any], root: str) -> Permit:
        rights: list[Right] = [{"effect": each, "target": None} for each in policy["okEffects"]]
        rights += [{"effect": "network", "target": host} for host in policy["okHosts"]]
        for key, effects in (("okWrites", ["write"]), ("okDests", ["write", "delete"])):
            for entry in filter(None, map(str.strip, policy[key])):
                # A folder may be named `a[1]`, and nobody escapes that in a setting.
                for text in {entry, escape(entry)}:
                    rights += [{"effect": effect, "target": f"{text}/**"} for effect in effects]
        return cls(rights, root)

    def covers_all(self, effect: str) -> bool:
        return effect in self._unlimited

    def targets(self, effect: str) -> list[str]:
        return [
            each["target"] for each in self.rights if each["effect"] == effect and each["target"]
        ]

    def covers(self, effect: str, path: str, is_folder: bool = False) -> bool:
        return self.covers_all(effect) or any(
            pattern.matches(path, follow=effect == "write")
            or (is_folder and pattern.leads_through(path))
            for pattern in self._patterns[effect]
        )

    def names(self, effect: str, path: str) -> bool:
        """Whether a right is to this path and no other."""
        return any(pattern.is_exact and pattern.matches(path) for pattern in self._patterns[effect])

    def has_temporary(self, path: str) -> bool:
        return any(pattern.has_temporary(path) for pattern in self._patterns["write"])

    @cached_property
    def _patterns(self) -> dict[str, list[Pattern]]:
        """Resolved once, so that a link which the cell makes later widens nothing."""
        return {
            effect: [Pattern(target, self._folder) for target in self.targets(effect)]
            for effect in ("write", "delete")
        }
