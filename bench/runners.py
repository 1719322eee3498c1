"""Times nbwarden beside nb-cli, nbmake and `jupyter execute`, with safe mode on and two jobs.

Usage: npm run bench:runners -- [--rows course,cells,small] [--rounds N] [--checkout]
                                [--peers nb-cli,nbmake] [--corpus DIR]

nb-cli is `nb` on PATH, from `cargo install nb-cli`.
"""

from __future__ import annotations

import argparse
import functools
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import nbformat
from command_line import FAR_BEHIND, JOBS, PROJECT, Command, Environment, make_environments
from course import write_course
from workloads import copy_writable, write_notebooks

PEERS = ["nb-cli", "nbmake", "jupyter execute"]


class Row(NamedTuple):
    title: str
    write: Callable[[Path], Path]
    #: Our time over the fastest peer's.
    target: float | None = None
    grants: tuple[str, ...] = ()


ROWS = {
    "course": Row("A course of 12 chapters", write_course, 0.5),
    "cells": Row("500 quick cells", lambda folder: write_notebooks(folder, 1, 500), 0.5),
    "small": Row("One small notebook", lambda folder: write_notebooks(folder, 1, 5), 0.7),
}


def corpus_row(corpus: Path, environment: Environment, home: Path) -> Row:
    """Leaves out the cells that raise here, as for a library that is not installed."""
    book = copy_writable(corpus / "pydata", home / "book")
    paths = sorted(book.glob("*.ipynb"))
    trial = ["jupyter", "execute", "--kernel_name=python3", "--allow-errors", "--inplace"]
    environment.time([[*trial, path.name] for path in paths], book)
    for path in paths:
        notebook = nbformat.read(path, 4)
        notebook.cells = [
            cell
            for cell in notebook.cells
            if all(output.output_type != "error" for output in cell.get("outputs", []))
        ]
        nbformat.write(notebook, path)
    write = functools.partial(copy_writable, book)
    return Row("Python for Data Analysis", write, grants=("--ok-effects=write",))


def commands_of(runner: str, folder: Path, row: Row) -> list[Command]:
    names = sorted(path.name for path in folder.glob("*.ipynb"))
    many = len(names) > 1
    if runner == "nbwarden":
        ours = ["verify", "-j", str(JOBS)] if many else ["exec", *names, "--allow-new"]
        return [["nbwarden", *ours, *row.grants]]
    if runner == "nb-cli":
        return [["nb", "execute", "--kernel=python3", name] for name in names]
    if runner == "nbmake":
        workers = ["-n", str(JOBS)] if many else []
        return [["pytest", "--nbmake", "--nbmake-kernel=python3", *workers, *names]]
    shares = filter(None, (names[job::JOBS] for job in range(JOBS)))
    return [["jupyter", "execute", "--kernel_name=python3", *share] for share in shares]


def time_once(environment: Environment, runner: str, row: Row, home: Path) -> float:
    """Each run gets new notebooks, so none gains from what an earlier one saved."""
    folder = row.write(Path(tempfile.mkdtemp(dir=home)) / "notebooks")
    return environment.time(commands_of(runner, folder, row), folder)


def measure(environment: Environment, row: Row, peers: list[str], rounds: int, home: Path) -> None:
    samples: dict[str, list[float]] = {runner: [] for runner in ["nbwarden", *peers]}
    for _ in range(rounds):
        for runner in ["nbwarden", *peers]:
            samples[runner].append(time_once(environment, runner, row, home))
        best = {peer: min(samples[peer]) for peer in peers}
        peers = [peer for peer in peers if best[peer] <= FAR_BEHIND * min(best.values())]
    medians = {runner: statistics.median(seconds) for runner, seconds in samples.items()}
    headline = row.title
    if peers:
        fastest = min(peers, key=medians.__getitem__)
        headline += f": {medians['nbwarden'] / medians[fastest]:.2f}x {fastest}"
        headline += f", target {row.target}x" if row.target else ""
    print(headline)
    for runner, median in medians.items():
        each = " ".join(f"{seconds:.2f}" for seconds in samples[runner])
        print(f"  {runner:16}{median:6.2f} s  ({each})", flush=True)


def checkout_environment() -> Environment:
    subprocess.run(["npm", "run", "-s", "build:cli"], cwd=PROJECT, check=True)
    return Environment("of the checkout", Path(sys.prefix))


def names_among(known: list[str]) -> Callable[[str], list[str]]:
    def parse(text: str) -> list[str]:
        names = [name.strip() for name in text.split(",") if name.strip()]
        if unknown := set(names) - set(known):
            raise argparse.ArgumentTypeError(f"{min(unknown)} is not one of {', '.join(known)}")
        return names

    return parse


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--rows", type=names_among(list(ROWS)), default=list(ROWS))
    parser.add_argument("--peers", type=names_among(PEERS), default=PEERS, help="'' for none")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--corpus", type=Path, help="adds a row for the real book in DIR/pydata")
    parser.add_argument(
        "--checkout", action="store_true", help="use this environment, in place of a new one"
    )
    options = parser.parse_args()
    if "nb-cli" in options.peers and not shutil.which("nb"):
        parser.error("there is no `nb` on PATH: run `cargo install nb-cli`, or name other --peers")
    rows = [ROWS[name] for name in options.rows]
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        environment = checkout_environment() if options.checkout else next(make_environments(home))
        # Whoever came first would pay for matplotlib's list of fonts.
        environment.time([["python", "-c", "import matplotlib.font_manager"]], home)
        if options.corpus:
            rows.append(corpus_row(options.corpus, environment, home))
        for row in rows:
            measure(environment, row, options.peers, options.rounds, home)


if __name__ == "__main__":
    main()
