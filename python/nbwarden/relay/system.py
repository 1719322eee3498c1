"""All that the relay does differently on POSIX and on Windows comes through here."""

import sys

if sys.platform == "win32":
    from .windows import TRANSPORT, folder_for_sockets
    from .windows.pipe import Pipe, detach
    from .windows.processes import Process, Processes
    from .windows.signals import Signals
else:
    from .pipe import Pipe
    from .posix import TRANSPORT, Signals, detach, folder_for_sockets
    from .processes import Process, Processes

__all__ = ["TRANSPORT", "Pipe", "Process", "Processes", "Signals", "detach", "folder_for_sockets"]
