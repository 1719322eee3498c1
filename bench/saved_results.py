"""Times saving and restoring beside cash and marimo, each in a new kernel of one environment.

Usage: npm run bench:results -- [--environment FOLDER] [--rounds N] [--only WORD] [--quick]
"""

from __future__ import annotations

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

sys.path.insert(0, str(Path(__file__).parents[1] / "python/tests"))
from nbwarden.kernelside.results.pace import SLOW_SECONDS
from saving_kernel import SavingKernel

REPORT = Path(__file__).parents[1] / "tests/analysis/fixtures/executed/report.txt"
PACKAGES = "cash-lib marimo ipykernel numpy pandas pyarrow scikit-learn"
OPENING = """
import time, numpy as np, pandas as pd
from sklearn.ensemble import RandomForestRegressor
def memory(field): return int(open('/proc/self/status').read().split(field)[1].split()[1]) * 1024
"""
DECORATORS = {"cash": "cash.cache", "marimo": "marimo.persistent_cache"}
# One with a number in it is new each time.
QUICK_CELLS = {
    "a cell that is known to be quick": "n = np.ndim(table)",
    "a new cell that only shows or names values": "n = int(table.size) + {}",
    "any other new cell, with small inputs": "n = np.sqrt({})",
    "any other new cell, with 80 MB of inputs": "n = np.ndim(table) + {}",
}


class Value(NamedTuple):
    making: str
    first_read: str
    size: str


def values(scale: float) -> dict[str, Value]:
    draw = "np.random.default_rng(0).random"
    rows, samples = int(1_250_000 * scale), int(20_000 * scale)
    return {
        "100 MB DataFrame": Value(
            f"pd.DataFrame({draw}(({rows}, 10)))", "value.to_numpy().sum()", "value.size * 8"
        ),
        "1 GB array": Value(f"{draw}({rows * 100})", "value.sum()", "value.nbytes"),
        "forest": Value(
            f"RandomForestRegressor(50, random_state=0)"
            f".fit({draw}(({samples}, 2)), {draw}({samples + 7})[7:])",
            "value.predict([[0.5, 0.5]])",
            "sum(it.tree_.node_count for it in value.estimators_) * 72",
        ),
    }


class Figures(NamedTuple):
    saving: float
    restoring: float
    memory: float


def measure(tool: str, value: Value, python: Path) -> Figures:
    """Each pause is there so that a tool which skips quick work saves this."""
    body = [
        "began = time.perf_counter(); time.sleep(1.5)",
        f"value = {value.making}",
        "print('made in', time.perf_counter() - began)",
    ]
    choice, opening, cell = "line", OPENING, "\n".join(body)
    module = ""
    if tool in DECORATORS:
        definition = "\n    ".join([f"@{DECORATORS[tool]}\ndef make():", *body, "return value"])
        module = f"{OPENING}import {tool}\n{definition}"
        choice, opening, cell = None, f"{OPENING}from peer import make", "value = make()"
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        (home / "project").mkdir()
        (home / "project/peer.py").write_text(module)
        seconds = []
        for is_restore in (False, True):
            with SavingKernel(home / "project", home / "cache", python) as kernel:
                kernel.manager.shutdown_wait_time = 60
                kernel.plain(opening)
                kernel.run("warm = len('')")
                kernel.plain(
                    "open('/proc/self/clear_refs', 'w').write('5'); base = memory('VmRSS')"
                )
                began = time.perf_counter()
                done = kernel.run(cell, choice, {"guard": None})
                if is_restore:
                    kernel.run(f"{value.first_read};", None, {"guard": None})
                seconds.append(time.perf_counter() - began)
                if not is_restore:
                    seconds[0] -= float(done.printed.split("made in")[1].split()[0])
                    # cash writes in the background, which is not counted.
                    kernel.manager.shutdown_kernel()
                elif seconds[1] > 1.5 and "made in" in done.printed:
                    sys.exit(f"{tool} did not restore: {done}")
                else:
                    memory = float(
                        kernel.plain(f"print((memory('VmHWM') - base) / ({value.size}))")
                    )
    return Figures(seconds[0], seconds[1], memory)


def compare(name: str, value: Value, python: Path, rounds: int) -> None:
    tools = ("nbwarden", *DECORATORS)
    samples = [{tool: measure(tool, value, python) for tool in tools} for _ in range(rounds)]
    medians = []
    for tool in tools:
        columns = zip(*(sample[tool] for sample in samples), strict=True)
        saving, restoring, memory = figures = Figures(*map(statistics.median, columns))
        medians.append(figures)
        print(
            f"{name}, {tool}: saves in {saving:.3f} s, restores in {restoring:.3f} s,"
            f" with {memory:.2f}x its size in memory"
        )
    own, *peers = medians
    print(
        f"{name}, over the faster peer: saving {own.saving / min(it.saving for it in peers):.2f}x,"
        f" restoring {own.restoring / min(it.restoring for it in peers):.2f}x",
        flush=True,
    )


def quick_cell_cost(python: Path, cell: str) -> float:
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        with SavingKernel(home, home / "cache", python) as kernel:
            kernel.plain(OPENING + "table = pd.DataFrame(np.ones((10**6, 10)))")
            times: dict[str, list[float]] = {"switch": [], "none": []}
            for number, choice in enumerate([*times] * 50):
                began = time.perf_counter()
                kernel.run(cell.format(number), choice)
                times[choice].append(time.perf_counter() - began)
    return statistics.median(times["switch"]) - statistics.median(times["none"])


def report_share(customers: int) -> str:
    """The tests' churn report under the switch. It runs in this environment, which has seaborn."""
    text = REPORT.read_text().replace("n = 300", f"n = {customers}").replace('"D"', '"h"')
    cells = text.partition("\n")[2].split("\n---\n")
    with tempfile.TemporaryDirectory() as temporary:
        home, runs = Path(temporary), []
        (home / "project").mkdir()
        for _ in range(2):
            with SavingKernel(home / "project", home / "cache") as kernel:
                kernel.plain(cells[0])
                runs.append([kernel.run(cell, "switch") for cell in cells[1:]])
    times = [
        (it.result["seconds"], True) if it.kind == "restored" else (first.receipt["seconds"], False)
        for first, it in zip(*runs, strict=True)
    ]
    saved = sum(seconds for seconds, is_restored in times if is_restored)
    slow = sum(seconds for seconds, is_restored in times if is_restored or seconds >= SLOW_SECONDS)
    whole = sum(seconds for seconds, _ in times)
    return f"{saved / (slow or 1):.0%} of its {slow:.1f} slow seconds, of {whole:.1f} in all"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--environment", type=Path, help=f"one that has {PACKAGES}")
    parser.add_argument("--quick", action="store_true", help="values of a hundredth the size")
    parser.add_argument("--rounds", type=int, default=1, help="of which the median counts")
    parser.add_argument(
        "--only", default="", help="a word of one line, such as forest, cell or report"
    )
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        python = (options.environment or Path(temporary)) / "bin/python"
        if not options.environment:
            uv = [sys.executable, "-m", "uv"]
            subprocess.run([*uv, "venv", "-q", "--python", sys.executable, temporary], check=True)
            subprocess.run(
                [*uv, "pip", "install", "-q", "-p", python, *PACKAGES.split()], check=True
            )
        for name, value in values(0.01 if options.quick else 1).items():
            if options.only in name:
                compare(name, value, python, options.rounds)
        for name, cell in QUICK_CELLS.items():
            if options.only in name:
                print(f"{name} pays {quick_cell_cost(python, cell) * 1000:.2f} ms under the switch")
    for customers in (300,) if options.quick else (300, 100_000):
        if options.only in "report":
            print(f"the report on {customers} customers saves {report_share(customers)}")


if __name__ == "__main__":
    main()
