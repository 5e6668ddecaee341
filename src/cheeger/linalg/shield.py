"""Keeping SCS away from Ctrl-C and from standard output.

Each call of SCS installs its own handler for SIGINT, looks at it only every 25 iterations, and
forgets a signal that comes after its last look. It also prints some failures, even when told to be
quiet. Neither can be turned off.
"""

import ctypes
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_BETWEEN_LOOKS = 0.002

# Unlike `signal.signal`, these work in any thread, and leave Python's own handler as it is.
_get_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int)(("PyOS_getsig", ctypes.pythonapi))
_set_handler = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)(
    ("PyOS_setsig", ctypes.pythonapi)
)


class _Guard:
    """Stands in for standard output, and holds on to the handler, while threads are in SCS."""

    def __init__(self) -> None:
        self.threads: set[int] = set()
        self._stream, self._handler = sys.stdout, _get_handler(signal.SIGINT)
        self._done = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()
        if self._stream is not None:
            sys.stdout = self

    def write(self, text: str) -> int:
        return len(text) if threading.get_ident() in self.threads else self._stream.write(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)

    def _watch(self) -> None:
        while not self._done.wait(_SECONDS_BETWEEN_LOOKS):
            _set_handler(signal.SIGINT, self._handler)

    def stand_down(self) -> None:
        self._done.set()
        if sys.stdout is self:
            sys.stdout = self._stream
        self._watcher.join()


_lock, _guards = threading.Lock(), list[_Guard]()


@contextmanager
def shielded() -> Iterator[None]:
    """Drop what this thread prints, and give SIGINT back to Python within moments of losing it."""
    with _lock:
        if not _guards:
            _guards.append(_Guard())
        _guards[0].threads.add(threading.get_ident())
    try:
        yield
    finally:
        with _lock:
            _guards[0].threads.remove(threading.get_ident())
            if not _guards[0].threads:
                _guards.pop().stand_down()


def pass_on_interrupt() -> None:
    """Send the main thread a Ctrl-C that SCS caught in those moments."""
    main = threading.main_thread().ident
    if main is not None and hasattr(signal, "pthread_kill"):
        signal.pthread_kill(main, signal.SIGINT)  # this also wakes it, if it waits for a task
    else:
        signal.raise_signal(signal.SIGINT)
