"""Answers each line, a JSON list of runs, with what each cell of each run printed or raised."""

import contextlib
import io
import json
import re
import sys


def run(sources):
    namespace = {}
    outputs = []
    for source in sources:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                exec(source, namespace)
            except Exception as error:
                print(type(error).__name__)
        outputs.append(re.sub(r"0x[0-9a-f]+", "", printed.getvalue()))
    return outputs


sys.setrecursionlimit(60)
for line in sys.stdin:
    print(json.dumps([run(sources) for sources in json.loads(line)]), flush=True)
