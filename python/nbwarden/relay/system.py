"""All that the relay does differently on POSIX and on Windows comes through here."""

from .pipe import Pipe
from .posix import TRANSPORT, Signals, detach, folder_for_sockets
from .processes import Process, Processes

__all__ = ["TRANSPORT", "Pipe", "Process", "Processes", "Signals", "detach", "folder_for_sockets"]
