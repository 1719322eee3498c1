import subprocess
from pathlib import Path

pytest_plugins = ["guard_fixtures"]


def pytest_sessionstart(session):
    """No test runs against the bundle of other sources."""
    if not hasattr(session.config, "workerinput"):
        script = Path(__file__).parents[2] / "scripts/ensure-built.mjs"
        subprocess.run(["node", script, "cli"], check=True)
