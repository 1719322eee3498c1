"""A restored result is the one that a run would give, or else the cell runs and says why."""

import sqlite3
from contextlib import closing

import pytest
from guarded_kernel import loopback_server
from result_cases import LIBRARIES, NP, PYTHON, TABLE, check_restore
from saving_kernel import SavingKernel

SECRET = "hunter2-abcdef"
SLOW = "import time; time.sleep(1)\n"


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    home = tmp_path_factory.mktemp("r")
    (home / "project").mkdir()
    terms = (home / "project", home / "cache")
    with SavingKernel(*terms, TOKEN=SECRET) as first, SavingKernel(*terms) as second:
        yield first, second


@pytest.fixture
def kernel(pair):
    pair[0].forget()
    return pair[0]


@pytest.mark.parametrize("name", [*PYTHON, *LIBRARIES])
def test_another_kernel_is_left_as_after_a_run(pair, name):
    check_restore(*pair, *{**PYTHON, **LIBRARIES}[name])


def value(name, kind):
    return {"why": "value", "name": name, "type": kind}


@pytest.mark.parametrize(
    ("above", "cell", "reason"),
    [
        ("", "g = (i for i in range(3))", value("g", "generator")),
        ("g = (i for i in range(3))", "x = next(g)", {"why": "input", "name": "g"}),
        ("import sqlite3", "c = [sqlite3.connect(':memory:')]", value("c", "Connection")),
        (TABLE, "d = df.copy(); d.note = 'lost'", value("d", "DataFrame")),
        (
            "class L(int):\n    def __reduce__(s): return L, (0,)",
            "n = L(1); n.more = 2",
            value("n", "L"),
        ),
        (TABLE + "v = df['a'].to_numpy()", "df.loc[0, 'a'] = 3", {"why": "change", "name": "df"}),
        (TABLE, "pd.options.display.width += 1", {"why": "setting", "name": "pandas options"}),
        ("import os", "os.environ['SET_HERE'] = '1'", {"why": "setting", "name": "os.environ"}),
        ("import string", "string.added = 1", {"why": "module-state", "name": "string"}),
        ("import csv; csv.known = []", "csv.known.append(1)", {"why": "module-state"}),
        (
            "from fractions import Fraction",
            "Fraction.half = lambda s: s / 2",
            {"why": "module-state", "name": "Fraction"},
        ),
        ("class T:\n    def __del__(s): pass", "t = T()", value("t", "T")),
        ("", "exec('y = 1')", {"why": "opaque", "name": "exec"}),
        ("def f(): return globals()['k']\nk = 1", "y = f()", {"why": "opaque", "name": "globals"}),
        ("", "%precision", {"why": "opaque", "name": "%precision"}),
        ("", "!true", {"why": "process"}),
        ("", "open('log.txt', 'a').write('x')", {"why": "append", "path": "log.txt"}),
        (
            "from pathlib import Path; p = Path('n.txt'); p.write_text('1')",
            "p.write_text(p.read_text() + '1')",
            {"why": "file", "path": "n.txt"},
        ),
        (
            "import logging; log = logging.Logger('l')\n"
            "log.addHandler(logging.FileHandler('l.log'))\n"
            "logging.note = log.error",
            "logging.note('x')",
            {"why": "append", "path": "l.log"},
        ),
        (
            "import io, logging; log = logging.getLogger('kept')\n"
            "log.addHandler(logging.StreamHandler(io.StringIO()))",
            "log.error('x')",
            {"why": "module-state", "name": "the logger kept"},
        ),
        ("import sys", "sys.argv = [*sys.argv, '-v']", {"why": "setting", "name": "sys.argv"}),
        ("import abc\nclass A(abc.ABC): pass", "A.register(int)", {"why": "setting"}),
        ("class B: pass", "n = len(B.__subclasses__())", {"why": "opaque"}),
        ("import threading; lock = threading.Lock()", "lock.acquire()", {"why": "change"}),
        (NP + "a = np.zeros(3)", "a.flags.writeable = False", {"why": "change", "name": "a"}),
        (
            TABLE + "class Box: pass\nbox = Box(); box.views = [df['a'].to_numpy()]",
            "df.loc[0, 'a'] = 3",
            {"why": "change", "name": "df"},
        ),
        (
            "",
            "try: 1 / 0\nexcept Exception as error: errors = [error]",
            value("errors", "ZeroDivisionError"),
        ),
        (
            "import polars as pl; t = pl.DataFrame({'a': [1]}); from pathlib import Path\n"
            "Path('q.sql').write_text('select a from t')",
            "x = pl.sql(Path('q.sql').read_text(), eager=True)",
            {"why": "opaque", "name": "t by way of q.sql"},
        ),
        ("from tqdm import tqdm", "bar = tqdm(total=3)", value("bar", "tqdm")),
        ("import ipywidgets", "bar = ipywidgets.IntProgress()", value("bar", "IntProgress")),
        ("import ipywidgets", "display(ipywidgets.IntSlider());", {"why": "output"}),
        (
            "import calendar",
            "n = calendar.setfirstweekday(6 - calendar.firstweekday())",
            {"why": "module-state"},
        ),
    ],
)
def test_a_cell_that_cannot_be_repeated_says_why(kernel, above, cell, reason):
    kernel.plain(above)
    assert kernel.run(cell, order={"guard": None}).kind.items() >= reason.items()


def test_a_thread_that_is_left_running_keeps_a_cell_from_being_saved(kernel):
    kernel.plain("import threading; threading._gate = threading.Event()")
    done = kernel.run(
        "threading.Thread(target=lambda: threading._gate.wait(), name='left').start()"
    )
    kernel.plain("gate = threading._gate; gate.set()")
    kernel.plain("[t.join() for t in threading.enumerate() if t.name == 'left']")
    assert done.kind == {"why": "background"}


def either(above, one, other, cell):
    return above.replace("§", one), above.replace("§", other), cell


FILES = "import os; from pathlib import Path; os.makedirs('sized', exist_ok=True)\n"
SIZED = FILES + "Path('sized/f').write_text('§'); os.utime('sized/f', (9, 9))"
MEMO = "def get():\n    global memo\n    try: return memo\n    except NameError: memo = 1\n"


@pytest.mark.parametrize(
    ("one", "other", "cell"),
    [
        ("a = 1", "a = 1.0", "x = a"),
        ("a = []; b = a", "a = []; b = []", "a.append(1); x = len(b)"),
        ("k = 1\ndef f(): return k", "k = 2\ndef f(): return k", "x = f()"),
        ("def f(): return 1", "def f(): return 2", "x = f() + 0"),
        ("class C:\n    v = 1\nc = C()", "class C:\n    v = 2\nc = C()", "x = c.v"),
        ("x = 1", "x = 2", "x += 1"),
        ("pass", "len = sum", "x = len([4])"),
        (
            "import random; random.seed(1)",
            "import random; random.seed(2)",
            "x = random.random() + 0",
        ),
        (NP + "a = np.zeros(9**6)", NP + "a = np.zeros(9**6); a[7777] = 1", "x = a.sum()"),
        (TABLE + "k = 1", TABLE + "k = 3", "x = len(df.query('c > @k'))"),
        (NP + "np.set_printoptions(3)", NP + "np.set_printoptions(8)", "x = str(np.ones(1) / 3)"),
        (
            "import os; os.environ['V'] = '1'",
            "import os; os.environ['V'] = '2'",
            "x = os.getenv('V')",
        ),
        ("open('f', 'w').write('1')", "open('f', 'w').write('2')", "x = open('f').read()"),
        either(TABLE + "k = §; texts = {'q': ['c > @k']}", "1", "3", "x = df.query(*texts['q'])"),
        either("import sys; sys.argv = ['', '§']", "1", "2", "x = sys.argv[1]"),
        either("import builtins; builtins.ADDED = §", "1", "2", "x = ADDED"),
        either(MEMO + "§", "pass", "memo = 5", "x = get()"),
        either(
            "from contextlib import suppress; §",
            "pass",
            "z = 5",
            "x = 0\nwith suppress(NameError): x = z\nz = 1",
        ),
        either("def f(a: §): pass", "int", "str", "x = str(f.__annotations__)"),
        either(NP + "k = §; f = np.frompyfunc(lambda a: a + k, 1, 1)", "1", "2", "x = f([1])"),
        either(
            "from fractions import Fraction; Fraction.mine = property(lambda _: §)",
            "1",
            "2",
            "x = Fraction().mine",
        ),
        either(
            "import os; os.environ.pop('N1', 0); os.environ.pop('N2', 0); os.environ['N§'] = ''",
            "1",
            "2",
            "x = {'N1', 'N2'}.intersection(os.environ)",
        ),
        either(SIZED, "1", "22", "x = (Path('sized') / 'f').stat().st_size"),
        either(SIZED, "1", "22", "x = [it.stat().st_size for it in os.scandir('sized')]"),
        either(
            FILES + "Path('dated').write_text('1'); os.utime('dated', (§, §))",
            "10",
            "20",
            "x = os.path.getmtime('dated')",
        ),
    ],
)
def test_other_inputs_run_the_cell_and_undoing_finds_the_earlier_result(kernel, one, other, cell):
    kinds, values = [], []
    for above in (one, other, one):
        kernel.forget()
        kernel.plain(above)
        kinds.append(kernel.run(cell).kind)
        values.append(kernel.plain("print(x)"))
    assert kinds == ["saved", "saved", "restored"]
    assert values[0] == values[2] != values[1]


def test_a_result_rests_on_the_loggers_that_it_used(kernel):
    done = []
    for level, layout in ((30, "A"), (10, "A"), (10, "B"), (10, "A")):
        kernel.plain(
            "import logging, sys; handler = logging.StreamHandler(sys.stdout)\n"
            f"handler.setFormatter(logging.Formatter('{layout} %(message)s'))\n"
            f"log = logging.getLogger('app'); log.handlers = [handler]; log.setLevel({level})"
        )
        done.append(kernel.run("logging.getLogger('app.part').info('hi')"))
    assert [it.printed for it in done] == ["", "A hi", "B hi", "A hi"]
    assert done[1].result["outdated"] == {"why": "setting", "name": "the logger app.part"}
    assert done[3].kind == "restored"


def test_a_folder_that_the_cell_made_anew_must_hold_nothing_else(kernel):
    kernel.plain("import os, shutil")
    cell = "shutil.rmtree('out', True); os.makedirs('out/in')"
    unguarded = {"guard": None}
    assert [kernel.run(cell, order=unguarded).kind for _ in range(2)] == ["saved", "restored"]
    (kernel.folder / "out/in/old").touch()
    assert kernel.run(cell, order=unguarded).kind == "saved"
    assert not (kernel.folder / "out/in/old").exists()


def test_a_lazy_table_rests_on_its_file(kernel):
    for number in "12":
        (kernel.folder / "l.csv").write_text(f"a\n{number}")
        kernel.plain("import polars as pl; lazy = pl.scan_csv('l.csv')")
        assert kernel.run("print(lazy.collect().item())").printed == number


def test_a_plot_style_counts_only_for_a_cell_that_draws(kernel):
    cells = ("x = plt.__name__", "plt.figure(figsize=(1, 1)).add_subplot().plot([1, 2]);")
    for width in (9, 1.5):
        kernel.plain(f"import matplotlib.pyplot as plt; plt.rc('lines', linewidth={width})")
        kinds = [kernel.run(cell).kind for cell in cells]
    assert kinds == ["restored", "saved"]


def test_a_module_counts_by_its_source_and_its_state(kernel):
    def run(source, above="", cell="import helper\nx = helper.f()"):
        kernel.forget()
        (kernel.folder / "helper.py").write_text(source)
        kernel.plain(above)
        return kernel.run(cell).result, kernel.plain("print(x)")

    source = "K = 1\ndef f(): return K"
    assert run(source)[0]["kind"] == "saved"
    assert run(source)[0]["kind"] == "restored"
    assert kernel.query("executions")["entries"][-2]["loaded"] == ["helper"]
    outdated = {"why": "module", "name": "helper"}
    for (result, printed), expected in (
        (run(source + " + 1"), "2"),
        (run(source, "import helper; helper.K = 7"), "7"),
    ):
        assert (result["outdated"], printed) == (outdated, expected)
    keeps = run("seen = []\ndef f(): seen.append(1)")[0]
    assert keeps["reason"] == {"why": "module-state", "name": "helper"}


def test_a_file_that_the_cell_wrote_must_still_be_there(kernel):
    kernel.plain("import polars as pl; name = 'made'")
    cell = "pl.DataFrame({'a': [1]}).write_parquet(name + '.parquet')"
    assert [kernel.run(cell).kind for _ in range(2)] == ["saved", "restored"]
    (kernel.folder / "made.parquet").unlink()
    assert kernel.run(cell).result["outdated"] == {"why": "written-file", "path": "made.parquet"}
    assert (kernel.folder / "made.parquet").exists()


def test_the_record_has_a_restored_cell_as_if_it_had_run(pair):
    (pair[0].folder / "data.txt").write_text("1")
    for kernel in pair:
        kernel.forget()
        done = kernel.run("#| cache: true\nname = 'data' + '.txt'; text = open(name).read()")
    assert (done.kind, done.receipt["bindings"]["bound"]) == ("restored", ["name", "text"])
    (kernel.folder / "data.txt").write_text("22")
    log = kernel.query("executions")
    change = next(it for it in log["changes"]["files"] if it["path"] == "data.txt")
    assert change["readers"] == [log["total"] - 1]


def test_another_version_of_a_package_is_a_change(kernel):
    kernel.plain("import six")
    assert kernel.run("x = six.PY3").kind == "saved"
    kernel.plain("six.__version__ += '.1'")
    done = kernel.run("x = six.PY3")
    kernel.plain("six.__version__ = six.__version__[:-2]")
    assert done.result["outdated"] == {"why": "package", "name": "six"}


def test_only_a_cells_own_line_keeps_a_draw_or_a_query(kernel):
    draw = SLOW + "import random; x = random.random()"
    assert kernel.run(draw).kind == "saved"
    drawn = kernel.plain("print(x)")
    kernel.forget()
    assert (kernel.run(draw).kind, kernel.plain("print(x)")) == ("restored", drawn)
    assert kernel.run(draw, "switch").kind == {"why": "varies"}
    assert kernel.run(draw, refresh=True).kind == "saved"
    with loopback_server() as server:
        fetch = f"{SLOW}import urllib.request as r; x = r.urlopen('{server.url}').read()"
        kinds = [kernel.run(fetch, it, {"guard": None}).kind for it in ("switch", "line", "line")]
    assert (kinds, len(server.requests)) == ([{"why": "server"}, "saved", "restored"], 2)


def test_a_query_through_an_earlier_connection_holds_until_the_database_changes(kernel):
    def query(change):
        with closing(sqlite3.connect(kernel.folder / "d.db")) as connection, connection:
            connection.execute(change)
        kernel.plain("import sqlite3; db = sqlite3.connect('d.db')")
        return kernel.run("n = db.execute('select count(*) from t').fetchone()").kind

    changes = ("create table t (a)", "select 1", "insert into t values (1)")
    assert [query(change) for change in changes] == ["saved", "restored", "saved"]


def test_the_switch_saves_only_slow_cells(kernel):
    assert kernel.run("x = len([2, 1])", "switch").kind == {"why": "not-worth-it"}
    assert [kernel.run(SLOW + "x = 1", "switch").kind for _ in range(2)] == ["saved", "restored"]


def test_a_cell_that_was_quick_on_a_sample_is_saved_at_its_first_slow_run(kernel):
    kinds = []
    for size in (1, 5000, 5000):
        kernel.plain(f"import time; rows = [0] * {size}")
        kinds.append(kernel.run("time.sleep(len(rows) // 5000)", "switch").kind)
    assert kinds[1:] == ["saved", "restored"]


@pytest.mark.parametrize("cell", ["n = len(token)", "n = len(os.environ['TOKEN'])", "n = len(box)"])
def test_a_result_that_rests_on_a_secret_is_not_stored(kernel, cell):
    kernel.plain("import os; token = os.environ['TOKEN']; box = {'h': ['Bearer ' + token] * 9}")
    assert kernel.run(cell, secrets=["TOKEN"]).kind == {"why": "secret"}


def test_a_cell_that_fails_or_is_blocked_is_not_saved(kernel):
    kernel.plain("import os; i = 'kept'; none = []")
    assert kernel.run("for i in none: pass\n1 / 0").receipt["result"] is None
    blocked = kernel.run("try: open('../outside', 'w')\nexcept BaseException: pass").receipt
    assert (blocked["result"], len(blocked["blocks"])) == (None, 1)
    assert kernel.plain("print(i)") == "kept"


def test_a_failed_restore_leaves_the_kernel_as_it_was(kernel):
    above = (
        "import os; log = []\nclass F(int):\n    def __reduce__(s): return make, (int(s),)\n"
        "def make(n):\n    assert not os.access('broken', os.F_OK)\n    return F(n)"
    )
    for _ in range(2):
        kernel.forget()
        kernel.plain(above)
        done = kernel.run("log.append(1); f = F(2)")
        (kernel.folder / "broken").touch()
    assert done.result["outdated"] == {"why": "damaged"}
    assert kernel.plain("print(log, f)") == "[1] 2"


def test_a_feeder_stays_on_disk_until_a_cell_that_runs_needs_it(pair):
    for kernel in pair:
        kernel.forget()
        feeder = kernel.run("rows = list(range(50)); print('fed')", feedsOnly=True)
        fed = kernel.run("total = sum(rows)")
    assert (feeder.result["isLoaded"], feeder.printed, fed.kind) == (False, "fed", "restored")
    assert feeder.receipt["bindings"]["bound"] == ["rows"]
    assert kernel.by_hand("print(total, len(rows))").printed == "1225 50"


def test_a_result_can_be_saved_after_the_cell_ran_by_hand(pair):
    def save(source):
        outputs = [{"output_type": "stream", "name": "stdout", "text": ["shown", "\n"]}]
        request = {"source": source, "outputs": outputs, "seconds": 9}
        return first.run("", None, {"snippet": "", "run": None, "save": request}).kind

    first, second = pair
    for kernel in pair:
        kernel.forget()
        kernel.plain("base = [1, 2]")
    source = "both = [base, 3]; print('shown')"
    first.by_hand(source)
    assert save("#| cache: true\n" + source) == "saved"
    done = second.run("#| cache: true\n" + source)
    assert (done.kind, done.printed, done.result["seconds"]) == ("restored", "shown", 9)
    assert second.plain("print(both[0] is base)") == "True"
    first.by_hand("base = [5]")
    assert save(source) == {"why": "not-held"}
    first.by_hand("import logging; log = logging.getLogger('unwatched')")
    first.by_hand("log.info('x')")
    assert save("log.info('x')") == {"why": "not-held"}
