"""No false alarm, and no hole where an exemption ends."""

import pytest
from guarded_kernel import grant, snapshot

ANALYSIS = [
    "import numpy as np, numpy.testing; np.linalg.svd(np.eye(3))",
    "import pandas as pd; df = pd.DataFrame({'a': [1, 2, 2], 'b': [3, 1, 2]}); df.describe()",
    "df.to_csv(); df.to_html(); df.groupby('a').sum().rename(columns=str.upper)",
    "import scipy.stats, scipy.optimize, scipy.sparse; scipy.stats.norm.fit(df.a)",
    "%matplotlib inline\nimport matplotlib.pyplot as plt; df.plot(title='$x^2$')",
    "import seaborn as sns; sns.histplot(df, x='a'); plt.show()",
    "from tqdm import tqdm; from tqdm.auto import trange; sum(tqdm(range(3))); list(trange(3))",
    """
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import cross_val_score
# Past a megabyte, joblib hands the data to its workers through files.
X = np.random.default_rng(0).random((20_000, 10)); y = X[:, 0] > 0.5
RandomForestClassifier(2, max_depth=2, n_jobs=2).fit(X, y)
cross_val_score(RidgeClassifier(), X, y, cv=2, n_jobs=2)
""",
    "cross_val_score(RidgeClassifier(), X, y, cv=2, n_jobs=2)",
    "import pyarrow, polars, duckdb, h5py, requests, httpx, httpx2, psycopg2",
]


def test_analysis_from_empty_caches_is_silent_and_own_workers_are_not(new_guarded):
    for code in ANALYSIS:
        assert new_guarded.run(code).printed == "", code
    assert list(new_guarded.home.glob(".cache/matplotlib/fontlist*.json"))
    assert snapshot(new_guarded.root) == {}

    # scikit-learn's workers are still alive, and would take these jobs without a new process.
    for parallel in ("joblib", "sklearn.utils.parallel"):
        code = f"from {parallel} import Parallel, delayed\nParallel(2)([delayed(os.mkdir)('x')])"
        assert new_guarded.run(code).stopped == [("process", "joblib workers")]
    assert snapshot(new_guarded.root) == {}
    assert new_guarded.run(code, grant=grant("process")).printed == ""
    assert list(snapshot(new_guarded.root)) == ["x"]


def test_joblib_without_processes_is_free_and_guarded(guarded):
    guarded.unguarded("from joblib import Parallel, delayed")
    for parallel in ("Parallel(1)", "Parallel(2, prefer='threads')"):
        assert guarded.run(f"print({parallel}([delayed(abs)(-1)]))").printed == "[1]"
        outcome = guarded.run(f"{parallel}([delayed(os.system)('true')])")
        assert outcome.stopped == [("process", "true")]


@pytest.mark.parametrize(
    "code",
    [
        "open(os.devnull, 'w').write('x'); open('/dev/stderr', 'a').close()",
        "os.makedirs('.', exist_ok=True); Path('none').unlink(missing_ok=True)",
        "import tempfile\nwith tempfile.TemporaryFile() as f: f.write(b'x'); "
        "os.ftruncate(f.fileno(), 0)",
        "import tempfile\nwith tempfile.NamedTemporaryFile() as f: open(f.name, 'w').close()",
        "import tempfile; name = tempfile.mktemp(); Path(name).touch(); os.remove(name)",
        "import tempfile, sqlite3\nwith tempfile.TemporaryDirectory() as d:\n"
        "    os.makedirs(d + '/a/b'); sqlite3.connect(d + '/a/db').execute('create table t (a)')",
        "import platform; platform.platform(); platform.architecture(); platform.processor()",
        "import ctypes.util, uuid; ctypes.util.find_library('c'); uuid.getnode()",
        "import socket; socket.socket().bind(('127.0.0.1', 0)); socket.gethostbyname('localhost')",
        "import socket; a, b = socket.socketpair(); a.send(b'x')",
        "import multiprocessing as mp; mp.Value('i'); mp.Lock()",
        "from multiprocessing.shared_memory import SharedMemory as S; S(None, True, 9).unlink()",
        "import asyncio; await asyncio.gather(asyncio.sleep(0), asyncio.to_thread(int))",
        "'a'.replace('a', 'b'); [1].remove(1); title = 'os.remove and subprocess costs'",
        "%cd -q .\n%history -l 1\nx = 1\n%store x\n%timeit -n1 -r1 pass",
        "get_ipython().history_manager.writeout_cache()",
    ],
)
def test_harmless(each_guarded, code):
    outcome = each_guarded.run(code)
    assert (outcome.blocks, outcome.error) == ([], "")


def test_bytecode_is_written(each_guarded):
    (each_guarded.root / "helper.py").write_text("")
    assert each_guarded.run("import helper").printed == ""
    assert list(each_guarded.root.glob("__pycache__/helper.*.pyc"))


def test_ipythons_own_log(guarded):
    guarded.unguarded("%logstart -q log.py")
    outcome = guarded.run("logged = 1")
    guarded.unguarded("%logstop")
    assert outcome.printed == ""
    assert "logged = 1" in (guarded.root / "log.py").read_text()


def test_temporary_folder_of_an_earlier_cell(each_guarded):
    each_guarded.run("import tempfile")
    each_guarded.unguarded("d = tempfile.mkdtemp(); f = open(d + '/x', 'w')")
    assert each_guarded.run("f.write('x'); f.close(); shutil.rmtree(d)").printed == ""


@pytest.mark.parametrize(
    "code",
    [
        "open(os.path.join(tempfile.gettempdir(), 'nbwarden-users-file'), 'w')",
        "with tempfile.TemporaryDirectory() as d: os.rename('old', d + '/old')",
        "with tempfile.TemporaryDirectory() as d: os.symlink(os.getcwd(), d + '/l'); "
        "os.remove(d + '/l/old')",
        "with tempfile.TemporaryDirectory() as d: Path(d, 'x').touch(); "
        "os.replace(d + '/x', 'old')",
        "shutil.rmtree('__pycache__')",
        "open('__pycache__/x.pyc', 'w')",
        "shutil.rmtree(os.path.expanduser('~/.cache'))",
        "import pandas; pandas.DataFrame().to_csv('~/.cache/mine.csv')",
        "import matplotlib; shutil.rmtree(matplotlib.get_cachedir())",
        "subprocess.run(['uname'])",
    ],
)
def test_lookalike_is_blocked(guarded, code):
    (guarded.root / "old").write_text("precious")
    (guarded.root / "__pycache__").mkdir()
    (guarded.home / ".cache/matplotlib").mkdir(parents=True, exist_ok=True)
    assert len(guarded.run(f"import tempfile\n{code}").blocks) == 1
    assert (guarded.root / "old").read_text() == "precious"
