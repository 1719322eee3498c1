"""HTTP replay, against files that the real cachy recorded."""

import json

import httpx
import pytest
import requests
from guard_fixtures import started
from guarded_kernel import grant, loopback_server
from nbwarden.kernelside.replay import key as replay_key

BASE = "https://api.openai.com"
IMPORTS = "import requests, httpx, httpx2\n"
SHOW = "\nprint(r.status_code, r.headers['content-type'], body)"


def httpx_calls(name):
    client = f"async with {name}.AsyncClient() as c"
    return {
        f"{name} get": f"r = {name}.get(URL + '/{name}?key=S&b=2&a=a%20b'); body = r.json()",
        f"{name} post": f"r = {name}.post(URL + '/{name}', "
        f"json={{'z': 'é', 'a': str(object())}}); body = r.text",
        f"{name} upload": f"r = {name}.post(URL + '/{name}', files={{'f': b'1'}}); body = r.text",
        f"{name} binary": f"r = {name}.get(URL + '/{name}/binary'); body = r.content",
        f"{name} stream": f"with {name}.stream('GET', URL + '/{name}/events') as r: "
        "body = list(r.iter_lines())",
        f"{name} async": f"{client}: r = await c.get(URL + '/{name}/missing'); body = r.text",
        f"{name} async stream": (
            f"{client}, c.stream('POST', URL + '/{name}/events', content=b'x') as r:\n"
            "    body = [line async for line in r.aiter_lines()]"
        ),
    }


CALLS = {
    **httpx_calls("httpx"),
    **httpx_calls("httpx2"),
    "requests get": "r = requests.get(URL + '/r é?key=S&b=2&a=a b&b=&c=/:@'); body = r.json()",
    "requests post": "r = requests.post(URL, json={'z': 1, "
    "'prompt_cache_key': str(id(URL))}); body = r.text",
    "requests form": "r = requests.post(URL, data={'a': 'é'}, "
    "headers={'Accept': 'a/b'}); body = r.text",
    "requests upload": "r = requests.post(URL, files={'f': b'1'}); body = r.text",
    "requests binary": "r = requests.get(URL + '/binary'); body = r.content",
    "requests stream": "r = requests.get(URL + '/events', stream=True); "
    "body = list(r.iter_lines())",
}
REPLAY = {"folder": ".", "domains": ["127.0.0.1"]}


@pytest.fixture(scope="module")
def recorded():
    """The server, cachy's file, and what each call printed while it was live."""
    with loopback_server() as server, started() as kernel:
        kernel.unguarded(
            f"{IMPORTS}import cachy.core; URL = {server.url!r}\n"
            "cachy.core.enable_cachy('.', doms=['127.0.0.1'])"
        )
        printed = {name: kernel.unguarded(code + SHOW) for name, code in CALLS.items()}
        assert len(server.requests) == len(CALLS)
        server.connections = 0
        yield server, (kernel.root / "cachy.jsonl").read_bytes(), printed


@pytest.fixture
def replaying(guarded, recorded):
    server, file, _ = recorded
    (guarded.root / "cachy.jsonl").write_bytes(file)
    guarded.unguarded(f"{IMPORTS}URL = {server.url!r}")
    yield guarded
    assert server.connections == 0


@pytest.mark.parametrize(
    ("path", "streamed", "body", "key"),
    [
        ("/v1/test", False, None, "db634ad4"),
        ("/v1/test", True, None, "125784f7"),
        ("/v1/test?key=S&b=2&a=1", False, None, "4633305a"),
        ("/v1/test?q=a%20b", False, None, "4fdd77eb"),
        ("/v1/chat/completions", False, {"model": "m", "a": "é"}, "cbfe5d2e"),
    ],
)
def test_key_vectors(path, streamed, body, key):
    method = "POST" if body else "GET"
    ours = httpx.Request(method, BASE + path, json=body)
    url = str(ours.url.copy_remove_param("key"))
    assert replay_key.keys(url, streamed, ours.headers, ours.content) == (key, key)
    theirs = requests.Session().prepare_request(requests.Request(method, BASE + path, json=body))
    url = replay_key.as_httpx_prints(theirs.url)
    assert replay_key.keys(url, streamed, theirs.headers, theirs.body or b"")[1] == key


@pytest.mark.parametrize(
    "url",
    [
        "HTTPS://API.x.test:443",
        "http://x.test:80/?key=1",
        "http://x.test:8080/a b/é?é=+&a&b=1&a=2#f",
    ],
)
def test_url_of_requests_is_printed_as_httpx_would(url):
    prepared = requests.Request("GET", url).prepare().url
    assert replay_key.as_httpx_prints(prepared) == str(httpx.URL(prepared).copy_remove_param("key"))


@pytest.mark.parametrize("name", CALLS)
def test_recorded_call_replays(replaying, recorded, name):
    assert replaying.run(CALLS[name] + SHOW, replay=REPLAY).printed == recorded[2][name]


@pytest.mark.parametrize("name", CALLS)
def test_miss_never_goes_live_and_no_replay_is_blocked(replaying, recorded, name):
    library, host = name.split()[0], recorded[0].host
    (replaying.root / "cachy.jsonl").write_text("")
    [miss] = replaying.run(CALLS[name], replay=REPLAY, grant=grant("network")).blocks
    assert (miss["effect"], miss["target"], miss["grantable"]) == ("network", host, False)
    assert miss["message"].startswith(f"no cached {library} response")
    assert "key=" not in miss["message"]
    [live] = replaying.run(CALLS[name]).blocks
    assert live["message"] == f"this cell tried to reach {host} (blocked live {library} call)"
    assert live["grantable"]


def test_domain_is_matched_on_the_host_alone(replaying, recorded):
    replay = {"folder": ".", "domains": ["cached.test", "27.0.0.1"]}
    outcome = replaying.run("httpx.get(URL + '/cached.test')", replay=replay)
    assert "blocked live httpx call" in outcome.error


def test_key_of_an_earlier_cachy_in_another_folder(replaying, recorded):
    _, key = replay_key.keys(recorded[0].url + "/old", False, {}, b"")
    (replaying.root / "cache").mkdir()
    (replaying.root / "cache/cachy.jsonl").write_text(json.dumps({"key": key, "response": "é"}))
    code = "r = httpx2.get(URL + '/old'); print(r.status_code, r.text)"
    assert replaying.run(code, replay={**REPLAY, "folder": "cache"}).printed == "200 é"


def test_shift_enter_is_not_replayed(guarded, loopback):
    code = f"import httpx; print(httpx.get('{loopback.url}').status_code)"
    assert guarded.run(code, replay=REPLAY).blocks
    assert guarded.unguarded(code) == "200"


@pytest.mark.parametrize(
    "resave",
    [
        lambda file: b"\xef\xbb\xbf" + file,
        lambda file: file.replace(b"\n", b"\r\n"),
        lambda file: b"\n \n" + file.replace(b"\n", b"\n\n").rstrip(),
        lambda file: b'{"key": "cut off\n[]\n' + file,
    ],
    ids=["BOM", "CRLF", "blank lines", "broken lines"],
)
def test_file_as_people_save_it(replaying, recorded, resave):
    (replaying.root / "cachy.jsonl").write_bytes(resave(recorded[1]))
    for name in ("httpx binary", "requests get", "httpx2 stream"):
        assert replaying.run(CALLS[name] + SHOW, replay=REPLAY).printed == recorded[2][name]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (None, "cannot be read (No such file or directory)"),
        (b'\n{"key": "cut', "is damaged at line 2 (not JSON)"),
        (b'{"key": "1"}', "is damaged at line 1 (no 'response')"),
        (b'{"key": "1", "response": "?", "binary": true}', "line 1 (not a recorded response)"),
        ("{}".encode("utf-16"), "line 1 (not UTF-8)"),
        (b"<<<<<<< HEAD\n", "line 1 (a merge conflict)"),
        (b"version https://git-lfs.github.com/spec/v1\n", "line 1 (a Git LFS pointer)"),
    ],
)
def test_miss_names_what_is_wrong_with_the_file(replaying, content, cause):
    file = replaying.root / "cachy.jsonl"
    file.unlink()
    if content:
        file.write_bytes(content)
    [miss] = replaying.run("httpx.get(URL)", replay=REPLAY).blocks
    assert str(file) in miss["message"]
    assert miss["message"].endswith(cause)
