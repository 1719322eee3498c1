"""The `nbwarden` command: hands this process over to the JavaScript runtime.

Every import here delays every command, so there are few.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import os
import sys

from . import runtime


def needs_local_kernels(arguments: list[str]) -> bool:
    """A guess: if it is wrong, the command starts the relay later or leaves it unused."""
    flags = {argument.partition("=")[0] for argument in arguments}
    return arguments[:1] in (["exec"], ["verify"]) and flags.isdisjoint(
        {"--server", "--list-only", "--help", "-h"}
    )


def fork_relay() -> int:
    """Starts the relay, so that a kernel loads while the command does. Returns our end."""
    ours, theirs = (end.detach() for end in _socket.socketpair())
    if os.fork() == 0:
        os.close(ours)
        from nbwarden.relay import serve

        serve(theirs)
    os.close(theirs)
    os.set_inheritable(ours, True)
    return ours


def run_as_child(command: list[str], environment: dict[str, str]) -> int:
    """For Windows, where a process cannot hand itself over."""
    import subprocess

    from .kernelside.runtime.win32 import KILL_ON_CLOSE, SILENT_BREAKAWAY_OK, JobObject

    # The console gives Ctrl+C to the child too, which needs time to save.
    for number in (_signal.SIGINT, _signal.SIGBREAK):
        _signal.signal(number, lambda *_: None)
    child = subprocess.Popen(command, env=environment)
    # If this process is killed, so is the child. What that starts stays to clean up after it.
    JobObject(KILL_ON_CLOSE | SILENT_BREAKAWAY_OK).add(child.pid)
    return child.wait()


def main() -> int:
    arguments = sys.argv[1:]
    try:
        command, environment = runtime.command_for(arguments)
    except runtime.Unavailable as error:
        sys.stderr.write(str(error))
        return 2
    if os.name == "nt":
        return run_as_child(command, environment)
    if _signal.getsignal(_signal.SIGHUP) == _signal.SIG_IGN:
        # The runtime forgets that `nohup` has it ignore this signal.
        environment["NBWARDEN_NOHUP"] = "1"
    if needs_local_kernels(arguments):
        environment["NBWARDEN_RELAY_FD"] = str(fork_relay())
    os.execve(command[0], command, environment)
