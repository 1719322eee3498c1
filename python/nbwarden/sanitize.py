"""Applies the rules of a sanitise file to texts, for `verify --compare`. JSON in, JSON out."""

import json
import re
import sys
import unicodedata
from contextlib import suppress


def why_no_match(regex: str, texts: list[str]) -> str | None:
    """Patterns count as they stand, as in nbval. This names the slip in one that nearly matches."""
    slips = {
        "the spaces around it": regex.strip(),
        "the quotes around it": regex.strip().strip("\"'"),
        "the comment after it": re.sub(r"\s+[#;].*", "", regex),
        "accents that are stored apart from their letters": unicodedata.normalize("NFC", regex),
    }
    for slip, meant in slips.items():
        with suppress(re.error):
            if meant and meant != regex and any(re.search(meant, text) for text in texts):
                return f"this pattern matches nothing, because of {slip}"
    return None


def main() -> None:
    request = json.load(sys.stdin.buffer)
    texts, notes = request["texts"], []
    for rule in request["rules"]:
        try:
            results = [re.subn(rule["regex"], rule["replace"], text) for text in texts]
        except (re.error, IndexError, OverflowError) as error:
            sys.exit(f"line {rule['line']}: Python cannot use this rule: {error}.")
        if not any(count for _, count in results) and (why := why_no_match(rule["regex"], texts)):
            notes.append(f"line {rule['line']}: {why}")
        texts = [text for text, _ in results]
    json.dump({"texts": texts, "notes": notes}, sys.stdout)


if __name__ == "__main__":
    main()
