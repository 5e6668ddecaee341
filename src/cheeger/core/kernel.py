"""The decorator that compiles a function with Numba and keeps the result on disk."""

import hashlib
import logging
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from cheeger.core.clock import CLOCK

_Function = TypeVar("_Function", bound=Callable[..., Any])

_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(rb"^from (cheeger[\w.]*) import ", re.MULTILINE)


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
    # Numba notices only changes to a kernel's own file, and would keep a stale callee from another.
    function.__qualname__ += "_" + _source_digest(function.__module__)
    dispatcher = numba.njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True, **options)(
        function
    )
    with suppress(RuntimeError, OSError):  # no writable folder: compile in each process
        dispatcher._cache = _Cache(function)
    return cast(_Function, dispatcher)


@cache
def _source_digest(module: str) -> str:
    """Hash a module's source with that of each module of ours that it imports, at any depth."""
    path = _ROOT.joinpath(*module.split("."))
    path = path / "__init__.py" if path.is_dir() else path.with_suffix(".py")
    source = path.read_bytes() if path.is_file() else b""
    imported = "".join(_source_digest(name.decode()) for name in _IMPORT.findall(source))
    return hashlib.sha256(source + imported.encode()).hexdigest()[:12]


class _Cache(FunctionCache):  # type: ignore[misc]
    """Numba's disk cache, quicker to open and unharmed by a full disk."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Machine code needs only the runtime. The base class would first import the whole compiler.
        rtsys.initialize(target_context)
        with suppress(OSError):
            return self._load_overload(sig, target_context)

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)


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
