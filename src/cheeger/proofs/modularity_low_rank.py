"""An eigenvalue bound on modularity, with a matrix of low rank in place of the null model.

The proof is in docs/proofs/communities.md.
"""

import math
from dataclasses import dataclass

import numpy as np

from cheeger.core.adjacency import row_of_entries, to_matrix
from cheeger.core.errors import InputError
from cheeger.core.result import Guarantee
from cheeger.core.rounding import EPSILON, above
from cheeger.core.run import Run
from cheeger.core.types import Floats
from cheeger.proofs.bound import Bound
from cheeger.proofs.hints import Hints
from cheeger.proofs.lanczos import probable_largest_eigenvalue
from cheeger.proofs.modularity_blocks import BlockProof, ModularityBlock
from cheeger.proofs.packing import unpack

MOST_RANK = 128
"""The most coordinates that a direction may have."""

STEPS = 2000
"""The most steps of Lanczos in a check."""

_RANGE = 1e100  # the diagonal stays within this factor of 1, so that underflow does no harm


@dataclass(frozen=True, eq=False)
class LowRankProof(BlockProof):
    """Vectors u and a diagonal D, such that D − A/T + UUᵀ − diag(|u|²) is semidefinite.

    Attributes
    ----------
    directions
        Packed 16-bit integers, a row for each vertex. Its u has that direction, and the length
        √resolution · share.
    """

    kind = "modularity-low-rank"

    directions: str
    diagonal: Floats

    def check(self, block: ModularityBlock, hints: Hints, run: Run, /) -> Bound:
        """Run the test with twice the search's steps, so that a narrow pass is repeated."""
        return self.tested(block, STEPS, run)

    def tested(self, block: ModularityBlock, steps: int, run: Run) -> Bound:
        """Return the excess, which is infinite unless so many steps of Lanczos show the claim."""
        vectors, diagonal, csr = scaled_directions(block, self.directions), self.diagonal, block.csr
        if (
            diagonal.shape != (block.size,)
            or not ((diagonal > 1 / _RANGE) & (diagonal < _RANGE)).all()
        ):
            raise InputError("the certificate's diagonal does not fit the graph")
        rows, weights, scale = row_of_entries(csr), csr.weights / block.total, diagonal**-0.5
        matrix = to_matrix(csr._replace(weights=weights * scale[rows] * scale[csr.indices]))
        factor = np.ascontiguousarray((vectors * scale[:, None]).T)
        own = np.square(factor).sum(axis=0)

        def apply(x: Floats) -> Floats:
            along = np.einsum("kv,v->k", factor, x)
            return np.asarray(matrix @ x + own * x - np.einsum("kv,k->v", factor, along))

        norm = (np.bincount(rows, weights, block.size) / diagonal).max() + 2 * own.sum()
        error = (block.size + len(factor) + 16) * EPSILON * norm + 1 / _RANGE
        if (
            not probable_largest_eigenvalue(apply, block.size, steps, run, error=error, target=1)
            <= 1
        ):
            return Bound(math.inf)
        least = weights.sum() + np.square(vectors).sum() - above(diagonal.sum(), block.size + 4)
        if block.limit:
            least += (np.square(vectors.sum(axis=0)).sum() - least) / block.limit
        return Bound(block.excess_over(float(least) - block.rounding), Guarantee.PROBABLE)


def scaled_directions(block: ModularityBlock, directions: str) -> Floats:
    """Return the vectors u, one in each row."""
    flat = unpack(directions, np.int16, block.size * min(block.size, MOST_RANK))
    if not len(flat) or len(flat) % block.size:
        raise InputError("the certificate's directions do not fit the graph")
    rows = flat.reshape(block.size, -1).astype(np.float64)
    radii = math.sqrt(block.resolution) * block.shares
    return rows * (radii / np.maximum(np.linalg.norm(rows, axis=1), 1))[:, None]
