"""The advice that checks ask for. Each method loads its own code, so importing this is cheap."""

from collections.abc import Callable

from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats
from cheeger.proofs.hints import Hints, Ordering


class _Adviser:
    def ordering(
        self, csr: Csr, most_products: float, run: Run, most_dense: int = 0
    ) -> Ordering | None:
        from cheeger.linalg.minimum_degree import minimum_degree

        return minimum_degree(csr, most_products, run, most_dense)

    def solver(self, csr: Csr, shift: Floats | None, run: Run) -> Callable[[Floats, float], Floats]:
        from cheeger.linalg.solver import LaplacianSolver

        return LaplacianSolver(csr, shift, run=run).solve


HINTS: Hints = _Adviser()
"""What every caller of a check passes as its `hints`."""
