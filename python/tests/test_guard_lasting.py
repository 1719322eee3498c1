"""The guard has no off moments: what a cell leaves behind stays guarded, and it fails closed."""

import sys

import pytest
from guarded_kernel import PATIENCE, grant, snapshot

LATER = "import asyncio; loop = asyncio.get_running_loop(); go = asyncio.Event()\n"
# What a guarded cell leaves behind, and what sets it off afterwards.
LATE_WORK = {
    "thread": (
        "go = threading.Event()\n"
        "late = threading.Thread(target=lambda: go.wait() and os.mkdir('x'))\nlate.start()",
        "go.set(); late.join()",
    ),
    "task": (
        LATER + "async def work(): await go.wait(); os.mkdir('x')\nlate = loop.create_task(work())",
        "go.set(); await late",
    ),
    "timer": (
        LATER + "def work():\n    if not go.is_set(): return loop.call_later(0.01, work)\n"
        "    done.set(); os.mkdir('x')\ndone = asyncio.Event(); loop.call_soon(work);",
        "go.set(); await done.wait()",
    ),
    "pool job": (
        "from concurrent.futures import ThreadPoolExecutor as P; go = threading.Event()\n"
        "pool = P(1); pool.submit(go.wait); pool.submit(os.mkdir, 'x');",
        "go.set(); pool.shutdown()",
    ),
    "callback": (
        "from concurrent.futures import Future; late = Future()\n"
        "late.add_done_callback(lambda _: os.mkdir('x'))",
        "late.set_result(1)",
    ),
    "__del__": ("class Late:\n    def __del__(_): os.mkdir('x')\nlate = Late()", "del late"),
    "finalize": ("import weakref; late = {1}; weakref.finalize(late, os.mkdir, 'x');", "del late"),
}


@pytest.mark.parametrize("name", LATE_WORK)
def test_work_that_outlasts_its_cell(each_guarded, name):
    start, finish = LATE_WORK[name]
    cell = each_guarded.run(start)
    assert cell.printed == ""
    [late] = each_guarded.outcome(each_guarded.send(finish, {})).late
    assert (late["target"], late["request"]) == (str(each_guarded.root / "x"), cell.request)
    assert snapshot(each_guarded.root) == {}

    assert each_guarded.run(start, grant=grant("write")).printed == ""
    each_guarded.unguarded(finish)
    (each_guarded.root / "x").rmdir()

    each_guarded.unguarded(start)
    each_guarded.unguarded(finish)
    assert (each_guarded.root / "x").exists()


def test_shift_enter_is_free_on_threads_that_a_guarded_cell_started(each_guarded):
    start = """
import asyncio
from concurrent.futures import ThreadPoolExecutor
pool = ThreadPoolExecutor(1); pool.submit(int).result()
loop = asyncio.new_event_loop(); threading.Thread(target=loop.run_forever, daemon=True).start()
async def make(name): os.mkdir(name)
await asyncio.to_thread(int);
"""
    assert not each_guarded.run(start).blocks
    assert not each_guarded.run("%%bash\ntrue", grant=grant("process")).blocks
    each_guarded.unguarded("""
pool.submit(os.mkdir, 'a').result()
asyncio.run_coroutine_threadsafe(make('b'), loop).result()
await asyncio.create_task(make('c')); await asyncio.to_thread(os.mkdir, 'd')
""")
    each_guarded.unguarded("%%bash\nmkdir e")
    assert sorted(snapshot(each_guarded.root)) == [*"abcde"]


def shut_down(kernel):
    kernel.manager.request_shutdown()
    assert kernel.manager.provisioner.process.wait(PATIENCE) == 0


def test_exit_hooks(new_guarded):
    new_guarded.run("import atexit; atexit.register(os.mkdir, 'blocked')")
    code = """
atexit.register(os.mkdir, 'granted')
@atexit.register
def withdrawn(mkdir=os.mkdir): mkdir('withdrawn')
atexit.unregister(withdrawn)
"""
    assert new_guarded.run(code, grant=grant("write")).printed == ""
    new_guarded.unguarded("atexit.register(os.mkdir, 'by hand')")
    shut_down(new_guarded)
    assert sorted(snapshot(new_guarded.root)) == ["by hand", "granted"]


def test_lasting_kernel_is_guarded_until_it_exits(new_guarded):
    code = """
import signal, tempfile
def pending(mkdir=os.mkdir):
    try: yield
    finally: mkdir('at exit')
left = pending(); next(left)
signal.signal(signal.SIGUSR1, lambda *_: os.mkdir('on a signal'))
scratch = tempfile.TemporaryDirectory(); print(scratch.name)
"""
    scratch = new_guarded.run(code, lasting=True).printed
    for code in ("signal.raise_signal(signal.SIGUSR1)", "%%writefile x\nx", "!touch x"):
        assert len(new_guarded.outcome(new_guarded.send(code, {})).late) == 1
    assert new_guarded.unguarded("get_ipython().history_manager.writeout_cache()") == ""
    shut_down(new_guarded)
    assert snapshot(new_guarded.root) == {}
    assert not (new_guarded.root / scratch).exists()


@pytest.mark.parametrize(
    "code",
    [
        "%logstart data.csv over",
        "%logstart data.csv backup",
        "%logstart data.csv append",
        "import readline; readline.write_history_file('data.csv')",
        "import readline; readline.append_history_file(1, 'data.csv')",
    ],
)
def test_log_of_the_session(guarded, code):
    (guarded.root / "data.csv").write_text("precious")
    before = snapshot(guarded.root)
    assert guarded.run(code).blocks
    assert snapshot(guarded.root) == before


def test_library_that_cannot_be_wrapped_stops_guarded_code(new_guarded):
    installed = new_guarded.root / "site-packages"
    installed.mkdir()
    (installed / "httpx.py").write_text("")
    outcome = new_guarded.run(f"sys.path.insert(0, {str(installed)!r}); import httpx", answers=[])
    [block] = outcome.blocks
    assert "cannot guard this version of httpx" in block["message"]
    assert (block["grantable"], outcome.asked) == (False, [])
    assert new_guarded.run("print('httpx' in sys.modules)").printed == "False"
    code = """
import httpx
try: sys.modules['_guard_under_test.guard'].arm({}, globals(), '.')
except RuntimeError as error: print(error)
"""
    assert new_guarded.unguarded(code) == block["message"]


@pytest.mark.skipif(sys.version_info < (3, 14), reason="subinterpreters came with Python 3.14")
def test_subinterpreters(guarded):
    (guarded.root / "old").write_text("precious")
    stopped = [("delete", str(guarded.root / "old"))]
    guarded.unguarded("from concurrent import futures, interpreters")
    assert guarded.run("own = interpreters.create(); own.exec('import os')").printed == ""
    assert guarded.run("own.exec('os.remove(\"old\")')").stopped == stopped
    assert guarded.run("own.call_in_thread(os.remove, 'old').join()").stopped == stopped
    code = "pool = futures.InterpreterPoolExecutor(1); print(pool.submit(abs, -1).result())"
    assert guarded.run(code).printed == "1"
    assert guarded.run("pool.submit(os.remove, 'old').result()").stopped == stopped
    assert guarded.run("own.call(os.remove, 'old')", grant=grant("delete")).printed == ""
    guarded.unguarded("pool.submit(os.mkdir, 'x').result(); pool.shutdown(); own.close()")
    assert list(snapshot(guarded.root)) == ["x"]
