"""The semidefinite bound on modularity: X − J/k is semidefinite for k communities or fewer."""

import math
from dataclasses import dataclass

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.proofs.bound import Bound
from cheeger.proofs.definite import least_eigenvalue_bound
from cheeger.proofs.duality import checked_dual_bound
from cheeger.proofs.hints import Hints
from cheeger.proofs.modularity_blocks import BlockProof, ModularityBlock, symmetric
from cheeger.proofs.modularity_linear import limits, rows_of


@dataclass(frozen=True, eq=False)
class SemidefiniteProof(BlockProof):
    """A matrix Z, nearly positive semidefinite, by its diagonal and its upper triangle.

    It may come with `stars` (see `modularity_linear`), and one of the `weights` for each.
    """

    kind = "modularity-semidefinite"

    diagonal: Floats
    pairs: Floats
    stars: Indices | None = None
    weights: Floats | None = None

    def check(self, block: ModularityBlock, hints: Hints, run: Run, /) -> Bound:
        """Add ⟨Z, X − J/k⟩, which is not negative, and then the stars."""
        n = block.size
        if self.diagonal.shape != (n,) or self.pairs.shape != (n * (n - 1) // 2,):
            raise InputError("the semidefinite certificate has the wrong size")
        matrix, gains = symmetric(self.pairs, n) + np.diag(self.diagonal), block.coefficients()
        lift, size = max(0.0, -least_eigenvalue_bound(matrix, run)), np.abs(matrix).sum()
        if not size + lift < 1e100:
            return Bound(math.inf)
        bound = self.diagonal.sum() + n * lift + self._most(gains + 2 * self.pairs, block)
        bound -= (matrix.sum() + n * lift) / (block.limit or math.inf)
        error = 4 * (n * n + 8) * EPSILON * (size + n * lift + np.abs(gains).sum() + abs(bound))
        return Bound(float(bound - gains @ block.together() + error + block.rounding))

    def _most(self, gains: Floats, block: ModularityBlock) -> float:
        """Bound ``gains @ x`` by the stars, or else by taking every pair that gains."""
        if self.stars is None or self.weights is None or not self.stars.size:
            return float(np.maximum(gains, 0).sum())
        if self.stars.ndim != 2 or self.weights.shape != (len(self.stars),):
            raise InputError("the semidefinite certificate needs one weight for each star")
        rows, right = rows_of(self.stars, block.size), limits(self.stars, block.limit)
        return -checked_dual_bound(-gains, rows, -np.inf, right, 0, 1, -self.weights)
