"""Kernels that the guard's tests share."""

import socket
import struct
import sys
import tempfile
import threading
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from guarded_kernel import LEGACY_PYTHON, Kernel, loopback_server


@contextmanager
def started(python=sys.executable):
    # A socket's path has to be short.
    with tempfile.TemporaryDirectory() as folder, Kernel(Path(folder).resolve(), python) as kernel:
        yield kernel


@pytest.fixture(scope="session")
def _current_kernel():
    with started() as kernel:
        yield kernel


@pytest.fixture(scope="session")
def _legacy_kernel():
    with started(LEGACY_PYTHON) as kernel:
        assert kernel.unguarded("import ipykernel; print(ipykernel.version_info[0])") == "6"
        yield kernel


@pytest.fixture
def guarded(_current_kernel, tmp_path):
    """A shared kernel with the libraries, in a new project at `tmp_path / 'project'`."""
    _current_kernel.enter(tmp_path / "project")
    return _current_kernel


@pytest.fixture(params=["_current_kernel", "_legacy_kernel"], ids=["ipykernel7", "ipykernel6"])
def each_guarded(request, tmp_path):
    kernel = request.getfixturevalue(request.param)
    kernel.enter(tmp_path / "project")
    return kernel


@pytest.fixture
def new_guarded():
    """A kernel that was never armed, with empty caches."""
    with started() as kernel:
        kernel.enter(kernel.root / "project")
        yield kernel


@pytest.fixture
def loopback():
    with loopback_server() as server:
        yield server


@pytest.fixture
def postgres():
    """Speaks just enough of the protocol to accept a client and its statements."""
    statements = []

    def message(kind, body):
        return kind + struct.pack("!i", len(body) + 4) + body

    def serve():
        with suppress(OSError), listener.accept()[0] as client, client.makefile("rb") as reader:
            reader.read(struct.unpack("!i", reader.read(4))[0] - 4)
            settings = (b"client_encoding\0UTF8\0", b"DateStyle\0ISO\0")
            ready = message(b"Z", b"I")
            client.sendall(
                message(b"R", bytes(4)) + b"".join(message(b"S", s) for s in settings) + ready
            )
            while reader.read(1) == b"Q":
                statements.append(reader.read(struct.unpack("!i", reader.read(4))[0] - 4)[:-1])
                client.sendall(message(b"C", b"OK\0") + ready)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1], statements


@pytest.fixture
def stand_in(guarded):
    """For a library that the tests do not install: a module with its signature and no body."""

    def make(module, source):
        path = guarded.root.joinpath(*module.split("."), "__init__.py")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(source)

    yield make
    guarded.unguarded(
        "for name, module in list(sys.modules.items()):\n"
        "    if os.getcwd() in str(vars(module).get('__path__')): del sys.modules[name]"
    )
