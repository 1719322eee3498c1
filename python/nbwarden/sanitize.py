"""Applies the rules of a sanitise file to texts, for `verify --compare`. JSON in, JSON out."""

import json
import re
import sys


def main() -> None:
    request = json.load(sys.stdin.buffer)
    texts = request["texts"]
    for rule in request["rules"]:
        try:
            texts = [re.sub(rule["regex"], rule["replace"], text) for text in texts]
        except (re.error, IndexError, OverflowError) as error:
            sys.exit(f"line {rule['line']}: Python cannot use this rule: {error}.")
    json.dump(texts, sys.stdout)


if __name__ == "__main__":
    main()
