"""Holding the threads of dense linear algebra to those of a run."""

import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache
from threading import Lock
from typing import Any

from cheeger.core.run import Run
from cheeger.core.tasks import thread_count

# A limit holds for the whole process, and threads may end theirs in any order.
_LOCK = Lock()
_LIMITS: list[int] = []
_UNDO: list[Any] = []


def algebra_threads(run: Run) -> AbstractContextManager[None]:
    """Return a context in which BLAS and LAPACK use no more threads than `run` has."""
    if run.threads >= thread_count(None):
        return nullcontext()
    import scipy.linalg  # noqa: F401  (so that its library is among those found)

    return limited_algebra(run.threads)


@contextmanager
def limited_algebra(threads: int) -> Iterator[None]:
    """Hold the libraries that are loaded to so many threads.

    One is best for small matrices: on a busy machine, each call waits for a thread to get a core.
    """
    with _LOCK:
        _LIMITS.append(threads)
        _apply_least()
    try:
        yield
    finally:
        with _LOCK:
            _LIMITS.remove(threads)
            _apply_least()


def _apply_least() -> None:
    if _UNDO:
        _UNDO.pop().restore_original_limits()
    if _LIMITS:
        _UNDO.append(_controller("scipy.linalg" in sys.modules).limit(limits=min(_LIMITS)))


@cache
def _controller(with_scipy: bool) -> Any:
    """Find the libraries: again once SciPy has loaded its own."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")
