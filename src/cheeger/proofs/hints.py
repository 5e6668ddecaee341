"""What a check needs and need not trust. `cheeger.linalg.hints` finds it."""

from collections.abc import Callable
from typing import Protocol

from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices


class Hints(Protocol):
    """A source of advice. Bad advice makes a check slow or its bound weak, never wrong."""

    def ordering(self, csr: Csr, most_products: float, run: Run) -> Indices | None:
        """Suggest an order of elimination whose factor takes at most so many products."""

    def solver(self, csr: Csr, shift: Floats | None, run: Run) -> Callable[[Floats, float], Floats]:
        """Return a function that, given b and a tolerance, nearly solves (L + diag(shift))x = b."""
