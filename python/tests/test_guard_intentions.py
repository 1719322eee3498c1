"""One right serves one intention: an open log, a run's own files, and a whole shell line."""

import json

import pytest
from guarded_kernel import REPOSITORY, rights
from nbwarden.kernelside.guard.rules.shell import read_line

LINES = json.loads((REPOSITORY / "tests/analysis/fixtures/shellLines.json").read_text())
LOG = "import logging; log = logging.Logger('a'); log.addHandler(logging.FileHandler('run.log'))"


def writing(kernel, *names):
    return rights("write", *(kernel.root / name for name in names))


def test_guard_reads_lines_as_review_does():
    for line, programs, *outputs in LINES:
        assert read_line(line) == (programs and (programs.split(), outputs)), line


@pytest.mark.parametrize(
    "form", ["!{}", "x = !{}", "os.system({!r})", "subprocess.run({!r}, shell=True)"]
)
def test_each_program_and_redirection_counts(guarded, form):
    a, b = guarded.root / "a", guarded.root / "b"
    a.write_text("new")
    b.write_text("precious")
    head = rights("process", "head")
    outcome = guarded.run(form.format("head a > b && rm b | sort"), grant=head)
    assert [each.get("program", each["target"]) for each in outcome.blocks] == [
        "rm",
        "sort",
        str(b),
    ]
    hidden = "head a `rm b`"
    [block] = guarded.run(form.format(hidden), grant=head + rights("process", "rm")).blocks
    assert block["program"] == f"!{hidden}"
    exact = rights("process", block["program"])
    assert guarded.run(form.format(f"{hidden} a"), grant=exact).blocks
    assert b.read_text() == "precious"
    assert not guarded.run(form.format("head a > b"), grant=head + writing(guarded, "b")).blocks
    assert b.read_text() == "new"
    assert not guarded.run(form.format(hidden), grant=exact).blocks
    assert not b.exists()


def test_redirection_counts_from_where_the_shell_starts(guarded):
    (guarded.root / "out").mkdir()
    code = "subprocess.run('true > b 2> /dev/null', shell=True, cwd='out');"
    outcome = guarded.run(code, grant=rights("process", "true") + writing(guarded, "b"))
    assert outcome.stopped == [("write", str(guarded.root / "out/b"))]
    assert guarded.run(code, okEffects=["process"]).printed == ""


@pytest.mark.parametrize("is_asked", [False, True])
def test_log_of_an_approved_cell_serves_later_cells(guarded, is_asked):
    held = writing(guarded, "run.log")
    assert (guarded.run(LOG, [held]) if is_asked else guarded.run(LOG, grant=held)).printed == ""
    for word in "ab":
        assert guarded.run(f"log.error({word!r})").printed == ""
    assert guarded.run("open('run.log', 'w')").blocks
    assert guarded.run("log.handlers[0].close(); os.remove('run.log')").blocks
    assert (guarded.root / "run.log").read_text() == "a\nb\n"


@pytest.mark.parametrize("is_asked", [False, True])
def test_log_of_shift_enter_needs_one_yes(guarded, is_asked):
    guarded.unguarded(LOG)
    held = writing(guarded, "run.log")
    assert guarded.run("1;", grant=writing(guarded, "**")).printed == ""
    assert guarded.run("log.error('no')").blocks
    code = "log.error('a')"
    assert (guarded.run(code, [held]) if is_asked else guarded.run("1;", grant=held)).printed == ""
    assert guarded.run("log.error('b'); log.handlers[0].close()").printed == ""
    assert (guarded.root / "run.log").read_text() == ("a\nb\n" if is_asked else "b\n")


def test_run_deletes_what_it_made_and_nothing_older(guarded):
    run = str(guarded.root)
    for name in ("old", "precious"):
        (guarded.root / name).write_text("precious")
    make = "os.mkdir('work')\nfor n in 'work/a new old swapped kept'.split(): Path(n).touch()"
    assert guarded.run(make, grant=writing(guarded, "**"), run=run).printed == ""
    (guarded.root / "precious").replace(guarded.root / "swapped")
    rewrite = "Path('new.tmp').touch(); os.replace('new.tmp', 'new')"
    assert guarded.run(rewrite, grant=writing(guarded, "new"), run=run).printed == ""
    assert guarded.run("os.remove('new'); shutil.rmtree('work')", run=run).printed == ""
    for name in ("old", "swapped"):
        assert guarded.run(f"os.remove({name!r})", run=run).blocks
    assert guarded.run("os.remove('kept')", run="the next").blocks
    assert sorted(path.name for path in guarded.root.iterdir()) == ["kept", "old", "swapped"]


def test_any_cell_may_connect_to_a_database_that_another_may_change(guarded):
    order = {"databases": writing(guarded, "db")}
    assert guarded.run("import sqlite3; con = sqlite3.connect('db')", **order).printed == ""
    assert guarded.run("con.execute('CREATE TABLE t (a)')", **order).blocks
    assert guarded.run("con.close(); open('db', 'w')", **order).blocks
