"""Kernels that are forked with libraries loaded, beside those that nbclient starts."""

import ast
import json
import os
import re
import subprocess
import sys

import nbformat
import pytest
from nbclient import NotebookClient
from preloading_cases import FULL, LOADED, QUICK, UNFIT, USE_OF_UNFIT
from test_mcp import NBWARDEN, answer, session, write

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks kernels")
slow = pytest.mark.slow


@pytest.fixture
def project(tmp_path, monkeypatch):
    """The user's own IPython profile might rule out preloading."""
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / "ipython"))
    monkeypatch.delenv("PYTHONSTARTUP", raising=False)
    monkeypatch.delenv("MPLBACKEND", raising=False)
    (tmp_path / "project/.git").mkdir(parents=True)
    return tmp_path / "project"


@pytest.fixture
def own_scipy(tmp_path, monkeypatch):
    """The file of an installed package with that name."""
    (tmp_path / "site-packages").mkdir()
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site-packages"))
    return tmp_path / "site-packages/scipy.py"


def nbwarden(project, command, *flags):
    """The report of each notebook."""
    arguments = [NBWARDEN, command, *flags, "--timeout=600", "--json"]
    done = subprocess.run(arguments, cwd=project, capture_output=True, text=True)
    assert done.stdout, done.stderr
    return json.loads(done.stdout)["notebooks"]


def printed(report):
    return [cell["stdout"].strip() for cell in report["cells"]]


def shown(cell):
    """Without tracebacks, which have frames of the runner's, and the name of a cell's file."""
    outputs = []
    for output in cell.outputs:
        if output.output_type != "stream":
            outputs.append({key: output.get(key) for key in ("ename", "evalue", "data")})
        elif outputs and outputs[-1].get("name") == output.name:
            outputs[-1]["text"] += output.text
        else:
            outputs.append({"name": output.name, "text": output.text})
    return re.sub(r"ipykernel_\d+", "", json.dumps(outputs, sort_keys=True))


def run_beside_nbclient(project, paths):
    """For each notebook, what its cells show here and there."""
    flags = ["--allow-new", "--no-hold", "--ok-effects=process", "--jobs=1"]
    nbwarden(project, "exec", ".", *flags)
    results = []
    for path in paths:
        ours, theirs = nbformat.read(path, 4), nbformat.read(path, 4)
        resources = {"metadata": {"path": path.parent}}
        NotebookClient(theirs, allow_errors=True, resources=resources).execute()
        assert all(cell.execution_count for cell in ours.cells)
        results.append((ours.cells, theirs.cells))
    return results


@pytest.mark.parametrize("cases", [QUICK, pytest.param(FULL, marks=slow)], ids=["quick", "full"])
def test_outputs_are_those_of_nbclient(project, cases):
    paths = [project / f"{number:02}/a.ipynb" for number in range(len(cases))]
    for path, case in zip(paths, cases.values(), strict=True):
        path.parent.mkdir()
        write(path, LOADED, *case.cells)
        for name, text in case.files.items():
            (path.parent / name).parent.mkdir(exist_ok=True)
            (path.parent / name).write_text(text)

    results = dict(zip(cases, run_beside_nbclient(project, paths), strict=True))

    differences = [
        f"{title}\n{own.source}\n{shown(own)}\n{shown(their)}"
        for title, (ours, theirs) in results.items()
        for own, their in zip(ours[1:], theirs[1:], strict=True)
        if shown(own) != shown(their)
    ]
    assert not differences, "\n\n".join(differences)
    loaded = {title: ours[0].outputs[0].text.strip() for title, (ours, _) in results.items()}
    assert loaded == {title: case.loaded for title, case in cases.items()}


@slow
@pytest.mark.parametrize("habit", UNFIT)
def test_an_import_that_no_fork_can_repeat_is_left_to_the_kernel(project, own_scipy, habit):
    own_scipy.write_text(UNFIT[habit])
    write(project / "a.ipynb", *USE_OF_UNFIT)
    write(project / "b.ipynb", "pass")

    [(ours, theirs)] = run_beside_nbclient(project, [project / "a.ipynb"])

    assert list(map(shown, ours)) == list(map(shown, theirs))


def test_an_import_has_no_effect_outside_the_guard(project, own_scipy):
    own_scipy.write_text(f"open({str(project / 'written')!r}, 'w')")
    for name in ("a.ipynb", "b.ipynb"):
        write(project / name, "import scipy")

    reports = nbwarden(project, "verify")

    assert [report["cells"][0]["status"] for report in reports] == ["blocked", "blocked"]
    assert not (project / "written").exists()


def test_rows_share_imports_but_no_random_numbers(project):
    draw = "import numpy.random, random\nprint(numpy.random.rand(), random.random())\nn"
    threads = "import threadpoolctl\nprint(threadpoolctl.threadpool_info()[0]['num_threads'])"
    write(project / "a.ipynb", LOADED, draw, threads)
    (project / "rows.csv").write_text("n\n1\n2\n")

    reports = nbwarden(project, "verify", "a.ipynb", "--each=rows.csv", "--jobs=2")

    loaded, numbers, pools = zip(*(printed(report)[-3:] for report in reports), strict=True)
    assert (loaded, pools) == (("numpy", "numpy"), ("1", "1"))
    assert len(set(" ".join(numbers).split())) == 4


@slow
def test_the_guard_and_landlock_cover_what_was_preloaded(project):
    imports = "import numpy, pandas, scipy.io, sklearn"
    effects = {
        "a": "numpy.memmap('out', mode='w+', shape=1)",
        "b": "pandas.DataFrame({'x': [1]}).to_parquet('out')",
        "c": "import pyarrow\ngetattr(pyarrow, 'OS' + 'File')('out', 'w')",
        "d": "import ctypes\nctypes.CDLL(None).creat(b'out', 0o600)",
        "e": "from concurrent.futures import ProcessPoolExecutor as Pool\nPool().submit(int)",
    }
    for name, effect in effects.items():
        # Review would refuse it before the guard could.
        write(project / f"{name}.ipynb", LOADED, imports, f"exec({effect!r}.strip())")

    forked, plain = (nbwarden(project, "verify", *flags) for flags in ([], ["--no-preload"]))

    assert {printed(it)[0] for it in forked} == {"numpy pandas scipy sklearn"}
    assert {printed(it)[0] for it in plain} == {""}
    assert [it["cells"][2]["status"] for it in forked] == ["blocked"] * len(effects)
    assert [it["message"] for it in forked] == [it["message"] for it in plain]
    assert not (project / "out").exists()


@slow
def test_the_cache_sees_what_an_import_reads(project, own_scipy, monkeypatch):
    own_scipy.write_text("import os\nfact = os.environ['FACT']")
    for name in ("a.ipynb", "b.ipynb"):
        write(project / name, "import scipy\nassert scipy.fact == 'old'")
    monkeypatch.setenv("FACT", "old")
    assert {it["status"] for it in nbwarden(project, "verify", "--cache")} == {"passed"}
    assert all(it.get("cached") for it in nbwarden(project, "verify", "--cache"))

    monkeypatch.setenv("FACT", "new")

    assert {it["status"] for it in nbwarden(project, "verify", "--cache")} == {"failed"}


@slow
@pytest.mark.parametrize("order", [([], ["--no-preload"]), (["--no-preload"], [])])
def test_a_saved_result_serves_both_kinds_of_kernel(project, own_scipy, order, monkeypatch):
    own_scipy.write_text("from sys import stdout")
    monkeypatch.setenv("XDG_CACHE_HOME", str(project.parent / "cache"))
    cell = "#| cache: true\nimport pandas, scipy\nframe = pandas.DataFrame(numpy.random.rand(2))"
    seed = "import numpy.random\nnumpy.random.seed(1)"
    use = "print(frame[0].sum(), numpy.random.rand(), file=scipy.stdout)"
    for name in ("a.ipynb", "b.ipynb"):
        write(project / name, seed, cell, use)

    first, second = (nbwarden(project, "exec", ".", "--allow-new", *flags) for flags in order)

    assert [it["cells"][1].get("restored") for it in second] == [True, True]
    assert list(map(printed, first)) == list(map(printed, second))
    assert all(printed(it)[2] for it in second)


@slow
def test_an_ipython_startup_file_comes_before_the_import(project, own_scipy):
    own_scipy.write_text("import os\nfact = os.environ.get('FACT')")
    startup = project.parent / "ipython/profile_default/startup"
    startup.mkdir(parents=True)
    (startup / "00.py").write_text("import os\nos.environ['FACT'] = 'set'")
    for name in ("a.ipynb", "b.ipynb"):
        write(project / name, "import scipy\nprint(scipy.fact)")

    assert list(map(printed, nbwarden(project, "verify"))) == [["set"], ["set"]]


@slow
def test_pytest_shares_imports(project):
    for name in ("a.ipynb", "b.ipynb"):
        write(project / name, LOADED, "assert '/numpy/' in maps\nimport numpy")

    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--nbwarden"], cwd=project, capture_output=True, text=True
    )

    assert "2 passed" in done.stdout, done.stdout


@slow
def test_coverage_sees_the_import_of_an_installed_library(project, own_scipy):
    own_scipy.write_text("fact = 1\n")
    for name in ("a.ipynb", "b.ipynb"):
        write(project / name, "import scipy")
    flags = ["--nbwarden", f"--cov={own_scipy.parent}", "--cov-fail-under=100"]

    done = subprocess.run(
        [sys.executable, "-m", "pytest", *flags], cwd=project, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout
    assert re.search(r"scipy\.py +1 +0 +100%", done.stdout), done.stdout


@slow
def test_a_kept_kernel_shares_imports_until_the_library_changes(project, own_scipy):
    own_scipy.write_text("import os\nfact = 'old', os.getpid()")
    write(project / "a.ipynb", "import scipy, os")

    async def restarted(client):
        await answer(client, "restart_kernel", path="a.ipynb")
        await answer(client, "run_cells", path="a.ipynb", changed=True, wait=600, timeout=600)
        code = "*scipy.fact, os.getpid()"
        facts = await answer(client, "execute_code", code=code, notebook="a.ipynb")
        return ast.literal_eval(facts["result"])

    async def task(client):
        _, importer, kernel = await restarted(client)
        _, same_importer, next_kernel = await restarted(client)
        assert importer == same_importer
        assert len({importer, kernel, next_kernel}) == 3

        own_scipy.write_text("import os\nfact = 'newer', os.getpid()")
        assert (await restarted(client))[0] == "newer"

    session(project, task, env=dict(os.environ))


@slow
def test_a_kept_kernel_never_gives_a_library_that_missed_a_variable(project, own_scipy):
    own_scipy.write_text("import os\nfact = os.environ.get('FACT')")
    write(project / "a.ipynb", "1 / 0", "import scipy")
    run = {"path": "a.ipynb", "changed": True, "wait": 600, "timeout": 600}

    async def task(client):
        await answer(client, "run_cells", **run)
        write(project / "a.ipynb", "import os\nos.environ['FACT'] = 'set'", "import scipy")
        assert "$FACT changed. Restart" in json.dumps(await answer(client, "run_cells", **run))

        await answer(client, "restart_kernel", path="a.ipynb")
        await answer(client, "run_cells", **run)
        fact = await answer(client, "execute_code", code="scipy.fact", notebook="a.ipynb")
        assert fact["result"] == "'set'"

    session(project, task, env=dict(os.environ))
