"""What a check needs and need not trust. `cheeger.linalg.hints` finds it."""

from collections.abc import Callable
from typing import NamedTuple, Protocol

from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Integers


class Ordering(NamedTuple):
    """An order of elimination, where each column of its factor starts, and the factor's cost.

    The last vertices have no columns if they are left to a dense factorisation.
    """

    order: Indices
    starts: Integers
    products: float


class Hints(Protocol):
    """A source of advice. Bad advice makes a check slow or its bound weak, never wrong."""

    def ordering(
        self, csr: Csr, most_products: float, run: Run, most_dense: int = 0
    ) -> Ordering | None:
        """Suggest an ordering within `most_products` that leaves at most `most_dense` vertices."""

    def solver(self, csr: Csr, shift: Floats | None, run: Run) -> Callable[[Floats, float], Floats]:
        """Return a function that, given b and a tolerance, nearly solves (L + diag(shift))x = b."""
