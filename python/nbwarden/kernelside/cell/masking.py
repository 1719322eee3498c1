"""Masks what looks like a credential. The client masks the secrets that a run has declared."""

from __future__ import annotations

import os
import re
from typing import Any

MASK = "***"
# A shorter value would be found by chance.
SHORTEST_SECRET = 6
# How far past a cut the end of a credential is looked for.
LOOKAHEAD = 4096

_WORDS = (
    "secrets?|pass(?:word|wd|phrase)s?|pwd|pw|token|credentials?|creds|auth|authorization|cookies?"
    "|(?:api|access|account|app|client|license|private|secret|signing|subscription)[_-]?key"
)
# Not `key`, `tokens` or `author`, which are data.
_NAME = re.compile(rf"(?<![a-z])(?:{_WORDS})(?![a-z])|[a-z]password", re.IGNORECASE)
_VARIABLE_NAME = re.compile(r"_(?:KEY|PASS|PAT)$")
# Such a name is data in `key = "eur"`, so the value must look made up too.
_DOUBTFUL_NAME = re.compile(r"(?<![a-z])(?:key|pass|pat)(?![a-z])", re.IGNORECASE)
_MADE_UP = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[A-Za-z\d+/=_-]*[A-Za-z\d]{12}\S*\s*")
_IN_TEXT = (
    # The prefixes by which services mark their keys, and a JSON Web Token.
    r"\b((?:sk-|[rs]k_live_|gh[oprsu]_|github_pat_|glpat-|hf_|xox[abp]-|AKIA|AIza|eyJ)"
    r"(?=[\w.-]*?[A-Za-z\d]{12})[\w.-]{16,})",
    r"://[^\s/:@]*:([^\s/]+)@",
    r"\b(?:Bearer|Basic) +([\w.~+/=-]{8,})",
    rf"(?i:(?<![a-z])(?:{_WORDS})[\"']? *[=:] *[\"']?|[?&](?:key|sig|signature)=)([^\s&;\"']+)",
    r"PRIVATE KEY-----([\s\S]+)",
)


def is_secret(name: str, value: Any) -> bool:
    if value is None or type(value) is bool:
        return False
    words = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name[:200])
    if _NAME.search(words) or _VARIABLE_NAME.search(name[-5:]):
        return True
    is_doubtful = type(value) is str and _DOUBTFUL_NAME.search(words)
    return bool(is_doubtful and _MADE_UP.fullmatch(value[:200]))


class Masking:
    def __init__(self, namespace: dict[str, Any]) -> None:
        self._known = {
            value.strip()
            for name, value in [*os.environ.items(), *namespace.items()]
            if type(name) is str and type(value) is str and is_secret(name, value)
            if SHORTEST_SECRET <= len(value) <= LOOKAHEAD and not os.path.isabs(value)
        } - {""}

    def start_of(self, text: str, length: int) -> str:
        """The first characters of a text. A credential is found even if the cut goes through it."""
        searched = text[: length + LOOKAHEAD]
        spans = [found.span(1) for each in _IN_TEXT for found in re.finditer(each, searched)]
        for secret in self._known:
            spans += [found.span() for found in re.finditer(re.escape(secret), searched)]
        shown, at = "", 0
        for start, end in sorted(span for span in spans if span[0] < length):
            if start >= at:
                shown += text[at:start] + MASK
            at = max(at, end)
        return shown + text[at:length]
