"""Starts kernels for the command line, and passes their messages over one pipe."""

import os
import sys
from typing import NoReturn

from .processes import Processes


def serve(pipe: int) -> NoReturn:
    """Serves until the pipe closes and every kernel has gone, then ends this process."""
    status = 1
    try:
        if os.getsid(0) != os.getpid():
            # Ctrl+C at the terminal is for Node alone.
            os.setsid()
        # Meant for scripts. ipykernel would yield to it, and a notebook's figures would be lost.
        os.environ.pop("MPLBACKEND", None)
        os.set_inheritable(pipe, False)
        null = os.open(os.devnull, os.O_RDWR)
        os.dup2(null, 0)
        os.dup2(null, 1)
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
