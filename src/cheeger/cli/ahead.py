"""Compiling a search's later kernels in a second process, while the first compiles its early ones.

Numba compiles one function at a time, so threads would not help. The processes meet only in the
cache of kernels, and the answer never depends on the second.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from numba.core import event

from cheeger.core.kernel_cache import folder
from cheeger.core.tasks import thread_count

SEARCHED = 128
"""Up to so many vertices, the weakest cut needs the exhaustive search and little else."""

_NICENESS = 5  # more yields better to the search, but on a busy machine keeps it waiting for a lock


@contextmanager
def compiling_ahead(n_vertices: int, threads: int | None) -> Iterator[None]:
    """If the block compiles anything, and has a core to spare, run the second process within it."""
    with ExitStack() as stack:
        if thread_count(threads) > 1:
            stack.enter_context(
                event.install_listener("numba:compile", _Starter(n_vertices, stack))
            )
        yield


class _Starter(event.Listener):  # type: ignore[misc]
    """Starts the process at the first compilation, and leaves it to a stack to end it."""

    def __init__(self, n_vertices: int, stack: ExitStack) -> None:
        self._command = [sys.executable, "-P", "-m", __name__, str(n_vertices)]
        self._stack, self._started = stack, False

    def on_start(self, _: Any) -> None:
        if self._started:
            return
        self._started = True
        with suppress(OSError, RuntimeError):  # with no cache or no process, there is no help
            folder()
            silent = subprocess.DEVNULL
            process = subprocess.Popen(
                self._command, stdin=subprocess.PIPE, stdout=silent, stderr=silent
            )
            self._stack.enter_context(process)
            self._stack.callback(process.kill)

    def on_end(self, _: Any) -> None:
        pass


def _end_with_parent() -> None:
    os.read(0, 1)  # it returns when the pipe closes, however the parent ended
    os._exit(0)


def _work(n_vertices: int) -> None:
    from cheeger.cli.workloads import later_stages

    threading.Thread(target=_end_with_parent, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
    later_stages(n_vertices)


if __name__ == "__main__":
    _work(int(sys.argv[1]))
