"""Prints what the topic `results` answers, for a client that has no kernel."""

import json
import sys

from . import answer

if __name__ == "__main__":
    print(json.dumps(answer(None, json.loads(sys.argv[1]) if sys.argv[1:] else {})))
