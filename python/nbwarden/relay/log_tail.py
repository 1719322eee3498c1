"""The end of what a kernel wrote to its standard output and error."""

LENGTH = 2000


class LogTail:
    def __init__(self) -> None:
        self._data = b""

    def add(self, data: bytes) -> None:
        self._data = (self._data + data)[-LENGTH:]

    def __str__(self) -> str:
        return self._data.decode(errors="replace")
