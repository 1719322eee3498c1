"""The signal that ends a cell is repeated until it lands, and must not break its own handler."""

import asyncio
import signal
from unittest.mock import patch

from nbwarden.kernelside.cell.limit import Limit


def test_second_signal_inside_the_handler_is_dropped():
    async def main():
        loop, limit = asyncio.get_running_loop(), Limit(None, None)
        waiting = loop.create_task(asyncio.Event().wait())
        wake, wakings = loop.call_soon_threadsafe, []

        def interrupted(*args):
            wakings.append(args)
            if len(wakings) == 1:
                signal.raise_signal(signal.SIGINT)
            wake(*args)

        limit.open()
        try:
            with limit.awaiting(waiting), patch.object(loop, "call_soon_threadsafe", interrupted):
                signal.raise_signal(signal.SIGINT)
                handled = len(wakings)
            await asyncio.wait([waiting])
        finally:
            limit.close()
        return handled, waiting.cancelled()

    before = signal.getsignal(signal.SIGINT)
    try:
        assert asyncio.run(main()) == (1, True)
    finally:
        signal.signal(signal.SIGINT, before)
