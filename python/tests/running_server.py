import json
import os
import subprocess
import sys
from contextlib import contextmanager, suppress

import requests
from waiting import until

TOKEN = "test-token"


def _url_once_it_answers(home, process):
    """A server writes its address before it listens there."""
    assert process.poll() is None
    for file in home.glob("RUNTIME/jpserver-*.json"):
        with suppress(json.JSONDecodeError, requests.ConnectionError):
            url = json.loads(file.read_text())["url"]
            requests.get(f"{url}api", timeout=120)
            return url


@contextmanager
def running_server(home, root, *flags, prefix=()):
    """A real Jupyter Server on loopback that keeps its own files in `home`. Gives its URL."""
    command = [sys.executable, "-m", "jupyter_server", "--ip=127.0.0.1", "--port=0", "--allow-root"]
    folders = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("RUNTIME", "CONFIG", "DATA")}
    environment = {**os.environ, **folders, "JUPYTER_TOKEN": TOKEN}
    with subprocess.Popen([*prefix, *command, *flags], cwd=root, env=environment) as process:
        try:
            yield until(lambda: _url_once_it_answers(home, process))
        finally:
            process.terminate()
