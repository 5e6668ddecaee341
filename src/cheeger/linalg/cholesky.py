"""Exact sparse factors FDFᵀ: they prove how many eigenvalues are negative, and give the inverse."""

from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.kernel import kernel
from cheeger.core.rounding import EPSILON
from cheeger.core.run import Pacer
from cheeger.core.types import Csr, Floats, Indices, Integers
from cheeger.linalg.lanes import load, store
from cheeger.linalg.locality import inverse_of, renumbered
from cheeger.linalg.ordering import Ordering
from cheeger.proofs.definite import is_definite

_PRODUCTS_AT_ONCE = 20_000_000
_SAFE_RANGE = 1e100  # of pivots: within it, underflow adds less than its inverse square to an entry


class _Triangle(NamedTuple):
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


class SparseCholesky:
    """Factors diag(d) − A, for one adjacency matrix A and any d."""

    def __init__(self, csr: Csr, ordering: Ordering, pacer: Pacer) -> None:
        self._order, self._starts, self._pacer = ordering.order, ordering.starts, pacer
        self._csr = renumbered(csr, ordering.order)

    def at_most_one_negative(self, diagonal: Floats, margins: Floats) -> bool:
        """Prove it of ``diag(diagonal + margins) − A``. The margins must cover the rounding."""
        if (factor := self._factor(diagonal, most_negative=1)) is None:
            return False
        sums, counts = np.abs(diagonal[self._order]) + row_sums(self._csr), np.zeros(len(diagonal))
        _add_magnitudes(factor, sums, counts)
        errors = (counts + 4) * EPSILON * sums + _SAFE_RANGE**-2
        spare, split = margins[self._order] - errors, len(factor.ends)
        if not (spare[:split] >= 0).all():
            return False
        rest, pivots, lift = factor.rest, factor.pivots[split:], None
        if (factor.pivots[:split] > 0).all():  # then the rest may have the negative eigenvalue
            image = rest.sum(axis=0) + rest.sum(axis=1) + pivots
            lift = image * np.sqrt(2 / np.abs(image.sum()))
        np.fill_diagonal(rest, pivots)
        return is_definite(rest, -spare[split:], lift, self._pacer)

    def inverse(
        self, diagonal: Floats, first: Indices, second: Indices
    ) -> tuple[Floats, Floats] | None:
        """Return the diagonal of the inverse, if definite, and its entries at some edges of A."""
        if (factor := self._factor(diagonal, most_negative=0)) is None:
            return None
        n = left = len(diagonal)
        column, product = np.zeros((2, n))
        while left:
            left = _invert_columns(factor, column, product, left)
            self._pacer.spend(_PRODUCTS_AT_ONCE * (left > 0))
        place, entries = inverse_of(self._order), np.empty(len(first))
        _look_up(factor, place[first], place[second], entries)
        return factor.pivots[place], entries

    def _factor(self, diagonal: Floats, most_negative: int) -> _Triangle | None:
        n, starts = len(diagonal), self._starts
        rows, values = np.empty(starts[-1], np.int32), np.empty(starts[-1])
        split = len(starts) - 1
        rest = np.zeros((n - split, n - split))
        factor = _Triangle(starts, starts[:-1].copy(), rows, values, diagonal[self._order], rest)
        parents, columns, seen = (np.full(n, -1, np.int32) for _ in range(3))
        space = _Workspace(parents, np.zeros(n), columns, seen)
        done = negative = 0
        while done < n:
            before, done = done, _add_rows(self._csr, factor, space, done)
            pivots = factor.pivots[before : min(done, split)]
            negative += int(np.count_nonzero(pivots < 0))
            safe = (np.abs(pivots) > 1 / _SAFE_RANGE) & (np.abs(pivots) < _SAFE_RANGE)
            if negative > most_negative or not safe.all():
                return None
            self._pacer.spend(_PRODUCTS_AT_ONCE * (done < n))
        return factor


@kernel
def _add_rows(csr: Csr, factor: _Triangle, space: _Workspace, k: int) -> int:
    """Compute rows of F from row k on for a short while, and return the next row."""
    starts, ends, rows, values, pivots, rest = factor
    row, split, products = space.row, len(ends), 0
    while k < len(pivots) and products < _PRODUCTS_AT_ONCE:
        for slot in range(_scatter_row(csr, space, k), len(pivots)):
            j = space.columns[slot]
            known, row[j] = row[j], 0.0
            if j >= split:
                rest[k - split, j - split] = known
                products += 5
                continue
            for entry in range(starts[j], ends[j]):
                i = load(rows, entry)
                store(row, i, load(row, i) - load(values, entry) * known)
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
def _add_magnitudes(factor: _Triangle, sums: Floats, counts: Floats) -> None:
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


@kernel
def _invert_columns(factor: _Triangle, column: Floats, product: Floats, j: int) -> int:
    """Overwrite the factor, from column j − 1 back, with the same entries of the inverse Z.

    Below the diagonal, column j of Z is −Z times column j of F (Takahashi's recurrence). The rows
    of a column of F form a clique, so every entry of Z that this needs is in a later column.
    """
    starts, ends, rows, values, pivots, _ = factor
    products = 0
    while j > 0 and products < _PRODUCTS_AT_ONCE:
        j -= 1
        for slot in range(starts[j], ends[j]):
            column[rows[slot]], product[rows[slot]] = values[slot], 0.0
        for slot in range(starts[j], ends[j]):
            k, share = rows[slot], values[slot]
            total = pivots[k] * share
            for entry in range(starts[k], ends[k]):
                i, known = load(rows, entry), load(values, entry)
                total += known * load(column, i)
                store(product, i, load(product, i) + known * share)
            product[k] += total
            products += 10 + ends[k] - starts[k]
        pivots[j] = 1 / pivots[j]
        for slot in range(starts[j], ends[j]):
            pivots[j] += values[slot] * product[rows[slot]]
            values[slot], column[rows[slot]] = -product[rows[slot]], 0.0
    return j


@kernel
def _look_up(factor: _Triangle, first: Indices, second: Indices, entries: Floats) -> None:
    for pair in range(len(entries)):
        j, i = min(first[pair], second[pair]), max(first[pair], second[pair])
        low, high = factor.starts[j], factor.ends[j] - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if factor.rows[middle] < i else (low, middle)
        entries[pair] = factor.values[low]
