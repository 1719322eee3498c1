"""Runs in an IPython kernel, to measure coverage for `pytest --nbwarden --cov`."""

import json
import os

# nbwarden's own code in the kernel, and the cells.
NOT_ON_DISK = ["*/_nbwarden_*.py", "*/_nbwarden_*/*", "*/ipykernel_*/*"]


def start(settings_text: str) -> None:
    import coverage

    settings = json.loads(settings_text)
    notebook_folder = os.getcwd()
    # Paths in coverage's settings count from where pytest runs.
    os.chdir(settings["folder"])
    try:
        measurement = coverage.Coverage(**settings["arguments"], data_suffix=True, auto_data=True)
        measurement.set_option("run:disable_warnings", settings["quiet"])
        omitted = measurement.get_option("run:omit")
        assert isinstance(omitted, list)
        measurement.set_option("run:omit", [*omitted, *NOT_ON_DISK])
        measurement.start()
    finally:
        os.chdir(notebook_folder)


if __name__ == "measuring":
    start(os.environ.pop("NBWARDEN_COVERAGE"))
