import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

TOKEN = "test-token"


@contextmanager
def running_server(home, root, *flags, prefix=()):
    """A real Jupyter Server on loopback that keeps its own files in `home`. Gives its URL."""
    command = [sys.executable, "-m", "jupyter_server", "--ip=127.0.0.1", "--port=0", "--allow-root"]
    folders = {f"JUPYTER_{kind}_DIR": str(home / kind) for kind in ("RUNTIME", "CONFIG", "DATA")}
    environment = {**os.environ, **folders, "JUPYTER_TOKEN": TOKEN}
    with subprocess.Popen([*prefix, *command, *flags], cwd=root, env=environment) as process:
        try:
            while not (infos := [f for f in home.glob("RUNTIME/jpserver-*.json") if f.read_text()]):
                assert process.poll() is None
                time.sleep(0.1)
            yield json.loads(infos[0].read_text())["url"]
        finally:
            process.terminate()
