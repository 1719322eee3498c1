"""Times every command and MCP tool on a small input, and on inputs that are large in three ways.

Usage: npm run bench:commands -- [--rounds N] [--inputs small,long,heavy,many] [--only TEXT]

Each figure is the median wall time, then the CPU time of nbwarden's own process, in milliseconds.
"""

from __future__ import annotations

import argparse
import base64
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import psutil
from kept_kernel import Server
from workloads import KERNELSPEC

NAME = "report.ipynb"
NBWARDEN = str(Path(sys.executable).with_name("nbwarden"))


class Size(NamedTuple):
    chapters: int
    image_bytes: int = 0
    neighbours: int = 0


INPUTS = {
    "small": Size(3),
    "long": Size(200),
    "heavy": Size(20, image_bytes=1_000_000),
    "many": Size(3, neighbours=400),
}

COMMANDS = [
    f"chapters {NAME}",
    f"parameters {NAME}",
    "verify --list-only",
    f"exec {NAME} --dry-run --allow-new",
    f"exec {NAME} --allow-new --first 4",
    f"approvals {NAME} --approve-all",
    "approvals .",
    "results",
]

TOOLS: list[tuple[str, str, dict[str, Any]]] = [
    ("read_notebook", "", {}),
    ("read_notebook", "outputs", {"outputs": True}),
    ("list_chapters", "", {}),
    ("list_pending_approvals", "", {"path": "."}),
    ("run_notebook", "needed", {"needed": "@6"}),
    ("run_cells", "all", {"changed": True}),
    ("run_cells", "nothing changed", {"changed": True}),
    ("run_cells", "one", {"cells": ["@6"]}),
    ("run_cells", "one, saved", {"cells": ["@6"], "write_outputs": True}),
    ("read_notebook", "with a kernel", {}),
    ("list_variables", "", {}),
    ("execute_code", "", {"code": "len(rows0)"}),
    ("edit_cell", "", {"cell": "@4", "old": "* 3", "new": "* 4"}),
    ("run_cells", "after an edit", {"changed": True}),
    ("insert_cell", "", {"after": "@2", "source": "extra = 1"}),
    ("move_cell", "", {"cell": "@3", "after": "@5"}),
    ("delete_cell", "", {"cell": "@5"}),
    ("restart_kernel", "", {}),
]

Timing = tuple[str, float, float]


def chapter(n: int) -> list[str]:
    earlier = f"totals{n // 2}" if n else "{}"
    return [
        f"rows{n} = [{{'key': i % 7, 'value': i * rate + {n}}} for i in range(50)]",
        f"def scale{n}(row):\n    row['value'] = row['value'] * 3\n    return row['value']",
        f"totals{n} = collections.Counter({earlier})\n"
        f"for row in rows{n}:\n    totals{n}[row['key']] += scale{n}(row)",
        f"summary['part {n}'] = statistics.mean(totals{n}.values())\nprint(summary['part {n}'])",
    ]


def notebook_of(size: Size) -> str:
    code = {"cell_type": "code", "metadata": {}, "outputs": [], "execution_count": None}
    start = "import collections, statistics\nrate = 2\nsummary = {}"
    cells: list[dict[str, Any]] = [{**code, "source": start, "metadata": {"tags": ["parameters"]}}]
    for n in range(size.chapters):
        cells.append({"cell_type": "markdown", "metadata": {}, "source": f"## Part *{n}*\n\nText."})
        cells += [{**code, "source": source} for source in chapter(n)]
        if size.image_bytes:
            image = base64.b64encode(random.Random(n).randbytes(size.image_bytes)).decode()
            output = {"output_type": "display_data", "metadata": {}, "data": {"image/png": image}}
            cells[-1].update(outputs=[output], execution_count=n + 1)
    cells = [{**cell, "id": f"cell-{at}"} for at, cell in enumerate(cells)]
    notebook = {"cells": cells, "metadata": {"kernelspec": KERNELSPEC}}
    return json.dumps({**notebook, "nbformat": 4, "nbformat_minor": 5}, indent=1)


def write_project(folder: Path, size: Size) -> Path:
    (folder / ".git").mkdir(parents=True)
    text = notebook_of(size)
    (folder / NAME).write_text(text)
    for number in range(size.neighbours):
        path = folder / f"team{number % 20}" / f"{number}.ipynb"
        path.parent.mkdir(exist_ok=True)
        path.write_text(text.replace("rate = 2", f"rate = {number}"))
    return folder


def time_commands(folder: Path, only: str) -> Iterator[Timing]:
    for command in COMMANDS:
        if only not in command:
            continue
        began = time.perf_counter()
        with (folder / ".git/log").open("w+") as log:
            process = subprocess.Popen([NBWARDEN, *command.split()], cwd=folder, stdout=log)
            # Unreaped, it still shows its CPU time apart from its kernel's.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
            seconds, cpu = time.perf_counter() - began, cpu_seconds(process.pid)
            if process.wait():
                log.seek(0)
                sys.exit(f"{command} failed:\n{log.read()[-2000:]}")
        yield command.replace(f" {NAME}", ""), seconds, cpu


def time_tools(folder: Path, only: str) -> Iterator[Timing]:
    """A tool builds on what those before it did, so all of them run."""
    if not any(only in tool for tool, _, _ in TOOLS):
        return
    server = Server(folder, "--edit")
    try:
        for tool, case, given in TOOLS:
            place = "notebook" if tool == "execute_code" else "path"
            began, cpu = time.perf_counter(), cpu_seconds(server.process.pid)
            result = server.ask("tools/call", name=tool, arguments={place: NAME, **given})
            while result.get("structuredContent", {}).get("status") == "running":
                result = server.ask("tools/call", name="await_run", arguments={})
            if result.get("isError"):
                sys.exit(f"{tool} failed: {result['content']}")
            seconds = time.perf_counter() - began
            yield f"{tool} {case}", seconds, cpu_seconds(server.process.pid) - cpu
    finally:
        server.process.communicate()


def cpu_seconds(pid: int) -> float:
    return sum(psutil.Process(pid).cpu_times()[:2])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--inputs", default=",".join(INPUTS))
    parser.add_argument("--only", default="", help="only the commands or tools that contain this")
    options = parser.parse_args()
    inputs = options.inputs.split(",")
    samples: dict[str, dict[str, list[list[float]]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(options.rounds):
        for name in inputs:
            for measure in (time_commands, time_tools):
                with tempfile.TemporaryDirectory() as home:
                    folder = write_project(Path(home) / "project", INPUTS[name])
                    for job, *seconds in measure(folder, options.only):
                        samples[job][name].append(seconds)
    print(f"{'':36}", *(f"{name:>13}" for name in inputs))
    for job, found in samples.items():
        columns = (zip(*found[name], strict=True) for name in inputs)
        figures = ([statistics.median(each) * 1000 for each in column] for column in columns)
        print(f"{job:36}", *(f"{wall:7.0f}{cpu:6.0f}" for wall, cpu in figures))


if __name__ == "__main__":
    main()
