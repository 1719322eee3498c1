"""Notebooks give the same with saved results as without, through edits, restarts and kills."""

import os
import random
from contextlib import ExitStack

import pytest
from guarded_kernel import REPOSITORY
from saving_kernel import SavingKernel

pytestmark = pytest.mark.slow

SEED = int(os.environ.get("NBWARDEN_SEED", "1"))
NOTEBOOKS = int(os.environ.get("NBWARDEN_NOTEBOOKS", "2"))
ROUNDS = 6
CELLS = 12

OPENING = """
import random, numpy as np, helper
random.seed(1); np.random.seed(2); rng = np.random.default_rng(3)
class Box:
    def __init__(self, item): self.item = item
a, b, c = [1], [2], [3]
u, v = np.arange(6.), np.ones(6)
box, table, n = Box(a), {}, 0
def bump(by):
    global n
    n += by; b.append(n)
"""

# L and M are lists, U and V arrays, and K a number.
STATEMENTS = [
    "{L} = {M}",
    "{L} = {M}[-3:] + [{K}]",
    "{L}.append({K})",
    "{L}.reverse()",
    "box.item = {L}",
    "box.item.append(len({L}))",
    "box = Box({L})",
    "table[{K}] = {L}",
    "{L} = table.pop({K}, {M})",
    "{U} = {V}[::-1]",
    "{U} = {V} * {K}",
    "{U}[{K}] += 1",
    "{U} += {V}",
    "{U} = np.random.rand(6)",
    "{U} = rng.normal(size=6)",
    "random.shuffle({L})",
    "{L}.append(random.randrange(99))",
    "random.seed({K})",
    "bump({K})",
    "if len({L}) % 2: n = {K}",
    "for i in {L}[:{K}]: n += i",
    "extra = {L}",
    "extra = {K}; del extra",
    "def bump(by): {L}.append(by + n)",
    "with open('data.txt') as f: n += int(f.read())",
    "with open('made.txt', 'w') as f: f.write(str(len({L})))",
    "with open('made.txt') as f: {L}.append(int(f.read()))",
    "n = helper.scale(n) % 97",
    "helper.STATE.append({K})",
    "print({L}, n, {U})",
    "display(box.item)",
]

PROBE = """
_all = [a, b, c, box.item, *table.values(), globals().get('extra')]
print(_all, [[x is y for x in _all] for y in _all], list(table), n, globals().get('i'))
print(u.tolist(), v.tolist(), np.shares_memory(u, v), u is v, type(box) is Box, helper.STATE)
print(random.random(), np.random.rand(), rng.random(), open('made.txt').read())
"""


def random_cell(chance):
    def statement():
        names = {name: chance.choice("abc" if name in "LM" else "uv") for name in "LMUV"}
        return chance.choice(STATEMENTS).format(**names, K=chance.randrange(4))

    return "\n".join(statement() for _ in range(chance.randint(1, 3)))


def write(folders, name, text):
    for folder in folders:
        (folder / name).write_text(text)


def edit(chance, cells, folders):
    match chance.randrange(6):
        case 0:
            cells[chance.randrange(CELLS)] = random_cell(chance)
        case 1:
            cells.insert(chance.randrange(CELLS), cells.pop(chance.randrange(CELLS)))
        case 2:
            write(folders, "data.txt", str(chance.randrange(3)))
        case 3:
            write(folders, "helper.py", helper_source(chance.randrange(3)))
        case 4:
            write(folders, "made.txt", "0")


def helper_source(factor):
    return f"STATE = []\ndef scale(x): return x * {factor} + len(STATE)"


def run_all(kernel, cells, choice, chance):
    kernel.forget()
    kernel.plain(OPENING)
    done = [kernel.run(cell, choice, feedsOnly=chance.random() < 0.3) for cell in cells]
    return done, kernel.plain(PROBE)


def test_outputs_and_variables_are_those_of_a_fresh_run(tmp_path_factory, record_property):
    home, chance = tmp_path_factory.mktemp("d"), random.Random(SEED)
    folders = [home / "saving", home / "fresh"]
    for folder in folders:
        folder.mkdir()
    kinds = []
    with SavingKernel(folders[1], home / "unused") as fresh, ExitStack() as running:
        kernel = running.enter_context(SavingKernel(folders[0], home / "cache"))
        for _ in range(NOTEBOOKS):
            cells = [random_cell(chance) for _ in range(CELLS)]
            for name, text in (
                ("data.txt", "1"),
                ("made.txt", "0"),
                ("helper.py", helper_source(2)),
            ):
                write(folders, name, text)
            for round_ in range(ROUNDS):
                if round_ == ROUNDS // 2:
                    # The kill lands somewhere among these cells, or in the saving of one.
                    requests = [kernel.send(cell, refresh=True) for cell in cells]
                    kernel.wait(chance.choice(requests))
                    running.close()
                    kernel = running.enter_context(SavingKernel(folders[0], home / "cache"))
                    write(folders, "made.txt", "0")
                done, variables = run_all(kernel, cells, "line", chance)
                expected, expected_variables = run_all(fresh, cells, "none", chance)
                assert [it.outputs for it in done] == [it.outputs for it in expected], cells
                assert variables == expected_variables, cells
                kinds += [it.kind for it in done] if round_ else []
                edit(chance, cells, folders)
    share = kinds.count("restored") / len(kinds)
    record_property("share of cells restored", share)
    print(f"{share:.0%} of {len(kinds)} cells were restored after an edit and a restart")
    assert share > 0.4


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
