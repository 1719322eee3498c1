"""A server that cannot record output says so, in its log and to each page."""

import pytest
import requests
from guarded_kernel import loopback_server
from running_server import TOKEN, running_server

CONFIGS = {
    "connection": (
        "another extension has replaced",
        """
from jupyter_server.services.kernels.connection.base import BaseKernelWebsocketConnection
class Other(BaseKernelWebsocketConnection): pass
c.ServerApp.kernel_websocket_connection_class = Other
""",
    ),
    "gateway": ("a gateway's kernels", "c.GatewayClient.url = 'LOOPBACK'"),
    "storage": (
        "the notebooks are not on this server's disk",
        """
from jupyter_server.services.contents.manager import AsyncContentsManager
c.ServerApp.contents_manager_class = AsyncContentsManager
""",
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("cause", CONFIGS)
def test_the_cause_is_logged_and_given_to_the_page(tmp_path, capfd, cause):
    words, config = CONFIGS[cause]
    file = tmp_path / "config.py"
    with loopback_server() as gateway:
        file.write_text(config.replace("LOOPBACK", gateway.url))
        with running_server(tmp_path, tmp_path, f"--config={file}") as url:
            page = requests.get(f"{url}lab", params={"token": TOKEN}, timeout=120).text
    assert f'"nbwardenUnrecorded": "{cause}"' in page
    assert "nbwardenRecords" not in page
    assert f"a closed page misses: {words}" in capfd.readouterr().err
