"""What safe mode costs a cell that makes many small temporary files, in CPU time. Linux only.

Usage: npm run bench:files -- [--files N] [--rounds N]
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from statistics import median

import nbformat

# The kernel's time and the relay's, from inside the cell, so that start-up does not count.
CLOCK = """\
import os, tempfile, time
relay = ~int(os.environ['JPY_PARENT_PID']) << 3 | 2
def now(): return time.process_time(), time.clock_gettime(relay)
"""
WORKLOADS = {
    "in a TemporaryDirectory": """\
with tempfile.TemporaryDirectory() as folder:
    for n in range({files}):
        with open(f'{{folder}}/{{n}}.txt', 'w') as file: file.write('x' * 100)
    for n in range({files}):
        with open(f'{{folder}}/{{n}}.txt') as file: file.read()
""",
    "each a NamedTemporaryFile": """\
for n in range({files}):
    with tempfile.NamedTemporaryFile('w') as file: file.write('x' * 100)
""",
}
FLAGS = {"safe": [], "--no-safe": ["--no-safe"]}


def cpu_seconds(folder: Path, flags: list[str]) -> list[list[float]]:
    """For each workload, those of the kernel and of the relay."""
    command = [sys.executable, "-m", "nbwarden", "verify", "--json", "--timeout=600", *flags]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=True)
    cells = json.loads(done.stdout)["notebooks"][0]["cells"][1:]
    return [json.loads(cell["stdout"]) for cell in cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=3000)
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    timed = "start = now()\n{}print([b - a for a, b in zip(start, now())])"
    sources = [timed.format(code.format(files=options.files)) for code in WORKLOADS.values()]
    cells = [nbformat.v4.new_code_cell(source) for source in (CLOCK, *sources)]
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / "files.ipynb")
        rounds = [
            {name: cpu_seconds(folder, flags) for name, flags in FLAGS.items()}
            for _ in range(options.rounds)
        ]
    for at, workload in enumerate(WORKLOADS):
        safe, plain = (median(sum(each[name][at]) for each in rounds) for name in FLAGS)
        relay = median(each["safe"][at][1] for each in rounds)
        print(
            f"{options.files} files, {workload}: {safe / plain:.2f}x "
            f"({safe:.3f} s, of which the relay {relay:.3f} s; --no-safe {plain:.3f} s)"
        )


if __name__ == "__main__":
    main()
