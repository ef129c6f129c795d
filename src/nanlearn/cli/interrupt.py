"""Answering Ctrl-C or a kill promptly, whatever is running."""

import os
import signal
import socket
import sys
import threading
import time
from typing import NoReturn

from nanlearn.files.atomic import discard_unfinished

INTERRUPTED = 130
_GRACE_SECONDS = 1.0
_SHOW_CURSOR = "\x1b[?25h\n"


def leave() -> NoReturn:
    """End the process now. Python would wait for the threads that are still inside a kernel."""
    sys.stderr.flush()
    os._exit(INTERRUPTED)


def watch_signals() -> None:
    """Raise `KeyboardInterrupt` for a kill too, and leave anyway if that does not end the run.

    Python raises it only between calls, and one call into a library can take minutes.
    """
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    receiver, sender = socket.socketpair()
    sender.setblocking(False)
    signal.set_wakeup_fd(sender.detach())

    def wait() -> None:
        while receiver.recv(1)[0] not in (signal.SIGINT, signal.SIGTERM):
            pass
        time.sleep(_GRACE_SECONDS)
        discard_unfinished()
        if sys.stderr.isatty():  # A progress bar hides it.
            sys.stderr.write(_SHOW_CURSOR)
        leave()

    threading.Thread(target=wait, daemon=True).start()
