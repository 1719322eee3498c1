import subprocess
from pathlib import Path

pytest_plugins = ["guard_fixtures", "portable"]


def pytest_sessionstart(session):
    """No test runs against the bundle of other sources. `--portable` takes what is installed."""
    if not hasattr(session.config, "workerinput") and not session.config.getoption("portable"):
        script = Path(__file__).parents[2] / "scripts/ensure-built.mjs"
        subprocess.run(["node", script, "cli"], check=True)
