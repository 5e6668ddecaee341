"""Running a kernel as plain Python, where compiling it would take a hundred times as long.

Only the command line does so. A program may ask again and again, and would only pay later.

Python and Numba differ at the edges: Numba widens 32-bit items before arithmetic, wraps what it
stores, and divides by zero. Python reports each of those, and the call is then undone and compiled.
It does not widen or check a shift, or a sum whose first term is a NumPy boolean: a tiered kernel
must not rely on those.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from types import FunctionType
from typing import Any

import numpy as np

from cheeger.core.clock import CLOCK

# For each kernel in a process. More spares larger graphs the compiler, but is paid at every run:
# so many take up to a tenth of a second, and loading stored code takes up to a hundredth.
_STEPS = 100_000
_COPIES_PER_STEP = 1000  # items saved, in case a call must be undone

_allowed = False


@contextmanager
def interpreting() -> Iterator[None]:
    """Let tiered kernels run as plain Python, on all threads."""
    global _allowed
    before, _allowed = _allowed, True
    try:
        yield
    finally:
        _allowed = before


def count_items(*values: Any) -> int:
    """Return how many items the arrays among `values` hold, those in tuples included."""
    return sum(array.size for array in _arrays(values))


def _arrays(value: Any) -> list[Any]:
    if isinstance(value, tuple):
        return [array for part in value for array in _arrays(part)]
    return [value] if isinstance(value, np.ndarray) else []


class Interpreter:
    """One kernel as plain Python, until it has used its steps.

    `compile_for` returns its machine code for some arguments. The rest is as for `tiered_kernel`.
    """

    def __init__(
        self,
        function: Any,
        compile_for: Callable[..., Any],
        steps: Callable[..., float],
        compiled: tuple[Any, ...],
        wraps: bool,
    ) -> None:
        self._function, self._compile_for = function, compile_for
        self._steps, self._compiled, self._wraps = steps, compiled, wraps
        self._steps_left: float | None = None

    def accepts(self, arguments: tuple[Any, ...], is_stored: Callable[[Any], bool]) -> bool:
        """Charge for a call, and say whether to interpret it. Stored code is always preferred."""
        if not _allowed:
            return False
        if self._steps_left is None:
            self._steps_left = -1 if is_stored(arguments) else _STEPS
        self._steps_left -= self._steps(*arguments) + count_items(*arguments) / _COPIES_PER_STEP
        return self._steps_left >= 0

    def __call__(self, *arguments: Any) -> Any:
        """Return what the compiled kernel would."""
        saved = [(array, array.copy()) for array in _arrays(arguments) if array.flags.writeable]
        CLOCK.pause()  # as for compiling: a time limit must buy the same answer either way
        try:
            with np.errstate(all="ignore", over="ignore" if self._wraps else "raise"):
                return _with_plain_numbers(self._plain(*arguments))
        except (ArithmeticError, IndexError, ValueError):
            for array, before in saved:
                array[...] = before
        finally:
            CLOCK.resume()
        return self._compile_for(*arguments)(*arguments)

    @cached_property
    def _plain(self) -> Any:
        return _with_plain_callees(self._function, self._compiled)


def _with_plain_callees(function: Any, compiled: tuple[Any, ...]) -> Any:
    """Copy a function, with the Python source in place of each kernel that it names."""
    scope = dict(function.__globals__)
    for name in function.__code__.co_names:
        callee = scope.get(name)
        if any(callee is kernel for kernel in compiled):
            scope[name] = partial(_on_the_clock, callee)
        elif hasattr(callee, "py_func"):
            scope[name] = _with_plain_callees(scope[name].py_func, compiled)
    return FunctionType(function.__code__, scope, None, function.__defaults__, function.__closure__)


def _on_the_clock(kernel: Any, *arguments: Any) -> Any:
    CLOCK.resume()
    try:
        return kernel(*arguments)
    finally:
        CLOCK.pause()


def _with_plain_numbers(value: Any) -> Any:
    """Turn NumPy's scalars into Python's, as a compiled kernel does with what it returns."""
    if isinstance(value, tuple):
        return getattr(value, "_make", tuple)(map(_with_plain_numbers, value))
    return value.item() if isinstance(value, np.generic) else value
