import subprocess
import sys
from pathlib import Path

pytest_plugins = ["guard_fixtures", "portable"]


def pytest_sessionstart(session):
    """No test runs against the bundle of other sources. For Windows it is built beforehand."""
    if not hasattr(session.config, "workerinput") and sys.platform != "win32":
        script = Path(__file__).parents[2] / "scripts/ensure-built.mjs"
        subprocess.run(["node", script, "cli"], check=True)
