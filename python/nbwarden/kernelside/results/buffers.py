"""Digests of blocks of memory."""

from __future__ import annotations

import hashlib
import os
import re
import sys
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from . import arrays
from .reasons import NotSaved

_PIECE = 16 << 20
_REMEMBERED = 64 << 10
_MOST_THREADS = 8
_SAMPLE = 256


def digest_of(data: bytes | memoryview) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


def digest_of_text(text: str) -> str:
    return digest_of(text.encode(errors="surrogatepass"))


def _digest_in_pieces(buffer: memoryview) -> str:
    if len(buffer) <= _PIECE:
        return digest_of(buffer)
    starts = range(0, len(buffer), _PIECE)
    pending, found = iter(starts), dict[int, str]()

    def work() -> None:
        for start in pending:
            found[start] = digest_of(buffer[start : start + _PIECE])

    count = min(len(starts), os.cpu_count() or 1, _MOST_THREADS) - 1
    threads = [threading.Thread(target=work, daemon=True) for _ in range(count)]
    for thread in threads:
        thread.start()
    work()
    for thread in threads:
        thread.join()
    return digest_of_text("".join(found[start] for start in starts))


class BufferDigests:
    """Hashes each large block once, so it must not outlive a change to any."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._known: dict[tuple[int, int], tuple[str, memoryview]] = {}
        # By their type and first bytes, the records that it has hashed.
        self._records: dict[object, tuple[str, memoryview]] = {}
        forms = [secret.encode(code) for secret in secrets for code in ("utf-8", "utf-32-le")]
        self._secrets = [re.compile(re.escape(form)) for form in forms]

    def of(self, data: bytes | bytearray | memoryview, is_kept: bool = True) -> str:
        buffer = memoryview(data)
        if known := self.known(buffer):
            return known
        self.refuse_secrets(buffer)
        digest = _digest_in_pieces(buffer)
        if is_kept:
            self.note(buffer, digest)
        return digest

    def of_records(self, array: arrays.Array) -> str:
        """Without their padding. Taking that out costs far more than finding an exact copy."""
        data = arrays.bytes_of(array)
        key = (array.dtype, array.shape, array.strides, bytes(data[:_SAMPLE]))
        if key not in self._records or not arrays.are_equal(self._records[key][1], data):
            packed = arrays.bytes_of(arrays.without_padding(array))
            self._records[key] = self.of(packed, is_kept=False), data
        return self._records[key][0]

    @contextmanager
    def meanwhile(self, buffers: Sequence[memoryview]) -> Iterator[list[str]]:
        """The digests of `buffers`. Another thread fills in the empty ones by the block's end."""
        found = [self.known(buffer) or "" for buffer in buffers]
        pending = [at for at, digest in enumerate(found) if not digest]
        for at in pending:
            self.refuse_secrets(buffers[at])

        def work() -> None:
            for at in pending:
                found[at] = _digest_in_pieces(buffers[at])

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        try:
            yield found
        finally:
            thread.join()

    def known(self, buffer: memoryview) -> str | None:
        place = self._place(buffer)
        return self._known[place][0] if place in self._known else None

    def note(self, buffer: memoryview, digest: str) -> None:
        if place := self._place(buffer):
            self._known[place] = digest, buffer

    def refuse_secrets(self, data: bytes | memoryview) -> None:
        if any(secret.search(data) for secret in self._secrets):
            raise NotSaved("secret")

    @staticmethod
    def _place(buffer: memoryview) -> tuple[int, int] | None:
        numpy = sys.modules.get("numpy")
        if numpy is None or len(buffer) < _REMEMBERED:
            return None
        return numpy.frombuffer(buffer, "u1").__array_interface__["data"][0], len(buffer)
