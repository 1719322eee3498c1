"""Reads the programs and redirections of a shell line, as src/analysis/effects/shellLine.ts does.

tests/analysis/fixtures/shellLines.json holds the two together.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_TOKEN = re.compile(
    r"""(?P<blank>[ \t\r]+|\\\n|\#.*|\d*[<>]&(?:\d+|-)(?![^\s;&|()<>]))"""
    r"""|(?P<redirection>\d*(?:<<<|<>|>[>|&]?|<(?!<))|&>>?)"""
    r"""|(?P<separator>[;&|()\n])"""
    r"""|(?P<word>(?:[^ \t\r\n;&|()<>'"\\]|\\[\s\S]|'[^']*'|"(?:[^"\\]|\\[\s\S])*")+)"""
)
_QUOTED = re.compile(r"""\\([\s\S])|'([^']*)'|"((?:[^"\\]|\\[\s\S])*)\"""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=", re.ASCII)
# These are the shell's grammar, or run their arguments as further commands.
_KEYWORDS = re.compile(
    r"!|\.|alias|builtin|case|command|coproc|eval|exec|for|function|if|select|source|time|trap"
    r"|until|while"
)
# Variables, escapes, what would be a comment or an assignment, and output after a change of folder.
_OTHERWISE_IN_CMD = re.compile(
    r"[%^#]|(?:^|[&|(;])\s*\w+=|(?:\b(?:cd|chdir|pushd|popd)\b|\b[a-z]:\s*&).*>", re.I | re.S
)


class Line(NamedTuple):
    programs: list[str]
    """By their base names."""
    outputs: list[str]
    """The files that it redirects to."""


def read_line(line: str) -> Line | None:
    """None if only running it would tell."""
    found = Line([], [])
    redirection, has_program, at = "", False, 0
    while at < len(line):
        token = _TOKEN.match(line, at)
        if token is None or (redirection and token.lastgroup in ("redirection", "separator")):
            return None
        at, text = token.end(), token[0]
        if token.lastgroup == "redirection":
            redirection = text
        elif token.lastgroup == "separator":
            if text == "(" and has_program:
                return None
            has_program = False
        elif token.lastgroup == "word":
            word, expanded = _unquoted(text), _expanded(text)
            if "`" in expanded or "$(" in expanded:
                return None
            is_literal = not re.search(r"[$*?[{]", expanded)
            if ">" in redirection:
                has_moved = bool({"cd", "pushd", "popd"} & {*found.programs})
                if not is_literal or (has_moved and not word.startswith(("/", "~"))):
                    return None
                found.outputs.append(f"./{word}" if word[:1] == "~" != text[0] else word)
            elif not (redirection or has_program or _ASSIGNMENT.match(text)):
                name = word.rpartition("/")[2]
                if not (is_literal and name) or _KEYWORDS.fullmatch(word):
                    return None
                found.programs.append(name)
                has_program = True
            redirection = ""
    if redirection:
        return None
    return Line([*dict.fromkeys(found.programs or ["sh"])], [*dict.fromkeys(found.outputs)])


def read_cmd_line(line: str) -> Line | None:
    """For cmd.exe, where a backslash is part of a path and a single quote hides nothing."""
    if _OTHERWISE_IN_CMD.search(line):
        return None
    return read_line(line.replace("\\", "/").replace("'", ""))


def _unquoted(word: str) -> str:
    return _QUOTED.sub(
        lambda part: part[1] or part[2] or re.sub(r'\\([$`"\\])', r"\1", part[3] or ""), word
    )


def _expanded(word: str) -> str:
    """Without what quotes and backslashes keep from the shell."""
    return _QUOTED.sub(lambda part: re.sub(r"\\[\s\S]|[*?[{]", "", part[3] or ""), word)
