"""Some entries of the inverse of a sparse matrix, in the time that its exact factor takes.

References
----------
A. Erisman and W. Tinney, On computing certain elements of the inverse of a sparse matrix,
Communications of the ACM 18 (1975).
"""

import numpy as np

from cheeger.core.adjacency import inverse_of
from cheeger.core.kernel import kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices
from cheeger.linalg.panels import load, store
from cheeger.proofs.hints import Ordering
from cheeger.proofs.inertia import PRODUCTS_AT_ONCE, Triangle, factorise


def selected_inverse(
    csr: Csr, diagonal: Floats, ordering: Ordering, first: Indices, second: Indices, run: Run
) -> tuple[Floats, Floats] | None:
    """Invert ``diag(diagonal) − A``, if definite: on its diagonal, and at some edges of A."""
    if (factor := factorise(csr, diagonal, ordering, run, most_negative=0)) is None:
        return None
    left = len(diagonal)
    column, product = np.zeros((2, left))
    while left := _invert_columns(factor, column, product, left):
        run.require_time()
    place, entries = inverse_of(ordering.order), np.empty(len(first))
    _look_up(factor, place[first], place[second], entries)
    return factor.pivots[place], entries


@kernel
def _invert_columns(factor: Triangle, column: Floats, product: Floats, j: int) -> int:
    """Overwrite the factor, from column j − 1 back, with the same entries of the inverse Z.

    Below the diagonal, column j of Z is −Z times column j of F (Takahashi's recurrence). The rows
    of a column of F form a clique, so every entry of Z that this needs is in a later column.
    """
    starts, ends, rows, values, pivots, _ = factor
    products = 0
    while j > 0 and products < PRODUCTS_AT_ONCE:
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
def _look_up(factor: Triangle, first: Indices, second: Indices, entries: Floats) -> None:
    for pair in range(len(entries)):
        j, i = min(first[pair], second[pair]), max(first[pair], second[pair])
        low, high = factor.starts[j], factor.ends[j] - 1
        while low < high:
            middle = (low + high) >> 1
            low, high = (middle + 1, high) if factor.rows[middle] < i else (low, middle)
        entries[pair] = factor.values[low]
