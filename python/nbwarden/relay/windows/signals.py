"""The signals that reach the relay if it shares a console with the command line."""

import signal
import socket


class Signals:
    """Makes `descriptor` readable when the relay is told to end."""

    def __init__(self) -> None:
        self._socket, self._wake = socket.socketpair()
        self._wake.setblocking(False)
        self.descriptor = self._socket.fileno()
        signal.set_wakeup_fd(self._wake.fileno(), warn_on_full_buffer=False)
        for name in ("SIGINT", "SIGBREAK", "SIGTERM"):
            signal.signal(signal.Signals[name], lambda *_: None)

    def take(self) -> bool:
        """Ctrl+C and Ctrl+Break are for the command line, which first saves its results."""
        return signal.SIGTERM in self._socket.recv(1 << 12)
