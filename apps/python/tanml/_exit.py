"""Python kills its daemon threads as it ends, which C++ would not survive. So they halt first."""

import atexit
import contextlib
import os
import threading
import time
from collections.abc import Iterator

_ending = threading.Event()
_working: set[threading.Thread] = set()


def halt_if_ending() -> None:
    thread = threading.current_thread()
    if _ending.is_set() and thread.daemon:
        _working.discard(thread)
        threading.Event().wait()


@contextlib.contextmanager
def working() -> Iterator[None]:
    """For any call that lets go of the interpreter's lock."""
    _working.add(threading.current_thread())
    try:
        halt_if_ending()
        yield
    finally:
        _working.discard(threading.current_thread())


@atexit.register
def _wait_for_threads() -> None:
    _ending.set()
    while _working:
        time.sleep(0.01)


os.register_at_fork(after_in_child=_working.clear)
