"""Fincke and Pohst's enumeration of the cheap cuts, as signs z = ±1 inside an ellipsoid.

For any μ and diagonal D, a set of s vertices has zᵀ(L + μJ − D)z = 4·cut + μ(2s − n)² − tr D. For
any triangle F, |zᵀF|² exceeds that by at most the absolute entries of the matrix less FFᵀ, and its
first k squares depend on the first k signs alone. All are integers: floats only suggest them.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Floats, Integers, Mask
from cheeger.proofs.search.frontier import Frontier
from cheeger.proofs.search.integers import COST, INFINITE, LEVEL, SIZE, decide
from cheeger.proofs.search.leaders import LeadersIn, sift

_NEWTON_STEPS = 30
_BARRIER = 1 / 128  # of a row's weight: less gives a smaller radius, but a longer ellipsoid


def search(
    weights: Integers,
    limits: Integers,
    is_sought: Callable[[Mask], bool],
    leaders: LeadersIn | None,
) -> Frontier | None:
    """Return the search among the sets of s vertices with cuts of at most ``limits[s]``, if any."""
    n = len(weights)
    largest = 2**30 // n  # in F, so that no square passes INFINITE
    divisor = 1 + 4 * int(max(np.abs(weights).sum(axis=1).max(), limits.max())) // largest**2
    weights, limits = weights // divisor, limits // divisor
    laplacian = np.diag(weights.sum(axis=1)) - weights
    suggested = suggest_form(laplacian.astype(np.float64), float(limits[n // 2]))
    mu, diagonal = (np.clip(x, -(largest**2), largest**2).astype(np.int64) for x in suggested)
    form = laplacian + mu - np.diag(diagonal)

    rest, columns, order = form.astype(np.float64), np.zeros((n, n)), np.zeros(n, np.int64)
    for level in reversed(range(n)):  # Cholesky, with the least pivots last: they prune least
        order[level] = v = rest.diagonal().argmin()
        columns[:, level] = np.clip(rest[v] / max(rest[v, v], 1) ** 0.5, -largest, largest)
        rest -= np.outer(columns[:, level], columns[:, level])
        rest[v], rest[:, v], rest[v, v] = 0, 0, np.inf
    factor = np.triu(np.rint(columns[order]).astype(np.int64))
    error = np.abs(form[np.ix_(order, order)] - factor @ factor.T).astype(object).sum()
    if error > INFINITE or len(set(order.tolist())) < n:
        return None
    radii = 4 * limits + mu * (2 * np.arange(n + 1) - n) ** 2 - diagonal.sum() + error
    root, rank = np.zeros(n + 3, np.int64), np.argsort(order)
    decide(root, root, 0, factor[0], 1, factor[0, 0] ** 2)  # one side is without the first vertex
    found = Frontier(partial(_expand, factor), root, radii, lambda leaf: is_sought(leaf[rank] == 1))
    found.sieve = leaders and partial(sift, leaders(order, True))
    return found


def suggest_form(laplacian: Floats, cut: float) -> tuple[float, Floats]:
    """Return μ and the diagonal of D, for a search among halves with this cut. Any are sound.

    The form stays just positive definite, and tr D is nearly as great as that allows: Newton's
    method follows a logarithmic barrier toward Boppana's bound.
    """
    n, rows = len(laplacian), np.abs(laplacian).sum(axis=1) + 1
    cut = min(cut, rows.sum())  # no cut is heavier, and a huge μ would drown the rest of the form
    mu = max(4 * cut / n, np.linalg.eigvalsh(laplacian + rows.max() / n)[0]) / n
    form = (laplacian + mu) / (unit := _BARRIER * rows.mean())
    diagonal = np.full(n, np.linalg.eigvalsh(form)[0] - 1)
    for _ in range(_NEWTON_STEPS):
        inverse = np.linalg.inv(form - np.diag(diagonal))
        step = np.linalg.solve(inverse**2, slope := 1 - inverse.diagonal())
        diagonal += step / (1 + abs(slope @ step) ** 0.5)
        if slope @ step < 0.1:
            break
    diagonal += np.linalg.eigvalsh(form - np.diag(diagonal))[0]
    return mu, diagonal * unit - 1e-8 * rows.max()


@kernel
def _expand(
    factor: Integers, radii: Integers, stack: Integers, depth: int, allowance: int
) -> tuple[int, int, bool]:
    """Search as `Frontier` asks. A node's COST is the sum of its squares so far."""
    n, work, radius = len(factor), 0, -INFINITE
    for size in range(1, n):
        radius = max(radius, radii[size])
    while depth > 0 and work < allowance:
        depth, work = depth - 1, work + n
        node = stack[depth]
        level = node[LEVEL]
        if level < n and node[COST] <= radius:
            row = factor[level]
            outside, inside = node[level] + row[level], node[level] - row[level]
            decide(node, stack[depth + 1], 0, row, 1, outside * outside)
            decide(node, node, 1, row, 1, inside * inside)
            depth += 2
        elif level == n and node[COST] <= radii[node[SIZE]]:
            return depth, work, True
    return depth, work, False
