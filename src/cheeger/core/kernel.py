"""The decorator that compiles a function with Numba."""

import logging
from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numba
from numba.core import event

from cheeger.core.clock import CLOCK
from cheeger.core.kernel_cache import KernelCache

_Function = TypeVar("_Function", bound=Callable[..., Any])


def kernel(function: _Function) -> _Function:
    """Compile `function` on first use, to run without the GIL.

    A kernel is serial: `cheeger.core.tasks` spreads kernels over threads. Ctrl-C waits for a
    running kernel, so a long one takes an allowance of work and keeps its state in arrays.
    """
    return _compile(function)


def inline_kernel(function: _Function) -> _Function:
    """Compile a small step into the kernels that call it, sparing a call in a hot loop."""
    return _compile(function, inline="always")


def vector_kernel(function: _Function) -> _Function:
    """Compile a kernel whose floating-point sums may be reordered into vector instructions."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz"})


def _compile(function: _Function, **options: Any) -> _Function:
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    if dispatcher is not function:  # as it is with NUMBA_DISABLE_JIT=1
        dispatcher._cache = KernelCache(function, options)
        dispatcher.compile = dispatcher._cache.around(dispatcher.compile)
    return cast(_Function, dispatcher)


class _StopClock(event.Listener):  # type: ignore[misc]
    """Keeps compiling out of time limits, and says why the user is waiting."""

    def on_start(self, started: Any) -> None:
        if started.data["dispatcher"].py_func.__module__.startswith("cheeger."):
            _announce()
        CLOCK.pause()

    def on_end(self, ended: Any) -> None:
        CLOCK.resume()


@cache
def _announce() -> None:
    logging.getLogger("cheeger").info("Compiling for this machine; later runs start at once.")


event.register("numba:compile", _StopClock())
