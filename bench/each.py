"""Times `nbwarden exec --each` beside papermill, with the same number of jobs.

Usage: .venv/bin/python bench/each.py [--rows N] [--rounds N]
"""

from __future__ import annotations

import argparse
import tempfile
from pathlib import Path

import nbformat
from command_line import JOBS, make_environments, medians, take_turns
from workloads import KERNELSPEC


def write_job(folder: Path, rows: int) -> list[tuple[str, str]]:
    folder.mkdir()
    cells = [
        nbformat.v4.new_code_cell('region = "none"\nlimit = 0', metadata={"tags": ["parameters"]}),
        *(nbformat.v4.new_code_cell(f"print(region, limit * {n})") for n in range(4)),
    ]
    notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": KERNELSPEC})
    nbformat.write(notebook, folder / "report.ipynb")
    values = [(f"region{n}", str(n)) for n in range(rows)]
    (folder / "rows.csv").write_text("\n".join(map(",".join, [("region", "limit"), *values])))
    return values


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=12)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary) / "job"
        values = write_job(folder, options.rows)
        ours = f"nbwarden exec report.ipynb --allow-new --each rows.csv -j {JOBS}".split()
        theirs = [
            f"papermill report.ipynb {region}.ipynb -p region {region} -p limit {limit}".split()
            for region, limit in values
        ]
        entrants = {
            "nbwarden": ([[*ours, "--dest", "out/{region}.ipynb"]], folder),
            "papermill": (theirs, folder),
        }
        for environment in make_environments(Path(temporary)):
            # Neither is timed on a cold start.
            for commands, _ in entrants.values():
                environment.time(commands[:1], folder)
            own, peer = medians(take_turns(environment, entrants, options.rounds)).values()
            print(
                f"{options.rows} rows, {environment.name}: {own / peer:.2f}x"
                f" (nbwarden {own:.2f} s, papermill {peer:.2f} s)"
            )


if __name__ == "__main__":
    main()
