"""A right covers the target that it names and no other, and the guard can ask for one."""

import os
import sys

import pytest
from guarded_kernel import rights, snapshot
from nbwarden.kernelside.guard.rules.rights import Pattern, escape
from shared_cases import cases


@pytest.fixture
def project(guarded):
    """With files of the user's, and a way to name rights from its root."""
    for name in ("data/raw.csv", "data/deep/more.csv", "report.txt"):
        (guarded.root / name).parent.mkdir(parents=True, exist_ok=True)
        (guarded.root / name).write_text("precious")
    return lambda effect, *targets: rights(effect, *(guarded.root / each for each in targets))


@pytest.mark.parametrize(("pattern", "inside", "outside"), cases("pathPatterns"))
def test_pattern(tmp_path, pattern, inside, outside):
    folder = tmp_path / "odd [name]*"
    for text in (pattern, f"{escape(str(folder))}/{pattern}"):
        matches = Pattern(text, str(folder)).matches
        names = [*inside.split(), *outside.split()]
        assert [n for n in names if matches(os.path.normpath(folder / n))] == inside.split()


def test_pattern_from_the_top_and_from_home():
    assert Pattern("/**", "/start").matches("/any/where")
    assert Pattern("/*", "/start").matches("/any")
    assert Pattern("~/x", "/start").matches(os.path.realpath(os.path.expanduser("~/x")))


def test_helper_cannot_use_the_right_to_another_file(guarded, project):
    (guarded.root / "helper.py").write_text("def tidy(): open('data/raw.csv', 'w')")
    code = "import helper; Path('report.txt').write_text('new'); helper.tidy()"
    outcome = guarded.run(code, grant=project("write", "report.txt"))
    assert outcome.error == "Blocked: this cell tried to write data/raw.csv"
    assert (guarded.root / "report.txt").read_text() == "new"
    assert (guarded.root / "data/raw.csv").read_text() == "precious"


@pytest.mark.parametrize(
    "code",
    [
        "shutil.rmtree('data')",
        "os.remove('data/raw.csv')",
        "open('data/raw.csv', 'a').close(); os.remove('data/raw.csv')",
        "os.rename('data/raw.csv', 'data/raw.csv.tmp')",
        "Path('data/new').touch(); os.replace('data/raw.csv', 'data/new')",
        "shutil.move('data/deep', 'data/other')",
    ],
)
def test_right_to_write_never_deletes(guarded, project, code):
    for order in ({"grant": project("write", "data/**")}, {"okWrites": ["data"]}):
        assert [block["effect"] for block in guarded.run(code, **order).blocks] == ["delete"]
        assert len([*guarded.root.glob("data/**/*.csv")]) == 2


def test_older_file_is_not_the_cells_own_after_a_move(guarded, project):
    held = project("write", "new/**") + project("delete", "report.txt")
    code = "os.mkdir('new'); os.rename('report.txt', 'new/kept'); shutil.rmtree('new')"
    assert guarded.run(code, grant=held).stopped == [("delete", str(guarded.root / "new"))]


def test_folder_is_deleted_whole_or_not_at_all(guarded, project):
    before = snapshot(guarded.root)
    assert guarded.run("shutil.rmtree('data')", grant=project("delete", "data", "data/*")).blocks
    assert snapshot(guarded.root) == before
    code = "os.remove('data/deep/more.csv'); os.removedirs('data/deep')"
    assert guarded.run(code, grant=project("delete", "data/deep/**")).printed == ""


def test_link_widens_no_right(guarded, project):
    code = "os.symlink('data', 'out'); open('out/raw.csv', 'w')"
    outcome = guarded.run(code, grant=project("write", "out/**"))
    assert outcome.stopped == [("write", str(guarded.root / "data/raw.csv"))]
    (guarded.root / "link").symlink_to("report.txt")
    assert guarded.run("os.remove('report.txt')", grant=project("delete", "link")).blocks
    assert guarded.run("os.remove('link')", grant=project("delete", "link")).printed == ""


def test_right_to_a_file_makes_its_folders(guarded, project):
    held = project("write", "figs/run_*/a.png")
    code = "os.makedirs('figs/run_1'); Path('figs/run_1/a.png').touch(); os.mkdir('figs/other')"
    assert guarded.run(code, grant=held).stopped == [("write", str(guarded.root / "figs/other"))]


@pytest.mark.parametrize("target", ["report.txt", "*.txt"])
def test_atomic_writer_needs_only_its_file(guarded, project, target):
    code = """
import tempfile
names = ['report.txt.tmp', 'report.tmp', '.report.txt.part', 'report.txt~', 'report.txt.81af3c']
for name in [*names, tempfile.mkstemp(dir='.')[1]]:
    Path(name).write_text('new'); os.chmod(name, 0o644); os.replace(name, 'report.txt')
Path('report.txt.lock').touch(); os.remove('report.txt.lock')
"""
    (guarded.root / "report.txt.new").write_text("precious")
    for order in ({"grant": project("write", target)}, {"okWrites": [target]}):
        assert guarded.run(code, **order).printed == ""
        for name in ("report.txt.new", "report.csv", "data/report.tmp", ".env"):
            assert guarded.run(f"open({name!r}, 'w')", **order).blocks


def test_sqlite_needs_only_its_file(guarded, project):
    script = "CREATE TABLE t (a); PRAGMA journal_mode = WAL; INSERT INTO t VALUES (1)"
    code = f"import sqlite3; sqlite3.connect('db').executescript({script!r}).connection.close()"
    assert guarded.run(code, grant=project("write", "db")).printed == ""


@pytest.mark.parametrize("key", ["okWrites", "okDests"])
@pytest.mark.parametrize(
    ("entry", "folder"),
    [(" out", "out"), ("out/*", "out"), ("./out/ ", "out"), ("o*", "out"), ("a[1]", "a[1]")],
)
def test_setting_as_people_type_it(guarded, key, entry, folder):
    code = f"os.makedirs('{folder}/a'); Path('{folder}/a/x').touch(); Path('x').touch()"
    outcome = guarded.run(code, **{key: ["", entry]})
    assert outcome.stopped == [("write", str(guarded.root / "x"))]
    assert bool(guarded.run(f"shutil.rmtree('{folder}/a')", **{key: [entry]}).blocks) == (
        key == "okWrites"
    )


@pytest.mark.parametrize(
    ("code", "program"),
    [
        ("!head -c0 /dev/null", "head"),
        ("lines = !head -c0 /dev/null", "head"),
        ("%%bash\ntrue", "bash"),
        ("os.system('LC_ALL=C /usr/bin/env true')", "env"),
        ("subprocess.run('true|true', shell=True)", "true"),
        ("subprocess.run(['sh', '-c', 'true'])", "sh"),
        ("subprocess.run(Path(shutil.which('true')))", "true"),
        ("os.spawnlp(os.P_WAIT, 'true', 'true')", "true"),
        ("child = subprocess.Popen(['sleep', '99']); child.kill(); child.wait()", "sleep"),
        ("import multiprocessing as m\nwith m.get_context('fork').Pool(1): pass", "python"),
    ],
)
def test_right_to_a_program(each_guarded, code, program):
    [block] = each_guarded.run(code, grant=rights("process", "other")).blocks
    assert block["program"] == program
    outcome = each_guarded.run(code, grant=rights("process", program))
    assert (outcome.blocks, outcome.error) == ([], "")


def test_python_has_one_name(guarded):
    code = f"subprocess.run([{os.path.realpath(sys.executable)!r}, '-S', '-c', '']);"
    assert guarded.run(code, grant=rights("process", "python")).printed == ""


def test_right_to_a_program_signals_only_children(guarded):
    """Raises the event by hand, so that no signal is sent."""
    code = "sys.audit('os.kill', os.getppid(), 15)"
    assert guarded.run(code, grant=rights("process", "sleep")).blocks[0]["program"] == "kill"


def test_right_to_a_host(guarded, loopback):
    code = f"import urllib.request as r; r.urlopen({loopback.url!r}).close()"
    others = rights("network", "data.test", f"127.0.0.1:{loopback.port + 1}")
    outcome = guarded.run(code, grant=others)
    assert outcome.error == f"Blocked: this cell tried to connect to {loopback.host}"
    for host in ("127.0.0.1", loopback.host):
        assert guarded.run(code, grant=rights("network", host)).printed == ""


def test_copy_on_windows(guarded, project):
    """Raises the event through which `shutil.copy2` goes there."""
    code = "sys.audit('_winapi.CopyFile2', 'report.txt', 'data/raw.csv', 0)"
    assert guarded.run(code).stopped == [("write", str(guarded.root / "data/raw.csv"))]


def test_native_writer_of_a_folder_needs_all_of_it(guarded, project):
    code = "sys.modules['_guard_under_test.guard.rules.scope'].active.judge.write_tree('data')"
    [block] = guarded.run(code, grant=project("write", "data", "data/*")).blocks
    assert block["pattern"] == f"{escape(str(guarded.root))}/data/**"
    assert guarded.run(code, grant=rights("write", block["pattern"])).printed == ""


def test_cell_goes_on_after_each_answer(guarded, project, loopback):
    code = f"""
for _ in range(2):
    with open('report.txt', 'a') as f: f.write('+')
shutil.rmtree('data')
subprocess.run(['true']); subprocess.run(['true'])
import urllib.request as r; r.urlopen('http://localhost:{loopback.port}').close()
"""
    host = f"localhost:{loopback.port}"
    answers = [project("write", "report.txt"), project("delete", "*")]
    outcome = guarded.run(code, [*answers, rights("process", "true"), rights("network", host)])
    assert outcome.printed == ""
    targets = [str(guarded.root / "report.txt"), str(guarded.root / "data"), "true", host]
    assert [block["target"] for block in outcome.asked] == targets
    assert list(snapshot(guarded.root)) == ["report.txt"]
    assert (guarded.root / "report.txt").read_text() == "precious++"
    assert guarded.run("open('report.txt', 'w')").blocks


@pytest.mark.parametrize("is_allowed", [True, False])
def test_threads_share_one_question(guarded, project, is_allowed):
    code = """
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor(4) as pool:
    for _ in range(8): pool.submit(Path('x').touch)
"""
    outcome = guarded.run(code, [project("write", "x") if is_allowed else []])
    assert len(outcome.asked) == 1
    assert outcome.blocks == ([] if is_allowed else outcome.asked)
    assert (guarded.root / "x").exists() == is_allowed
