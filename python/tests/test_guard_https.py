"""HTTPS and redirects under safe mode, with real clients and servers on loopback."""

import json
import subprocess

import pytest
from guarded_kernel import rights
from nbwarden.kernelside.replay.key import keys
from test_mcp import NBWARDEN, write
from tls_servers import serving, serving_names, write_certificate

SHOP, CDN = "shop.test", "cdn.test"

# Both names lead to loopback, as two sites of one CDN share an address. No look-up leaves the test.
SETUP = """
import _socket, socket, ssl, urllib.request
import aiohttp, httpx, httpx2, requests, tornado.httpclient, urllib3
real_look_up = _socket.getaddrinfo
def look_up(host, port, *rest):
    sys.audit('socket.getaddrinfo', host, port, *rest[:3])
    return [(socket.AF_INET, socket.SOCK_STREAM, 6, '', ('127.0.0.1', int(port)))]
_socket.getaddrinfo = look_up
tls = ssl.create_default_context(cafile=CERTIFICATE)
"""

# How each is opened, gets `url`, and is closed.
CLIENTS = {
    "urllib": ("c = None", "urllib.request.urlopen(url, context=tls).read()", ""),
    "urllib3": (
        "c = urllib3.PoolManager(ssl_context=tls)",
        "c.request('GET', url).data",
        "c.clear()",
    ),
    "requests": ("c = requests.Session()", "c.get(url, verify=CERTIFICATE).content", "c.close()"),
    **{
        name: (
            f"c = {name}.Client(verify=tls, follow_redirects=True, timeout=None)",
            "c.get(url).content",
            "c.close()",
        )
        for name in ("httpx", "httpx2")
    },
    **{
        f"async {name}": (
            f"c = {name}.AsyncClient(verify=tls, follow_redirects=True, timeout=None)",
            "(await c.get(url)).content",
            "await c.aclose()",
        )
        for name in ("httpx", "httpx2")
    },
    # Its default resolver is aiodns, where that is installed, which would ask the machine's DNS.
    **{
        name: (
            f"c = aiohttp.ClientSession(connector=aiohttp.TCPConnector(ssl=tls, resolver={how}))",
            "await (await c.get(url)).read()",
            "await c.close()",
        )
        for name, how in {
            "aiohttp": "aiohttp.ThreadedResolver()",
            "aiodns": "aiohttp.AsyncResolver(nameservers=[NAME_SERVER])",
        }.items()
    },
    "tornado": (
        "c = tornado.httpclient.AsyncHTTPClient(force_instance=True)",
        "(await c.fetch(url, ssl_options=tls)).body",
        "c.close()",
    ),
}

# The others are guarded by the same code as one of these.
QUICK = ("urllib3", "requests", "async httpx", "aiodns")
EACH = [pytest.param(name, marks=() if name in QUICK else pytest.mark.slow) for name in CLIENTS]


@pytest.fixture(scope="module")
def certificate(tmp_path_factory):
    return write_certificate(tmp_path_factory.mktemp("tls") / "test.pem")


@pytest.fixture
def secure(certificate):
    with serving(certificate) as server:
        yield server


@pytest.fixture
def names():
    with serving_names() as server:
        yield server


@pytest.fixture
def kernel(guarded, certificate, names):
    guarded.unguarded(f"CERTIFICATE, NAME_SERVER = {str(certificate)!r}, {names.host!r}\n{SETUP}")
    yield guarded
    guarded.unguarded("_socket.getaddrinfo = real_look_up")


@pytest.fixture(params=EACH)
def get(request, kernel):
    """Gets a URL in a cell with these terms, always through the same client."""
    opening, call, closing = CLIENTS[request.param]
    assert kernel.run(opening).printed == ""
    yield lambda url, **terms: kernel.run(f"url = {url!r}\nprint(({call}).decode())", **terms)
    kernel.unguarded(closing)


def stopped(outcome):
    """A look-up names no port in some clients."""
    assert outcome.stdout == ""
    return {(effect, target.partition(":")[0]) for effect, target in outcome.stopped}


def test_https_needs_its_host(get, secure, names):
    url = secure.url(SHOP)
    assert stopped(get(url)) == {("network", SHOP)}
    assert names.queries == 0
    assert stopped(get(url, okHosts=[CDN, f"{SHOP}:443"])) == {("network", SHOP)}
    assert secure.connections == 0
    assert get(url, okHosts=[f"{SHOP}:{secure.port}"]).printed == "data"


def test_the_certificate_is_still_checked(get, secure):
    outcome = get(secure.url("other.test"), okHosts=["other.test"])
    assert outcome.blocks == []
    assert "certificate" in outcome.error.lower()
    assert secure.requests == []


def test_a_redirect_needs_the_host_that_it_leads_to(get, secure):
    url = secure.redirect(SHOP, secure.url(CDN, "/file?token=secret"))
    outcome = get(url, okHosts=[SHOP])
    assert stopped(outcome) == {("network", CDN)}
    assert "secret" not in json.dumps(outcome.blocks)
    assert secure.requests == [f"GET {SHOP}:{secure.port}/moved"]
    assert get(url, okHosts=[SHOP, CDN]).printed == "data"


def test_a_redirect_cannot_use_the_open_connection_of_an_approved_cell(get, secure):
    assert get(secure.url(CDN), grant=rights("network", CDN)).printed == "data"
    secure.requests.clear()
    outcome = get(secure.redirect(SHOP, secure.url(CDN)), okHosts=[SHOP])
    assert secure.requests == [f"GET {SHOP}:{secure.port}/moved"]
    assert stopped(outcome) == {("network", CDN)}


def test_a_redirect_from_http_to_https_asks_once_for_the_new_port(get, secure):
    with serving() as plain:
        url = plain.redirect(SHOP, secure.url(SHOP), 301)
        terms = {"okHosts": [f"{SHOP}:{plain.port}"]}
        target = f"{SHOP}:{secure.port}"
        assert get(url, **terms).stopped == [("network", target)]
        assert secure.connections == 0
        outcome = get(url, answers=[rights("network", target)], **terms)
        assert (outcome.printed, [each["target"] for each in outcome.asked]) == ("data", [target])


@pytest.mark.parametrize("client", EACH)
def test_a_later_cell_may_close_a_connection_but_not_use_it(kernel, secure, client):
    opening, call, closing = CLIENTS[client]
    fetch = f"url = {secure.url(SHOP)!r}\n{opening}\n{call};"
    assert kernel.run(fetch, okHosts=[SHOP]).printed == ""
    assert kernel.run(closing).printed == ""
    assert kernel.run(fetch, okHosts=[SHOP]).printed == ""
    assert stopped(kernel.run(call)) == {("network", SHOP)}
    assert len(secure.requests) == 2
    kernel.unguarded(closing)


def test_a_body_does_not_follow_a_redirect_to_another_host(kernel, secure):
    url = secure.redirect(SHOP, secure.url(CDN), 307)
    code = f"requests.post({url!r}, data='private', verify=CERTIFICATE)"
    assert stopped(kernel.run(code, okHosts=[SHOP])) == {("network", CDN)}
    assert secure.requests == [f"POST {SHOP}:{secure.port}/moved"]


@pytest.mark.parametrize("get", ["requests", "httpx", "async httpx2"], indirect=True)
def test_a_redirect_to_a_cache_domain_never_goes_live(kernel, get, secure):
    terms = {"okHosts": [SHOP, CDN], "replay": {"folder": ".", "domains": [CDN]}}
    url = secure.redirect(SHOP, secure.url(CDN))
    assert "no cached" in get(url, **terms).blocks[0]["message"]
    recording = {"key": keys(secure.url(CDN), False, {}, b"")[1], "response": "recorded"}
    (kernel.root / "cachy.jsonl").write_text(json.dumps(recording))
    assert get(url, **terms).printed == "recorded"
    assert set(secure.requests) == {f"GET {SHOP}:{secure.port}/moved"}


@pytest.mark.slow
def test_the_command_line_names_the_host_of_a_redirect(tmp_path, certificate, secure):
    with serving(certificate) as other:
        url = secure.redirect("localhost", other.url("localhost"))
        code = f"""import ssl, urllib.request
tls = ssl.create_default_context(cafile={str(certificate)!r})
print(urllib.request.urlopen({url!r}, context=tls).read())"""
        write(tmp_path / "a.ipynb", code)

        def run(*servers):
            hosts = ",".join(f"localhost:{server.port}" for server in servers)
            command = [NBWARDEN, "verify", "a.ipynb", "--timeout", "600", "--ok-hosts", hosts]
            return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

        blocked = run(secure)
        assert blocked.returncode != 0
        assert f"--ok-hosts localhost:{other.port}" in blocked.stdout + blocked.stderr
        assert other.connections == 0
        assert run(secure, other).returncode == 0
        assert other.requests == [f"GET localhost:{other.port}/data"]
