"""What no variable shows: a library's own state, files that compiled code opens, and the clock."""

import os
from contextlib import suppress
from pathlib import Path

import pytest
from saving_kernel import SavingKernel

LIBRARY = {
    "gadget/__init__.py": "from .core import *\n"
    "def deep(n):\n    import gadget_base; gadget_base.LEVEL[0] = n",
    "gadget_base.py": "LEVEL = [0]",
    "gadget/core.py": """
import contextvars, datetime, itertools, random, threading
from time import time as _time
import gadget_base
_factor, _table, _ids, _dice = 1, {'inner': {}}, itertools.count(), random.Random()
_local, _mode = threading.local(), contextvars.ContextVar('mode')
class _Options:
    __slots__ = ('depth',)
class Part:
    made = 0
    def __init__(self): Part.made += 1
_options = _Options()
def _counter():
    n = 0
    def tick():
        nonlocal n
        n += 1
    return tick
tick = _counter()
def tune(n):
    global _factor
    _factor = n
def scale(x): return x * _factor
def put(k): _table['inner'][k] = 1
def new_id(): return next(_ids)
def roll(): return _dice.random()
def dig(n): _options.depth = n
def here(n): _local.n = n
def mode(n): _mode.set(n)
def remember(x, _all=[]): _all.append(x)
def stamp(): return _time()
def day(): return datetime.datetime.now()
""",
    "compiled.py": """
import ctypes
def _libc(): return ctypes.CDLL(None)
def fetch(*parts):
    text, file = ctypes.create_string_buffer(64), _libc().open(''.join(parts).encode(), 0)
    _libc().read(file, text, 63); _libc().close(file)
    return text.value.decode()
def note(*parts):
    file = _libc().open(''.join(parts).encode(), 0o2101, 0o600)
    _libc().write(file, b'x', 1); _libc().close(file)
def double(n): return 2 * _libc().abs(n)
""",
}
UNGUARDED = {"guard": None}
on_linux = pytest.mark.skipif(
    not os.path.exists("/proc/self/io"), reason="only Linux shows these reads"
)


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("u")
    (home / "project/data").mkdir(parents=True)
    for name, text in LIBRARY.items():
        (home / "site-packages" / name).parent.mkdir(parents=True, exist_ok=True)
        (home / "site-packages" / name).write_text(text)
    return home


def start(home):
    return SavingKernel(home / "project", home / "cache", PYTHONPATH=str(home / "site-packages"))


def restart(kernel):
    kernel.forget()
    kernel.plain("import sys\n[sys.modules.pop(it) for it in list(sys.modules) if 'gadget' in it];")


@pytest.fixture(scope="module")
def shared(home):
    with start(home) as kernel:
        yield kernel


@pytest.fixture
def kernel(shared):
    restart(shared)
    return shared


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        ("gadget.tune(2)", "gadget.core._factor"),
        ("gadget.put('k')", "gadget.core._table"),
        ("n = gadget.new_id()", "gadget.core._ids"),
        ("n = gadget.roll()", "gadget.core._dice"),
        ("gadget.dig(1)", "gadget.core._options"),
        ("gadget.here(1)", "gadget.core._local"),
        ("gadget.mode(1)", "gadget.core._mode"),
        ("gadget.tick()", "gadget.tick"),
        ("gadget.remember(1)", "gadget.remember"),
        ("p = gadget.core.Part()", "gadget.core.Part"),
        ("gadget.deep(1)", "gadget_base.LEVEL"),
    ],
)
@pytest.mark.parametrize("above", ["import gadget", ""], ids=["imported above", "imported here"])
def test_a_cell_that_changes_what_a_library_keeps_is_not_saved(kernel, above, cell, name):
    kernel.plain(above)
    done = kernel.run(cell if above else f"import gadget\n{cell}")
    assert done.kind == {"why": "module-state", "name": name}


def test_a_result_rests_on_what_a_library_keeps(kernel):
    def run(factor):
        restart(kernel)
        kernel.plain(f"from gadget import scale, tune; tune({factor})")
        return kernel.run("print(scale(10))")

    done = [run(2), run(3), run(2)]
    assert [it.kind for it in done] == ["saved", "saved", "restored"]
    assert [it.printed for it in done] == ["20", "30", "20"]
    assert done[1].result["outdated"] == {"why": "library-state", "name": "gadget.core"}


def test_a_cell_that_used_such_a_library_unwatched_has_to_run_to_be_saved(kernel):
    kernel.plain("import gadget")
    kernel.by_hand("n = gadget.new_id()")
    request = {"source": "n = gadget.new_id()", "outputs": [], "seconds": 9}
    done = kernel.run("", None, {"snippet": "", "run": None, "save": request})
    assert done.kind == {"why": "not-held"}


def test_what_is_set_in_compiled_code_counts_by_the_call_that_set_it(home):
    register = "csv.register_dialect('mine', delimiter=mark)"
    with start(home) as kernel:
        kernel.plain("import csv; mark = ';'")
        assert kernel.run(register).kind["name"] == "a setting, with csv.register_dialect"
        done = []
        for mark in ";,;":
            kernel.plain(f"mark = '{mark}'; {register}")
            done.append(kernel.run("print(len(next(csv.reader(['a;b'], 'mine'))))"))
    assert [it.kind for it in done] == ["saved", "saved", "restored"]
    assert [it.printed for it in done] == ["2", "1", "2"]


@on_linux
@pytest.mark.parametrize("place", ["in the project", "in a named folder", "anywhere"])
def test_a_file_that_compiled_code_reads_by_a_computed_name_counts(kernel, home, place):
    folder = home / ("project/data" if place == "in the project" else place)
    folder.mkdir(exist_ok=True)
    given = f"bytes.fromhex('{os.fsencode(folder).hex()}').decode()"
    given = repr(str(folder)) if place == "in a named folder" else given
    kernel.plain("import compiled")
    done = []
    for text in "112":
        (folder / "n").write_text(text)
        done.append(kernel.run(f"print(compiled.fetch({given}, chr(47), 'n'))", order=UNGUARDED))
    assert [it.printed for it in done] == ["1", "1", "2"]
    is_seen = place != "anywhere" and has_fanotify(kernel)
    expected = ["saved", "restored", "saved"] if is_seen else [{"why": "native-read"}] * 3
    assert [it.kind for it in done] == expected


def has_fanotify(kernel):
    """Docker's default filter forbids it, and such a file then keeps the cell from being saved."""
    descriptors = Path(f"/proc/{kernel.manager.provisioner.pid}/fdinfo")
    for path in descriptors.iterdir():
        with suppress(OSError):
            if "fanotify ino" in path.read_text():
                return True
    return False


@on_linux
def test_compiled_code_is_saved_unless_it_writes_unseen(kernel):
    kernel.plain("import compiled")
    cell = "print(compiled.double(4))"
    assert [kernel.run(cell, order=UNGUARDED).kind for _ in range(2)] == ["saved", "restored"]
    if not has_fanotify(kernel):
        pytest.skip("fanotify is not allowed here")
    done = kernel.run("compiled.note('lo', 'g')", order=UNGUARDED)
    assert done.kind == {"why": "native-write", "path": "log"}


@pytest.mark.parametrize(
    ("cell", "varies"),
    [
        ("x = time.time()", True),
        ("x = getattr(time, 'perf_' + 'counter')()", True),
        ("x = alias()", True),
        ("x = warm()", True),
        ("x = getattr(datetime.datetime, 'no' + 'w')()", True),
        ("x = datetime.date.today()", True),
        ("x = gadget.stamp()", True),
        ("x = gadget.day()", True),
        ("x = uuid.uuid4()", True),
        ("x = secrets.token_hex()", True),
        ("x = np.datetime64('now')", True),
        ("time.sleep(0); x = datetime.date(2020, 1, 1)", False),
        ("x = np.random.RandomState(0).rand()", False),
        ("x = gadget.scale(1); logging.getLogger().makeRecord('', 0, '', 0, '', (), None);", False),
        ("x = pickle.loads(pickle.dumps(time.sleep)) is time.sleep", False),
    ],
)
def test_only_a_cells_own_line_restores_a_read_of_the_clock(kernel, cell, varies):
    kernel.plain(
        "import datetime, gadget, logging, pickle, secrets, time, uuid, numpy as np\n"
        "def warm(): return time.time()\nfor _ in range(999): warm()\n"
        "from time import monotonic as alias"
    )
    assert kernel.run(cell).kind == "saved"
    # The switch takes up a result that the line saved, unless that needs the line.
    assert (kernel.run(cell, "switch").kind == "restored") != varies


FOREST = "joblib.Parallel(2, 'multiprocessing')([joblib.delayed(repr)(Tree(random_state={}))])"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("cell", "varies"),
    [
        ("x = random.Random().random()", True),
        ("x = random.Random(0).random()", False),
        ("x = pl.Series(range(9)).sample(2)", True),
        ("x = pl.Series(range(9)).sample(2, seed=0)", False),
        ("x = pl.select(pl.int_range(9).shuffle())", True),
        ("x = sqlite3.connect(':memory:').execute('select random()').fetchall()", True),
        (f"x = {FOREST.format(None)}", True),
        (f"x = {FOREST.format(0)}", False),
        ("x = joblib.Parallel(2, 'multiprocessing')([joblib.delayed(random.random)()])", True),
    ],
)
def test_only_a_cells_own_line_restores_a_draw_from_a_hidden_generator(kernel, cell, varies):
    kernel.plain(
        "import joblib, random, sqlite3, polars as pl; random.seed(0)\n"
        "from sklearn.tree import DecisionTreeRegressor as Tree"
    )
    assert kernel.run(cell, order=UNGUARDED).kind == "saved"
    assert (kernel.run(cell, "switch", UNGUARDED).kind == "restored") != varies


def test_the_clock_can_be_sent_to_a_worker_while_it_is_watched(kernel):
    kernel.plain("import cloudpickle, datetime, pickle, time; from time import time as alias")
    cell = (
        "sent = [alias, time.time, time, datetime.datetime.now]\n"
        "print(pickle.loads(cloudpickle.dumps(sent)) == sent)"
    )
    assert kernel.run(cell).printed == "True"
    assert kernel.plain("print(type(time) is type(pickle))") == "True"


def test_a_progress_bar_comes_back_as_it_was_left(kernel):
    view = "application/vnd.jupyter.widget-view+json"
    cell = "total = sum(tqdm(range(3), 'sum'))\nfor _ in tqdm(range(2), leave=False): pass"
    kernel.plain("from tqdm.notebook import tqdm; import ipywidgets")
    assert kernel.run(cell).kind == "saved"
    done = kernel.run(cell)
    ((_, shown),) = done.outputs
    bar = kernel.plain(
        f"box = ipywidgets.widgets.widget._instances['{shown[view]['model_id']}']\n"
        "label, bar, _ = box.children; print(total, label.value, bar.value, bar.bar_style)"
    )
    assert (done.kind, bar.split()) == ("restored", ["3", "sum:", "100%", "3.0", "success"])
    assert kernel.run("bar.value = 1").kind["why"] == "input"
