"""Installed kernelspecs. Imported on demand: `jupyter_client` takes as long to load as a kernel."""

from __future__ import annotations

import os
from string import Template
from typing import NamedTuple

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager


class Launch(NamedTuple):
    #: With `{connection_file}` still in it.
    argv: list[str]
    env: dict[str, str]
    interrupt_by_message: bool


def languages() -> dict[str, str]:
    specs = KernelSpecManager().get_all_specs()
    return {name: found["spec"].get("language", "") for name, found in specs.items()}


def launch_of(name: str) -> Launch:
    manager = KernelManager(kernel_name=name)
    spec = manager.kernel_spec
    assert spec is not None
    provisioner = spec.metadata.get("kernel_provisioner", {}).get("provisioner_name")
    if provisioner not in (None, "local-provisioner"):
        raise ValueError(f"it is started by {provisioner}; run it through --server")
    # jupyter_client puts the file's real path into the command.
    manager.connection_file = placeholder = os.path.realpath("/{connection_file}")
    return Launch(
        [part.replace(placeholder, "{connection_file}") for part in manager.format_kernel_cmd()],
        {key: Template(value).safe_substitute(os.environ) for key, value in spec.env.items()},
        spec.interrupt_mode == "message",
    )


def describe(name: str) -> dict[str, object]:
    try:
        return launch_of(name)._asdict()
    except Exception as error:
        # Its kernel does not start either, and reports why.
        return {"error": str(error)}
