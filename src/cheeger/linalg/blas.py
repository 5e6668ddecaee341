"""Holding the threads of dense linear algebra to those of a run."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

from cheeger.core.run import Run
from cheeger.core.tasks import thread_count


def algebra_threads(run: Run) -> AbstractContextManager[Any]:
    """Return a context in which BLAS and LAPACK use no more threads than `run` has."""
    if run.threads >= thread_count(None):
        return nullcontext()
    limited: AbstractContextManager[Any] = _controller().limit(limits=run.threads)
    return limited


@cache
def _controller() -> Any:
    import scipy.linalg  # noqa: F401  (so that its library is among those found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()
