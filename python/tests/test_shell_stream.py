"""A reply that bypasses the shell's stream can leave the next request unread."""

import nbformat
import nbwarden
from waiting import until

CHECK = """\
kernel = get_ipython().kernel
manager = getattr(getattr(kernel, "shell_channel_thread", None), "manager", None)
assert getattr(manager, "_shell_socket", None) is not kernel.shell_stream.socket
"""


def test_no_reply_bypasses_the_stream(tmp_path):
    path = tmp_path / "a.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CHECK)]), path)
    assert nbwarden.exec_nb(path, safe=False, allow_new=True)["status"] == "passed"


# Holds the shell's thread until a request has come, and then has it send a reply.
MEET = """\
import select, time, zmq
kernel = get_ipython().kernel
thread, socket = kernel.shell_channel_thread, kernel.shell_stream.socket
def meet():
    if not Path("answered").exists():
        return thread.io_loop.call_later(0.01, meet)
    socket.get(zmq.EVENTS)
    Path("holding").touch()
    select.select([socket.get(zmq.FD)], [], [])
    time.sleep(0.01)
    thread.manager._send_on_shell_channel([b"nobody", b""])
thread.io_loop.add_callback(meet)
"""


def test_a_request_that_meets_a_reply_is_read(new_guarded):
    new_guarded.unguarded(MEET)
    (new_guarded.root / "answered").touch()
    until((new_guarded.root / "holding").exists)
    assert new_guarded.unguarded("print('read')") == "read"
