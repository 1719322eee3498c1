"""Starts kernels for the command line, and passes their messages over one pipe."""

import os
import sys
from typing import NoReturn

from .system import Processes, detach


def serve(pipe: int) -> NoReturn:
    """Serves until the pipe closes and every kernel has gone, then ends this process."""
    status = 1
    try:
        pipe = detach(pipe)
        # Meant for scripts. ipykernel would yield to it, and a notebook's figures would be lost.
        os.environ.pop("MPLBACKEND", None)
        # Deno sets this for a child that it gives a further pipe.
        os.environ.pop("DENO_EXTRA_STDIO_FDS", None)
        with Processes() as processes:
            processes.warm_up(sys.executable)
            from .loop import Relay

            Relay(pipe, processes).run()
        status = 0
    except BaseException:
        import traceback

        traceback.print_exc()
    finally:
        os._exit(status)
