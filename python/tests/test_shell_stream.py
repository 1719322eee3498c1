"""A reply that bypasses the shell's stream can leave the next request unread."""

import nbformat
import nbwarden

CHECK = """\
kernel = get_ipython().kernel
manager = getattr(getattr(kernel, "shell_channel_thread", None), "manager", None)
assert getattr(manager, "_shell_socket", None) is not kernel.shell_stream.socket
"""


def test_no_reply_bypasses_the_stream(tmp_path):
    path = tmp_path / "a.ipynb"
    nbformat.write(nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(CHECK)]), path)
    assert nbwarden.exec_nb(path, safe=False, allow_new=True)["status"] == "passed"
