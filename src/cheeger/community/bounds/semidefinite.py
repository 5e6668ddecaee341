"""The semidefinite relaxation, by SCS. It beats the linear one where communities are weak."""

import numpy as np
from scipy.sparse import csc_array

from cheeger.core.run import Run
from cheeger.linalg.programs import solve_conic
from cheeger.proofs.modularity_blocks import ModularityBlock, condensed
from cheeger.proofs.modularity_semidefinite import SemidefiniteProof

_MOST_ITERATIONS = 1000


def relax(block: ModularityBlock, run: Run) -> SemidefiniteProof:
    """Maximise over the X ≥ 0 with a unit diagonal for which X − J/k is positive semidefinite.

    The unknowns are the entries of SXS, with S the roots of the degrees, which evens out the costs.
    """
    n, gains = block.size, block.coefficients()
    shares = block.out + block.into
    roots = np.sqrt(np.maximum(shares / shares.mean(), 1e-3))
    stretch, pairs = np.outer(roots, roots), np.arange(len(gains))
    row, column = np.triu_indices(n)
    packing = np.where(row == column, 1, np.sqrt(2))
    constant = ((row == column) - 1 / (block.limit or np.inf)) * stretch[row, column]
    entries = np.append(pairs, len(pairs) + np.flatnonzero(row != column))
    matrix = csc_array(
        (np.repeat([-1, -np.sqrt(2)], len(pairs)), (entries, np.tile(pairs, 2))),
        (len(pairs) + len(row), len(pairs)),
    )
    costs = -gains / condensed(stretch)
    scale = max(np.abs(costs).max(), 1e-290)
    solution = solve_conic(
        matrix,
        np.append(np.zeros(len(pairs)), constant * packing),
        costs / scale,
        {"l": len(pairs), "s": [n]},
        tol=1e-4,
        max_iterations=_MOST_ITERATIONS,
        run=run,
    )
    dual = np.zeros((n, n))
    dual[row, column] = scale * solution.y[len(pairs) :] / packing * stretch[row, column]
    return SemidefiniteProof(dual.diagonal().copy(), condensed(dual))
