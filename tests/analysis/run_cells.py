"""Answers each line, a JSON list of runs, with what each cell of each run printed and bound."""

import contextlib
import io
import json
import re
import signal
import sys


def run(sources):
    namespace = {}
    outputs = []
    for source, removed in sources:
        for name in removed:
            namespace.pop(name, None)
        before = dict(namespace)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            try:
                exec(source, namespace)
            except Exception as error:
                print("raised", type(error).__name__)
        bound = [
            name
            for name in {*re.findall(r"\w+", source), *removed}
            if before.get(name, run) is not namespace.get(name, run)
        ]
        output = re.sub(r"0x[0-9a-f]+", "", printed.getvalue())
        outputs.append({"output": output, "bindings": {"bound": bound, "removed": removed}})
    return outputs


def expire(_, frame):
    """Interrupts only a cell: anywhere else, the error could end this program."""
    global expired
    expired = True
    if frame.f_code.co_filename == "<string>":
        raise KeyboardInterrupt


sys.setrecursionlimit(60)
# Recursion under a handler can take exponential time: such a notebook gets null.
signal.signal(signal.SIGVTALRM, expire)
for line in sys.stdin:
    expired = False
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.5, 0.05)
    with contextlib.suppress(KeyboardInterrupt):
        answer = [run(sources) for sources in json.loads(line)]
    signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    print(json.dumps(None if expired else answer), file=sys.__stdout__, flush=True)
