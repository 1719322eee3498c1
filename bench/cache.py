"""Times `verify --cache` beside nbmake, in an environment made for the purpose.

Usage: npm run bench:cache -- [--notebooks N] [--rounds N] [--quick]
"""

from __future__ import annotations

import argparse
import sys
import tempfile
from pathlib import Path

from command_line import Environment, contenders, make_environments, medians, take_turns
from workloads import write_notebooks


def measure(environment: Environment, folder: Path, rounds: int) -> None:
    commands = contenders(folder, [])
    (plain,) = commands["nbwarden"]
    cached = [[*plain, "--cache"]]
    uncached = environment.time([plain], folder)
    cold = environment.time(cached, folder)
    nbmake = environment.time(commands["nbmake"], folder)
    (folder / "log").unlink()
    warm = medians(take_turns(environment, {"warm": (cached, folder)}, rounds))["warm"]
    count = len(list(folder.glob("*.ipynb")))
    if (folder / "log").read_text().count(f"({count} cached)") != rounds:
        sys.exit(f"Not every notebook was cached:\n{(folder / 'log').read_text()[-3000:]}")
    print(f"warm, {count} notebooks: {warm / nbmake:.3f}x ({warm:.2f} s, nbmake {nbmake:.2f} s)")
    print(f"cold, against no cache: {cold / uncached:.2f}x ({cold:.2f} s, {uncached:.2f} s)")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notebooks", type=int, default=200)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--quick", action="store_true", help="4 notebooks, in this environment")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        home = Path(temporary)
        folder = write_notebooks(home / "notebooks", 4 if options.quick else options.notebooks, 5)
        here = Environment("this one", Path(sys.prefix))
        measure(here if options.quick else next(make_environments(home)), folder, options.rounds)


if __name__ == "__main__":
    main()
