"""The tables that the TypeScript tests in tests/shared read too."""

import json
from pathlib import Path


def cases(name):
    return json.loads((Path(__file__).parents[2] / f"tests/shared/{name}.json").read_bytes())
