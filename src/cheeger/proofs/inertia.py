"""Counting negative eigenvalues by a sparse factor FDFᵀ: see docs/proofs/eigenvalues.md.

References
----------
T. Davis, Algorithm 849: a concise sparse Cholesky factorization package, ACM Transactions on
Mathematical Software 31 (2005).
"""

from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import induced, row_sums
from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer, Run
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.proofs.definite import is_definite
from cheeger.proofs.hints import Ordering

PRODUCTS_AT_ONCE = 20_000_000
"""The work of a kernel between two looks at the time."""

_SAFE_RANGE = 1e100  # of pivots: within it, underflow adds less than its inverse square to an entry


class Triangle(NamedTuple):
    """F below its unit diagonal, by columns, each filled from its start to its end; and D.

    The vertices with no column keep their Schur complement: its diagonal in `pivots`, and the
    entries below that in `rest`.
    """

    starts: Integers
    ends: Integers
    rows: Indices
    values: Floats
    pivots: Floats
    rest: Floats


class _Workspace(NamedTuple):
    """The elimination tree, and the row in hand: its values, its columns, and who has seen it."""

    parents: Indices
    row: Floats
    columns: Indices
    seen: Indices


def count_negative(
    csr: Csr,
    diagonal: Floats,
    margins: Floats,
    ordering: Ordering,
    run: Run,
    most: int | None = None,
) -> int | None:
    """Bound from above how many eigenvalues of ``diag(diagonal + margins) − A`` are negative.

    If the ordering leaves no vertex over, that is the exact count for a matrix within the margins
    of ``diag(diagonal) − A``. It is None if it is above `most`, or the margins are too thin.
    """
    most = len(diagonal) if most is None else most
    if (factor := factorise(csr, diagonal, ordering, run, most)) is None:
        return None
    order, split = ordering.order, len(factor.ends)
    sums = (np.abs(diagonal) + row_sums(csr._replace(weights=np.abs(csr.weights))))[order]
    counts, negative = np.zeros(len(order)), int(np.count_nonzero(factor.pivots[:split] < 0))
    _add_magnitudes(factor, sums, counts)
    with np.errstate(all="ignore"):
        spare = margins[order] - ((counts + 4) * EPSILON * sums + _SAFE_RANGE**-2)
        rest, pivots, lift = factor.rest, factor.pivots[split:], None
        if negative < most and len(rest):  # then the rest may have one negative eigenvalue
            image = rest.sum(axis=0) + rest.sum(axis=1) + pivots
            lift, negative = image * np.sqrt(2 / np.abs(image.sum())), negative + 1
    np.fill_diagonal(rest, pivots)
    holds = (spare[:split] >= 0).all() and is_definite(rest, -spare[split:], lift, Pacer(run))
    return negative if holds else None


def factorise(
    csr: Csr, diagonal: Floats, ordering: Ordering, run: Run, most_negative: int
) -> Triangle | None:
    """Factor ``diag(diagonal) − A`` in the given order, unless that or a pivot is unfit."""
    n, (order, starts, _) = len(diagonal), ordering
    split, rising = len(starts) - 1, (np.diff(starts, prepend=0) >= 0).all()
    if not (rising and 0 <= split <= n and np.array_equal(np.sort(order), np.arange(n))):
        return None
    rows, values = np.empty(starts[-1], np.int32), np.empty(starts[-1])
    rest, csr = np.zeros((n - split, n - split)), induced(csr, order)
    factor = Triangle(starts, starts[:-1].copy(), rows, values, diagonal[order], rest)
    parents, columns, seen = (np.full(n, -1, np.int32) for _ in range(3))
    space, done, negative = _Workspace(parents, np.zeros(n), columns, seen), 0, 0
    while done < n:
        if done:
            run.require_time()
        before, done = done, _add_rows(csr, factor, space, done)
        pivots = factor.pivots[before : min(done, split)]
        negative += int(np.count_nonzero(pivots < 0))
        safe = (np.abs(pivots) > 1 / _SAFE_RANGE) & (np.abs(pivots) < _SAFE_RANGE)
        if done < 0 or negative > most_negative or not safe.all():
            return None
    return factor


@kernel
def _add_rows(csr: Csr, factor: Triangle, space: _Workspace, k: int) -> int:
    """Compute rows of F from row k on for a while. Return the next, or −1 if a column is full."""
    starts, ends, rows, values, pivots, rest = factor
    row, split, products = space.row, len(ends), 0
    while k < len(pivots) and products < PRODUCTS_AT_ONCE:
        for slot in range(_scatter_row(csr, space, k), len(pivots)):
            j = space.columns[slot]
            known, row[j] = row[j], 0.0
            if j >= split:
                rest[k - split, j - split] = known
                products += 5
                continue
            if ends[j] == starts[j + 1]:
                return -1
            for entry in range(np.uint64(starts[j]), np.uint64(ends[j])):  # unsigned, for speed
                row[np.uint32(rows[entry])] -= values[entry] * known
            rows[ends[j]], values[ends[j]] = k, known / pivots[j]
            pivots[k] -= values[ends[j]] * known
            ends[j] += 1
            products += 10 + ends[j] - starts[j]
        k += 1
    return k


@kernel
def _scatter_row(csr: Csr, space: _Workspace, k: int) -> int:
    """Load row k of −A, and list the columns of row k of F at the end of `columns`.

    They are the paths from k's earlier neighbours up the elimination tree, children first.
    """
    parents, row, columns, seen = space
    top, seen[k] = len(columns), k
    for entry in range(csr.indptr[k], csr.indptr[k + 1]):
        j, length = csr.indices[entry], 0
        if j < k:
            row[j] -= csr.weights[entry]
            while seen[j] != k:
                if parents[j] < 0:
                    parents[j] = k
                seen[j], columns[length] = k, j
                j, length = parents[j], length + 1
            for place in range(length - 1, -1, -1):
                top -= 1
                columns[top] = columns[place]
    return top


@kernel
def _add_magnitudes(factor: Triangle, sums: Floats, counts: Floats) -> None:
    """Add the row sums of |F||D||F|ᵀ, and count the entries in each row of F."""
    for j in range(len(factor.ends)):
        column = 1.0
        for entry in range(factor.starts[j], factor.ends[j]):
            column += abs(factor.values[entry])
        column *= abs(factor.pivots[j])
        sums[j] += column
        for entry in range(factor.starts[j], factor.ends[j]):
            sums[factor.rows[entry]] += column * abs(factor.values[entry])
            counts[factor.rows[entry]] += 1
