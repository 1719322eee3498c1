"""The values that the TypeScript side uses too. tests/shared/ has the cases that both must pass."""

import json
from pathlib import Path

_RULES = json.loads(Path(__file__).with_suffix(".json").read_bytes())
PROJECT, BACKUPS, OUTPUT = _RULES["project"], _RULES["backups"], _RULES["output"]
