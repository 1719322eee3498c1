"""Notebooks give the same with saved results as without, through edits, restarts and kills."""

import os
import random
import time
from contextlib import ExitStack
from importlib.util import find_spec

import pytest
from guarded_kernel import PATIENCE, REPOSITORY
from random_notebooks import KEPT, SUBJECTS
from saving_kernel import SavingKernel

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("NBWARDEN_SEED", "1"))
NOTEBOOKS = int(os.environ.get("NBWARDEN_NOTEBOOKS", "1"))
CELLS = 12
SLOW_SECONDS = 0.05
SLOW = f"time.sleep({SLOW_SECONDS})\n"

# How the kernel ends before a round: at a file operation of the store's, or from outside.
ENDINGS = ("reset", ".data", "reset", ".draft", "kill", "os.rename", "reset")
# The libraries take long to import, and the store is the same for all.
FEWER_ENDINGS = ("reset", "reset", "kill", "reset")
DIES_AT = """
import os, signal, sys
def _die(event, args):
    is_write = event == 'os.rename' or (event == 'open' and 'x' in str(args[1]))
    if is_write and 'results' in str(args[0]) and f'{{event}} {{args[0]}}'.count({place!r}):
        os.kill(os.getpid(), signal.SIGKILL)
sys.addaudithook(_die)
"""


def random_cell(chance, subject):
    def statement():
        names = {name: chance.choice("abc" if name in "LM" else "uv") for name in "LMUV"}
        return chance.choice(subject.statements).format(**names, K=chance.randrange(4))

    lines = "\n".join(statement() for _ in range(chance.randint(1, 3)))
    return SLOW + lines if chance.random() < 0.4 else lines


def write(folders, name, text):
    for folder in folders:
        (folder / name).write_text(text)


def edit(chance, subject, cells, folders):
    match chance.randrange(6 if "helper" in subject.opening else 3):
        case 0:
            cells[chance.randrange(CELLS)] = random_cell(chance, subject)
        case 1:
            cells.insert(chance.randrange(CELLS), cells.pop(chance.randrange(CELLS)))
        case 3:
            write(folders, "data.txt", str(chance.randrange(3)))
        case 4:
            write(folders, "helper.py", helper_source(chance.randrange(3)))
        case 5:
            write(folders, "made.txt", "0")


def helper_source(factor):
    return f"STATE = []\ndef scale(x): return x * {factor} + len(STATE)"


def run_all(kernel, subject, cells, choice, chance):
    kernel.forget()
    kernel.plain(subject.opening)
    done = [kernel.run(cell, choice, feedsOnly=chance.random() < 0.3) for cell in cells]
    return done, kernel.plain(subject.probe)


def kill(kernel, subject, cells, ending, chance):
    """While it computes and saves the cells again."""
    kernel.forget()
    kernel.plain(subject.opening)
    if ending == "kill":
        kernel.wait(chance.choice([kernel.send(cell, refresh=True) for cell in cells]))
        return
    kernel.plain(DIES_AT.format(place=ending))
    for cell in (*cells, "last = 1"):
        kernel.send(cell, refresh=True)
    deadline = time.monotonic() + PATIENCE
    while kernel.manager.is_alive():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("name", SUBJECTS)
def test_outputs_and_variables_are_those_of_a_fresh_run(name, tmp_path_factory, record_property):
    if name == "xgboost" and not find_spec(name):
        pytest.skip("xgboost is not installed")
    home, chance, subject = tmp_path_factory.mktemp("d"), random.Random(SEED), SUBJECTS[name]
    folders = [home / "saving", home / "fresh"]
    for folder in (*folders, home / "site-packages"):
        folder.mkdir()
    (home / "site-packages/kept.py").write_text(KEPT)

    def start(folder):
        return SavingKernel(folder, home / "cache", PYTHONPATH=str(home / "site-packages"))

    is_plain = "helper" in subject.opening
    outcomes = []
    with start(folders[1]) as fresh, ExitStack() as running:
        kernel = running.enter_context(start(folders[0]))
        for _ in range(NOTEBOOKS * (2 if is_plain else 1)):
            cells = [random_cell(chance, subject) for _ in range(CELLS)]
            write(folders, "data.txt", "1")
            write(folders, "made.txt", "0")
            write(folders, "helper.py", helper_source(2))
            for round_, ending in enumerate(ENDINGS if is_plain else FEWER_ENDINGS):
                if ending != "reset":
                    kill(kernel, subject, cells, ending, chance)
                    running.close()
                    kernel = running.enter_context(start(folders[0]))
                    write(folders, "made.txt", "0")
                done, variables = run_all(kernel, subject, cells, "line", chance)
                expected, expected_variables = run_all(fresh, subject, cells, "none", chance)
                story = "\n".join(
                    f"# {it.kind}\n{cell}" for it, cell in zip(done, cells, strict=True)
                )
                assert [it.outputs for it in done] == [it.outputs for it in expected], story
                assert variables == expected_variables, story
                for cell, own, other in zip(cells, done, expected, strict=True) if round_ else ():
                    outcomes.append(
                        (own.kind == "restored", SLOW in cell, other.receipt["seconds"])
                    )
                edit(chance, subject, cells, folders)
    slow = [(is_restored, seconds) for is_restored, is_slow, seconds in outcomes if is_slow]
    share = sum(it * seconds for it, seconds in slow) / (sum(seconds for _, seconds in slow) or 1)
    restored = sum(is_restored for is_restored, *_ in outcomes)
    record_property("share of slow time saved", share)
    print(f"{name}: {restored} of {len(outcomes)} cells restored, {share:.0%} of slow time saved")
    assert restored > (len(outcomes) / 3 if is_plain else 0)


def test_the_report_is_restored_and_any_of_its_cells_can_run_among_restored_ones(tmp_path_factory):
    text = (REPOSITORY / "tests/analysis/fixtures/executed/report.txt").read_text()
    imports, settings, *cells = text.partition("\n")[2].split("\n---\n")
    home = tmp_path_factory.mktemp("p")
    (home / "project").mkdir()

    def run(kernel, choices):
        kernel.forget()
        kernel.plain(f"{imports}\n{settings}")
        return [kernel.run(cell, choices[at % len(choices)]) for at, cell in enumerate(cells)]

    with SavingKernel(home / "project", home / "cache") as kernel:
        first = run(kernel, ["line"])
    with SavingKernel(home / "project", home / "cache") as kernel:
        restored, mixed = run(kernel, ["line"]), run(kernel, ["line", "none"])
    for again in (restored, mixed):
        assert [it.outputs for it in again] == [it.outputs for it in first]
    saved = sum(it.result["seconds"] for it in restored if it.kind == "restored")
    others = {at: it for at, it in enumerate(first) if restored[at].kind != "restored"}
    share = saved / (saved + sum(it.receipt["seconds"] for it in others.values()))
    print(f"{share:.0%} of the report's time was in cells that were restored")
    assert share >= 0.9, {at + 3: (it.kind, restored[at].result) for at, it in others.items()}


def test_a_figure_is_shown_after_its_restore_in_a_kernel_that_has_drawn_nothing(tmp_path_factory):
    home, seen = tmp_path_factory.mktemp("f"), []
    (home / "project").mkdir()
    for above in ("plt.close(plt.figure())", "pass"):
        with SavingKernel(home / "project", home / "cache") as kernel:
            kernel.plain(f"import matplotlib.pyplot as plt; {above}")
            done = kernel.run("fig, ax = plt.subplots(figsize=(1, 1))")
            ((_, shown),) = kernel.run("fig", "none").outputs
        seen.append((done.kind, "image/png" in shown))
    assert seen == [("saved", True), ("restored", True)]


def test_a_cell_that_ran_by_hand_is_restored_whichever_cell_drew_first(tmp_path_factory):
    home = tmp_path_factory.mktemp("h")
    (home / "project").mkdir()
    cells = ["ys = [1, 4]", "fig, ax = plt.subplots(figsize=(1, 1))", "total = sum(ys)"]
    with SavingKernel(home / "project", home / "cache") as kernel:
        kernel.plain("import matplotlib.pyplot as plt")
        for source in cells:
            kernel.by_hand(source)
        for source in cells:
            request = {"source": source, "outputs": [], "seconds": 9}
            done = kernel.run("", None, {"snippet": "", "run": None, "save": request})
            assert done.kind == "saved"
    with SavingKernel(home / "project", home / "cache") as kernel:
        kernel.plain("import matplotlib.pyplot as plt")
        assert [kernel.run(source).kind for source in cells] == ["restored"] * 3
        ((_, shown),) = kernel.run("fig", "none").outputs
        assert "image/png" in shown
