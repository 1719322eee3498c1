"""Drives the command line in ways that work on Windows, macOS and Linux alike."""

import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack, contextmanager, suppress

import nbformat
import psutil
from nbformat.v4 import new_code_cell, new_notebook
from waiting import until

IS_WINDOWS = sys.platform == "win32"
PATIENCE = 300
# The command has a console of its own, so these reach nothing else.
ATTACH = """
import ctypes, sys
kernel32 = ctypes.windll.kernel32
kernel32.FreeConsole()
assert kernel32.AttachConsole(int(sys.argv[1]))
"""
PRESS_CTRL_C = """
kernel32.SetConsoleCtrlHandler(None, True)
assert kernel32.GenerateConsoleCtrlEvent(0, 0)
"""
ANSWER_YES = r"""
import msvcrt, struct
keys = b''.join(struct.pack('HiHHHHI', 1, 1, 1, ord(k.upper()), 0, ord(k), 0) for k in 'y\r')
with open('CONIN$', 'r+b', buffering=0) as keyboard:
    handle = ctypes.c_void_p(msvcrt.get_osfhandle(keyboard.fileno()))
    assert kernel32.WriteConsoleInputW(handle, keys, 2, ctypes.byref(ctypes.c_ulong()))
"""


class Project:
    def __init__(self, home):
        self.root = home / "Größe 1"
        (self.root / ".git").mkdir(parents=True)
        self.env = {name: value for name, value in os.environ.items() if "PYTEST" not in name}
        self.env |= {"XDG_CACHE_HOME": str(home / "cache"), "JUPYTER_PATH": str(home / "jupyter")}

    def notebook(self, *sources, name="a.ipynb"):
        path = self.root / name
        path.parent.mkdir(exist_ok=True)
        text = nbformat.writes(new_notebook(cells=list(map(new_code_cell, sources))))
        path.write_bytes(f"{text}\n".encode())
        return path

    def printed(self, name="a.ipynb"):
        """What each cell's saved outputs hold of text."""
        cells = nbformat.read(self.root / name, 4).cells
        return ["".join(output.get("text", "") for output in cell.outputs) for cell in cells]

    def read(self, name):
        with suppress(OSError):
            return (self.root / name).read_text("utf-8")

    @contextmanager
    def start(self, *arguments, **streams):
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams
        with ExitStack() as undo:
            process = subprocess.Popen(
                [sys.executable, "-m", "nbwarden", *map(str, arguments)],
                cwd=self.root,
                env=self.env,
                encoding="utf-8",
                creationflags=subprocess.CREATE_NO_WINDOW if IS_WINDOWS else 0,
                **streams,
            )
            undo.enter_context(process)
            undo.callback(process.kill)
            yield process

    def report(self, *arguments):
        with self.start(*arguments, "--json") as process:
            printed, said = process.communicate(timeout=PATIENCE)
        assert printed, said
        return json.loads(printed) | {"code": process.returncode, "said": said}

    def exec(self, *flags, name="a.ipynb"):
        """With a limit that no load can reach."""
        report = self.report("exec", name, "--allow-new", "--timeout=600", *flags)
        return report["notebooks"][0] | {"code": report["code"], "said": report["said"]}

    def processes_in(self, name):
        """Those whose ids a cell writes to this file, on one line."""
        until(lambda: (self.read(name) or "").endswith("\n"))
        return [psutil.Process(int(pid)) for pid in self.read(name).split()]


def statuses(report):
    return [cell["status"] for cell in report["cells"]]


def at_console_of(child, code):
    assert child.poll() is None
    command = [sys.executable, "-c", ATTACH + code, str(child.pid)]
    subprocess.run(command, check=True, capture_output=True)


def press_ctrl_c(child):
    if IS_WINDOWS:
        at_console_of(child, PRESS_CTRL_C)
    else:
        assert child.poll() is None
        child.send_signal(signal.SIGINT)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True
