"""The guard, on what only Windows has."""

import os
import sys

import pytest
from guarded_kernel import grant, rights
from nbwarden.kernelside.guard.rules.shell import Line, read_cmd_line

on_windows = pytest.mark.skipif(sys.platform != "win32", reason="needs Windows")


@pytest.mark.parametrize(
    ("line", "read"),
    [
        (r"C:\tools\a.exe > out\a.txt & dir", Line(["a.exe", "dir"], ["out/a.txt"])),
        ("echo ' & del a & echo '", Line(["echo", "del"], [])),
        ("echo # & del a", None),
        ("echo a > %TEMP%\\a", None),
        ('echo ^" & del a & echo ^"', None),
        ("del=a", None),
        ("CD .. & echo a > a", None),
        ("D: & echo a > a", None),
    ],
)
def test_a_line_for_cmd_is_read_as_cmd_would_or_not_at_all(line, read):
    assert read_cmd_line(line) == read


@on_windows
def test_every_spelling_of_a_path_is_judged_as_that_path(guarded):
    (guarded.root / "Out").mkdir()
    for folder, is_granted in [("Out", True), ("Out/..", False)]:
        whole = os.path.normpath(guarded.root / folder / "a.txt")
        for path in (f"{folder}/a.txt", whole.upper(), whole[2:], f"\\\\?\\{whole}"):
            outcome = guarded.run(f"open({path!r}, 'w').close()", okWrites=["out"])
            assert [effect for effect, _ in outcome.stopped] == ([] if is_granted else ["write"])
            assert os.path.exists(whole) == is_granted


@on_windows
def test_a_right_can_name_a_whole_drive(guarded, tmp_path):
    code = f"open({str(tmp_path / 'beside')!r}, 'w').close()"
    assert guarded.run(code, grant=rights("write", f"{tmp_path.drive}/**")).printed == ""


@on_windows
def test_the_null_device_and_a_file_of_its_own_need_no_right(guarded):
    code = "open('NUL', 'w').close()\nopen('New.txt', 'w').close()\nos.remove('NEW.TXT')"
    assert guarded.run(code, grant=grant("write")).printed == ""


@on_windows
def test_a_file_that_was_open_before_is_known_by_its_descriptor(guarded):
    guarded.unguarded("log = open('log.txt', 'w')\nos.mkdir('sub')\nos.chdir('sub')")
    stopped = [("write", str(guarded.root / "log.txt"))]
    assert guarded.run("log.write('a')").stopped == stopped
    assert guarded.run("os.ftruncate(log.fileno(), 0)").stopped == stopped
    guarded.unguarded("log.close()")


@on_windows
def test_arguments_are_not_read_as_a_shell_line(guarded):
    code = "print(subprocess.check_output([sys.executable, '-c', 'print(7%4)'], text=True))"
    assert guarded.run(code, grant=rights("process", "python")).printed == "3"
    assert [block["program"].lower() for block in guarded.run(code).blocks] == ["python.exe"]


@on_windows
def test_a_change_to_the_registry_is_blocked(guarded):
    code = "import winreg\nwinreg.DeleteKey(winreg.HKEY_CURRENT_USER, 'nbwarden-no-such-key')"
    assert guarded.run(code).stopped == [("process", "reg delete nbwarden-no-such-key")]
