"""`--server` over HTTPS, with a certificate that only the user trusts."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from running_server import TOKEN, running_server

HELLO = Path(__file__).parents[2] / "tests/support/hello.ipynb"


@pytest.mark.slow
def test_a_private_certificate_counts_for_calls_and_kernels_once_it_is_named(tmp_path, monkeypatch):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True)
    monkeypatch.setenv("REQUESTS_CA_BUNDLE", str(certificate))
    (tmp_path / "a.ipynb").write_bytes(HELLO.read_bytes())

    with running_server(tmp_path, tmp_path, f"--keyfile={key}", f"--certfile={certificate}") as url:

        def verify(**variables):
            return subprocess.run(
                [sys.executable, "-m", "nbwarden", "verify", "a.ipynb", "--server", url],
                cwd=tmp_path,
                env={**os.environ, "JUPYTER_TOKEN": TOKEN, **variables},
                capture_output=True,
                text=True,
            )

        refused = verify(DENO_CERT=str(certificate))
        assert refused.returncode == 2
        assert "self-signed certificate" in refused.stderr
        trusted = verify(NODE_EXTRA_CA_CERTS=str(certificate), DENO_TLS_CA_STORE="unknown")
        assert "1 passed" in trusted.stdout, trusted.stdout + trusted.stderr
