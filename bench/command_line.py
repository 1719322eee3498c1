"""Times nbwarden's command line beside its peers, in environments made for the purpose.

Usage: npm run bench:cli -- [--corpus DIR] [--rounds N] [--only TEXT]
"""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import psutil
from workloads import copy_whirlwind, write_notebooks

PROJECT = Path(__file__).resolve().parent.parent
PEERS = ["nbclient", "papermill", "nbmake", "pytest-xdist"]
LIBRARIES = ["numpy", "pandas", "scipy", "matplotlib", "scikit-learn"]
JOBS = 2
#: A peer this much slower than the fastest in the first round is not timed again.
FAR_BEHIND = 1.25

Command = list[str]
Sample = dict[str, float]


@dataclass(frozen=True)
class Environment:
    name: str
    folder: Path

    def start(self, command: Command, cwd: Path) -> psutil.Popen:
        variables = dict(os.environ)
        variables["PATH"] = f"{self.folder / 'bin'}{os.pathsep}{variables['PATH']}"
        # nb-cli finds kernels by it.
        variables["VIRTUAL_ENV"] = str(self.folder)
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        with (cwd / "log").open("a") as log:
            return psutil.Popen(command, cwd=cwd, env=variables, stdout=log, stderr=log)

    def time(self, commands: list[Command], cwd: Path) -> float:
        """A tool that takes one notebook at a time gets as many processes as we get jobs."""
        began = time.perf_counter()
        with ThreadPoolExecutor(JOBS) as pool:
            codes = list(pool.map(lambda command: self.start(command, cwd).wait(), commands))
        if any(codes):
            sys.exit(f"{commands[0][0]} failed:\n{(cwd / 'log').read_text()[-3000:]}")
        return time.perf_counter() - began


def make_environments(home: Path) -> Iterator[Environment]:
    uv = str(Path(sys.executable).with_name("uv"))
    subprocess.run([uv, "build", "-q", "--wheel", "-o", home, PROJECT], check=True)
    wheel = next(home.glob("*.whl"))
    folder = home / "environment"
    subprocess.run([uv, "venv", "-q", "--python", sys.executable, folder], check=True)
    install = [uv, "pip", "install", "-q", "--compile-bytecode", "--python", folder / "bin/python"]
    subprocess.run([*install, wheel, *PEERS, *LIBRARIES], check=True)
    yield Environment("without JupyterLab", folder)
    subprocess.run([*install, "jupyterlab"], check=True)
    yield Environment("with JupyterLab", folder)


def contenders(folder: Path, grants: Command) -> dict[str, list[Command]]:
    names = sorted(path.name for path in folder.glob("*.ipynb"))
    many = len(names) > 1
    ours = ["verify", "-j", str(JOBS)] if many else ["exec", *names, "--allow-new", "--dest", "o"]
    workers = ["-n", str(JOBS)] if many else []
    return {
        "nbwarden": [["nbwarden", *ours, *grants]],
        "jupyter execute": [["jupyter", "execute", "--kernel_name=python3", *names]],
        "papermill": [["papermill", "-k", "python3", name, f"{name}.out"] for name in names],
        "nbmake": [["pytest", "--nbmake", "--nbmake-kernel=python3", *workers, *names]],
    }


def take_turns(
    environment: Environment, entrants: dict[str, tuple[list[Command], Path]], rounds: int
) -> list[Sample]:
    """Takes turns, so that a busy spell on the machine costs each entrant alike."""
    return [
        {name: environment.time(*entrant) for name, entrant in entrants.items()}
        for _ in range(rounds)
    ]


def medians(samples: list[Sample]) -> Sample:
    return {
        name: statistics.median(sample[name] for sample in samples if name in sample)
        for name in samples[0]
    }


def fastest_peer(sample: Sample) -> float:
    return min(seconds for name, seconds in sample.items() if name != "nbwarden")


def compare(environment: Environment, job: str, folder: Path, rounds: int) -> None:
    grants = ["--ok-effects", "write,delete,process"] if job == "Whirlwind" else []
    entrants = {name: (commands, folder) for name, commands in contenders(folder, grants).items()}
    environment.time(*entrants["nbwarden"])
    (first,) = take_turns(environment, entrants, 1)
    close = {n: e for n, e in entrants.items() if first[n] <= FAR_BEHIND * fastest_peer(first)}
    close["nbwarden"] = entrants["nbwarden"]
    seconds = medians([first, *take_turns(environment, close, rounds - 1)])
    fastest = fastest_peer(seconds)
    figures = ", ".join(f"{name} {value:.2f} s" for name, value in seconds.items())
    print(f"{job}, {environment.name}: {seconds['nbwarden'] / fastest:.2f}x ({figures})")


def kernel_floor(environment: Environment, folder: Path, rounds: int) -> None:
    bare = [["python", str(PROJECT / "bench/bare_client.py"), "000.ipynb"]]
    entrants = {"ours": (contenders(folder, [])["nbwarden"], folder), "bare": (bare, folder)}
    ours, floor = medians(take_turns(environment, entrants, rounds)).values()
    print(f"500 cells against a bare client: {ours / floor:.2f}x ({ours:.2f} s, {floor:.2f} s)")


def growth(environment: Environment, home: Path, rounds: int) -> None:
    entrants = {}
    for cells in (500, 5000):
        folder = write_notebooks(home / f"growth{cells}", 1, cells)
        entrants[str(cells)] = (contenders(folder, [])["nbwarden"], folder)
    small, large = medians(take_turns(environment, entrants, rounds)).values()
    print(f"5,000 cells against 500: {large / small:.1f}x ({large:.2f} s, {small:.2f} s)")


def cost_of_holds(environment: Environment, folder: Path, rounds: int) -> None:
    (command,) = contenders(folder, [])["nbwarden"]
    entrants = {"on": ([command], folder), "off": ([[*command, "--no-hold"]], folder)}
    on, off = medians(take_turns(environment, entrants, 3 * rounds)).values()
    print(f"500 cells that pass, against --no-hold: {on / off:.2f}x ({on:.2f} s, {off:.2f} s)")


def peak_memory(environment: Environment, home: Path) -> None:
    """Counts Node and its direct child, the relay; kernels are the notebooks' own cost."""
    folder = write_notebooks(home / "memory", 200, 5)
    process = environment.start(["nbwarden", "verify", "-j", str(JOBS)], folder)
    peak = 0
    while process.poll() is None:
        try:
            peak = max(peak, sum(p.memory_info().rss for p in [process, *process.children()]))
        except psutil.NoSuchProcess:
            continue
        time.sleep(0.1)
    if process.returncode:
        sys.exit((folder / "log").read_text()[-3000:])
    print(f"peak memory over 200 notebooks: {peak / 1e6:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--corpus", type=Path, help="the folder that holds whirlwind/")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--only", default="", help="only the jobs whose name contains this")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        jobs = {
            "1 notebook": write_notebooks(home / "one", 1, 5),
            "12 notebooks": write_notebooks(home / "twelve", 12, 5),
            "500 cells": write_notebooks(home / "long", 1, 500),
        }
        if options.corpus:
            jobs["Whirlwind"] = copy_whirlwind(options.corpus, home / "whirlwind")
        for environment in make_environments(home):
            for job, folder in jobs.items():
                if options.only in job:
                    compare(environment, job, folder, options.rounds)
        if options.only in "500 cells":
            kernel_floor(environment, jobs["500 cells"], options.rounds)
        if options.only in "growth":
            growth(environment, home, options.rounds)
        if options.only in "holds":
            cost_of_holds(environment, jobs["500 cells"], options.rounds)
        if options.only in "memory":
            peak_memory(environment, home)


if __name__ == "__main__":
    main()
