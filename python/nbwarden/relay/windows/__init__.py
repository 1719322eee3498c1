"""The relay on Windows, where ZMQ can wait on nothing but sockets.

Threads do the waiting on pipes and processes, and pass on what comes through a pair of sockets.
"""

TRANSPORT = "tcp"


def folder_for_sockets(temporary: str) -> str:
    """Any will do, since no socket is a file."""
    return temporary
