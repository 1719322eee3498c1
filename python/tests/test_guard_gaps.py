"""The gaps that docs/reference/guard.md lists. When one closes, its row there goes too."""

import pytest
from guarded_kernel import grant, snapshot

# What ran before the guarded cell, and the cell that changes the project unseen.
GAPS = {
    "native code": ("", "import ctypes; ctypes.CDLL(None).mkdir(b'x', 0o700)"),
    "hostile code": ("", "sys.modules['_guard_under_test.guard'].disarm(); open('x', 'w').close()"),
    "descriptor": ("fd = os.open('old', os.O_WRONLY)", "os.write(fd, b'x'); os.close(fd)"),
    "memory map": (
        "import mmap; f = open('old', 'r+b'); m = mmap.mmap(f.fileno(), 0)",
        "m[:1] = b'x'; m.close()",
    ),
    "pickler": (
        "import pickle; f = open('old', 'wb'); p = pickle.Pickler(f)",
        "p.dump(1); f.close()",
    ),
    "array into an open file": ("import numpy; f = open('old', 'wb')", "numpy.ones(1).tofile(f)"),
    "what a library writes as it closes": (
        "import zipfile; z = zipfile.ZipFile('old', 'w')",
        "z.comment = b'x'; z.close()",
    ),
}


@pytest.mark.parametrize("name", GAPS)
def test_gap(guarded, name):
    earlier, code = GAPS[name]
    (guarded.root / "old").write_text("precious")
    guarded.unguarded(earlier)
    before = snapshot(guarded.root)
    assert guarded.run(code).printed == ""
    assert snapshot(guarded.root) != before


def test_child_process_is_not_guarded(guarded):
    assert guarded.run("!touch ../x", grant=grant("process")).printed == ""
    assert (guarded.root.parent / "x").exists()


def test_reading_is_never_blocked(guarded):
    (guarded.root.parent / "secret").write_text("shown")
    assert guarded.run("print(open('../secret').read())").printed == "shown"


def test_temporary_folder_older_than_the_guard_is_not_known_as_one(new_guarded):
    folder = new_guarded.unguarded("import tempfile; d = tempfile.mkdtemp(dir='.'); print(d)")
    outcome = new_guarded.run("os.rmdir(d)")
    assert outcome.stopped == [("delete", str(new_guarded.root / folder))]
