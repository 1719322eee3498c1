"""Waits for a condition, for longer than a busy machine needs."""

import time


def until(read):
    deadline = time.monotonic() + 120
    while not (value := read()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.05)
    return value
