"""The store of saved results: private, bounded, and safe from damage, kills and other kernels."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
import threading
from contextlib import closing

import pytest
from nbwarden.kernelside.results.store import FORMAT
from saving_kernel import SavingKernel

MEGABYTES = "import numpy as np; a = np.full({} * 125_000, {}.)"


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    folder = tmp_path_factory.mktemp("s")
    (folder / "project").mkdir()
    return folder


def start(home):
    return SavingKernel(home / "project", home / "cache", NBWARDEN_RESULTS_SIZE="25MB")


@pytest.fixture(scope="module")
def _kernel(home):
    with start(home) as kernel:
        yield kernel


@pytest.fixture
def kernel(_kernel):
    _kernel.query("results", clear="all")
    return _kernel


@pytest.fixture
def store(home):
    return home / "cache/nbwarden/results"


def test_it_is_private_and_outside_the_project_and_needs_no_grant(kernel, store):
    done = kernel.run("x = 1")
    assert (done.kind, done.receipt["guarded"], done.receipt["blocks"]) == ("saved", True, [])
    assert not any(path.stat().st_mode & 0o077 for path in (store, *store.glob("*/*/*")))
    assert list(kernel.folder.iterdir()) == []
    store.chmod(0o777)
    reason = kernel.run("x = 1").kind
    store.chmod(0o700)
    assert reason == {"why": "store", "error": f"{store} is not private to this user"}


def test_a_store_that_a_clone_could_have_brought_is_not_used(kernel, home):
    (home / "cache/.git").mkdir(parents=True)
    reason = kernel.run("x = 1").kind
    (home / "cache/.git").rmdir()
    assert reason["error"].endswith("lies in a repository")


def test_the_history_that_ipython_keeps_meanwhile_is_none_of_a_cells_files(kernel, home):
    cell = "os.path.exists('../ipython/profile_default/none'); time.sleep({})"
    kernel.plain("import os, time")
    assert kernel.run(cell.format(0)).kind == "saved"
    history = home / "ipython/profile_default/history.sqlite"
    with closing(sqlite3.connect(history, timeout=60)) as other_kernel:
        # IPython's thread can then read the file, and waits to write it.
        other_kernel.execute("begin immediate")
        change = threading.Timer(0.3, os.utime, [history])
        change.start()
        kind = kernel.run(cell.format(1)).kind
        change.join()
    assert kind == "saved"


def test_loading_runs_under_the_guard(kernel, home):
    kernel.plain(
        "class W(int):\n    def __reduce__(s): return make, ()\n"
        "def make():\n    open('../made', 'w').close()\n    return W()"
    )
    assert kernel.run("w = W()", order={"guard": None}).kind == "saved"
    (home / "made").unlink()
    assert kernel.run("w = W()").receipt["blocks"][0]["effect"] == "write"
    assert not (home / "made").exists()


def test_the_least_used_result_makes_room(kernel):
    first, second, third = (MEGABYTES.format(10, value) for value in range(3))
    kinds = [kernel.run(cell).kind for cell in (first, second, first, third, first, second)]
    assert kinds == ["saved", "saved", "restored", "saved", "restored", "saved"]
    listing = kernel.query("results")
    assert sum(it["bytes"] for it in listing["results"]) <= listing["mostBytes"] == 25_000_000
    assert kernel.run(MEGABYTES.format(30, 0)).kind["why"] == "too-large"


@pytest.mark.parametrize("megabytes", [1, 10])
@pytest.mark.parametrize("suffix", ["data", "entry"])
@pytest.mark.parametrize("damage", ["flip", "cut"])
def test_a_damaged_entry_is_computed_again(kernel, store, megabytes, suffix, damage):
    cell = MEGABYTES.format(megabytes, 2) + "; print(a.sum())"
    expected = kernel.run(cell).printed
    (path,) = store.glob(f"*/*/*.{suffix}")
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"\x7f") if damage == "flip" else file.truncate()
    done = kernel.run(cell)
    assert (done.result["outdated"], done.printed) == ({"why": "damaged"}, expected)
    assert kernel.run(cell).kind == "restored"


def test_a_change_to_a_restored_array_stays_out_of_the_store(kernel):
    cell = MEGABYTES.format(10, 1)
    for kind in ("saved", "restored", "restored"):
        assert kernel.run(cell).kind == kind
        assert kernel.plain("print(a.max()); a += 1") == "1.0"


def test_a_full_disk_costs_only_the_saving(kernel, store):
    limit = "import resource as r; r.setrlimit(r.RLIMIT_FSIZE, ({}, r.RLIM_INFINITY))"
    kernel.plain(limit.format(5_000_000))
    done = kernel.run(MEGABYTES.format(10, 3) + "; print(a[-1])")
    kernel.plain(limit.format("r.RLIM_INFINITY"))
    assert (done.kind["why"], done.printed) == ("store", "3.0")
    assert list(store.glob("*/*/*.data")) == []


def test_another_format_is_ignored(kernel, store):
    kernel.run("x = 2")
    shutil.move(store / FORMAT, store / "v0")
    assert kernel.query("results")["results"] == []
    assert kernel.run("x = 2").result.keys() == {"kind", "bytes"}


def test_two_kernels_compute_once_and_a_killed_one_holds_nobody_up(kernel, home):
    cell = (
        "import os, time; print('begun', flush=True)\n"
        "while not os.access('../' + gate, os.F_OK): time.sleep(0.01)"
    )

    def begin_both(gate):
        for each in (kernel, other):
            each.plain(f"gate = '{gate}'")
        request = other.send(cell)
        next(kind for kind, _ in other.messages(request) if kind == "stream")
        waiting = kernel.send(cell)
        next(kind for kind, _ in kernel.messages(waiting) if kind == "execute_input")
        return request, waiting

    with start(home) as other:
        request, waiting = begin_both("one")
        (home / "one").touch()
        assert (other.wait(request).kind, kernel.wait(waiting).kind) == ("saved", "restored")
        _, waiting = begin_both("two")
    (home / "two").touch()
    assert kernel.wait(waiting).kind == "saved"


def test_it_is_listed_and_cleared_with_or_without_a_kernel(kernel, home):
    def without_kernel(query):
        command = [sys.executable, "-m", "nbwarden.kernelside.results", json.dumps(query)]
        environment = {**os.environ, "XDG_CACHE_HOME": str(home / "cache")}
        return json.loads(subprocess.check_output(command, env=environment))

    for cell in ("x = 3", "#| cache: true\n# why\ny = z = 4"):
        kernel.run(cell, notebook="n.ipynb")
    last, first = kernel.query("results")["results"]
    assert (last["title"], last["variables"], last["notebook"]) == (
        "y = z = 4",
        ["y", "z"],
        "n.ipynb",
    )
    listing = without_kernel({"clear": [last["id"]]})
    assert (listing["results"], listing["cleared"]["count"]) == ([first], 1)
    assert [kernel.run(cell).kind for cell in ("x = 3", "y = z = 4")] == ["restored", "saved"]
