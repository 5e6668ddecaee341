"""The decorators that compile a function with Numba."""

import gc
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache, cached_property
from typing import Any, TypeVar, cast

from numba.core import config, event, registry

from cheeger.core.clock import CLOCK
from cheeger.core.kernel_cache import KernelCache
from cheeger.core.kernel_compiler import Callee
from cheeger.core.kernel_interpreter import Interpreter, count_items

_Function = TypeVar("_Function", bound=Callable[..., Any])

_OPTIONS = {"nopython": True, "nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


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


def tiered_kernel(
    steps: Callable[..., float] = count_items,
    compiled: tuple[Callable[..., Any], ...] = (),
    wraps: bool = False,
) -> Callable[[_Function], _Function]:
    """Make a kernel that a command runs as plain Python, for as long as it has little to do.

    It and its callees must give the same results either way: see `core.kernel_interpreter`.

    Parameters
    ----------
    steps
        Given the kernel's arguments, about how many turns its loops will take.
    compiled
        The callees that always run as machine code. Their steps do not count.
    wraps
        Whether it is a hash, whose 64-bit products are meant to overflow.
    """

    def decorate(function: _Function) -> _Function:
        tiered = _compile(function)
        if isinstance(tiered, _Kernel):
            compile_for = super(_Kernel, tiered)._compile_for_args
            tiered.interpreter = Interpreter(function, compile_for, steps, compiled, wraps)
        return tiered

    return decorate


def _compile(function: _Function, **options: Any) -> _Function:
    if config.DISABLE_JIT:
        return function
    return cast(_Function, _Kernel(function, {}, _OPTIONS | options))


class _Kernel(registry.CPUDispatcher):  # type: ignore[misc]
    """A kernel as Python sees it. Numba calls these methods when it has no code for a call."""

    interpreter: Interpreter | None = None

    def __init__(self, function: Any, local_types: Any, options: dict[str, Any]) -> None:
        super().__init__(function, local_types, options)
        self._cache = KernelCache(function, options.keys() - _OPTIONS.keys())
        self._compiler.compile = lambda types, _: self._callee.link(tuple(types))

    @cached_property
    def _callee(self) -> Callee:
        # The linker knows a kernel by its name, so two versions must not share one.
        self.py_func.__qualname__ = self._cache.unique_name
        return Callee(self.py_func, self.targetoptions)

    @property
    def _numba_type_(self) -> Any:
        return self._callee._numba_type_

    def _compile_for_args(self, *arguments: Any) -> Any:
        if self.interpreter and self.interpreter.accepts(arguments, self._is_stored):
            return self.interpreter
        return super()._compile_for_args(*arguments)

    def _is_stored(self, arguments: tuple[Any, ...]) -> bool:
        return self._cache.holds(tuple(map(self.typeof_pyval, arguments)), self.targetctx)

    def compile(self, signature: Any) -> Any:
        with self._cache.locks(), _no_collection():
            return super().compile(signature)


@contextmanager
def _no_collection() -> Iterator[None]:
    """Pause the garbage collector, which would walk the compiler's objects again and again."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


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
