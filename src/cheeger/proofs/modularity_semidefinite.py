"""The semidefinite bound on modularity: X − J/k is semidefinite for k communities or fewer."""

import math
from dataclasses import dataclass

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Run
from cheeger.core.types import Floats
from cheeger.proofs.bound import Bound
from cheeger.proofs.definite import least_eigenvalue_bound
from cheeger.proofs.hints import Hints
from cheeger.proofs.modularity_blocks import BlockProof, ModularityBlock, symmetric


@dataclass(frozen=True, eq=False)
class SemidefiniteProof(BlockProof):
    """A matrix Z, nearly positive semidefinite, by its diagonal and its upper triangle."""

    kind = "modularity-semidefinite"

    diagonal: Floats
    pairs: Floats

    def check(self, block: ModularityBlock, hints: Hints, run: Run, /) -> Bound:
        """Add ⟨Z, X − J/k⟩, which is not negative, and then take every pair that gains."""
        n = block.size
        if self.diagonal.shape != (n,) or self.pairs.shape != (n * (n - 1) // 2,):
            raise InputError("the semidefinite certificate has the wrong size")
        matrix, gains = symmetric(self.pairs, n) + np.diag(self.diagonal), block.coefficients()
        lift, size = max(0.0, -least_eigenvalue_bound(matrix, run)), np.abs(matrix).sum()
        if not size + lift < 1e100:
            return Bound(math.inf)
        bound = self.diagonal.sum() + n * lift + np.maximum(gains + 2 * self.pairs, 0).sum()
        bound -= (matrix.sum() + n * lift) / (block.limit or math.inf)
        error = 4 * (n * n + 8) * EPSILON * (size + n * lift + np.abs(gains).sum())
        return Bound(float(bound - gains @ block.together() + error + block.rounding))
