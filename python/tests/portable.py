"""`pytest --portable` runs the tests that portable.txt names: those for Windows and macOS."""

from pathlib import Path

LINES = Path(__file__).with_suffix(".txt").read_text("utf-8").splitlines()
FILES = {line for line in LINES if line.startswith("test_")}
LEFT_OUT = [line.removeprefix("- ") for line in LINES if line.startswith("- ")]


def pytest_addoption(parser):
    parser.addoption("--portable", action="store_true", help=__doc__)


def pytest_ignore_collect(collection_path, config):
    is_other = collection_path.name.startswith("test_") and collection_path.name not in FILES
    return (config.getoption("portable") and is_other) or None


def pytest_collection_modifyitems(config, items):
    if config.getoption("portable"):
        others = [item for item in items if any(part in item.name for part in LEFT_OUT)]
        config.hook.pytest_deselected(items=others)
        items[:] = [item for item in items if item not in others]
