"""Many changes to an adjacency, in one pass over it."""

import numpy as np

from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats, Indices, Integers, Mask


def edited(csr: Csr, n: int, cleared: list[int], ends: Indices, weights: Floats) -> Csr:
    """Return a copy on n vertices, with no edges at `cleared`, and then with some weights set.

    Each row of `ends` is a different pair. Weight 0 deletes its edge. Rows come out unsorted.
    """
    dropped, size = np.zeros(n, np.bool_), len(csr.indices) + ends.size
    dropped[cleared] = True
    new = Csr(np.zeros(n + 1, np.int32), np.empty(size, np.int32), np.empty(size))
    flat = ends.ravel()
    used = _copy_rows(csr, dropped, bool(cleared), flat, flat.argsort(), weights, new)
    return Csr(new.indptr, new.indices[:used], new.weights[:used])


@kernel
def _copy_rows(
    csr: Csr,
    dropped: Mask,
    any_dropped: bool,
    ends: Indices,
    order: Integers,
    weights: Floats,
    new: Csr,
) -> int:
    """Fill `new`. Edit i joins ``ends[2i]`` and ``ends[2i + 1]``, and `order` sorts the ends."""
    skipped, used, last = dropped.copy(), 0, 0
    for v in range(len(dropped)):
        first = last
        while last < len(order) and ends[order[last]] == v:
            skipped[ends[order[last] ^ 1]] = True
            last += 1
        if v < len(csr.indptr) - 1 and not dropped[v]:
            row = slice(csr.indptr[v], csr.indptr[v + 1])
            indices, old = csr.indices[row], csr.weights[row]
            to_indices, to_weights, kept = new.indices[used:], new.weights[used:], 0
            if any_dropped or first < last:
                for at in range(len(indices)):
                    to_indices[np.uint32(kept)], to_weights[np.uint32(kept)] = indices[at], old[at]
                    kept += not skipped[np.uint32(indices[at])]
            else:
                kept = len(indices)
                for at in range(kept):
                    to_indices[at], to_weights[at] = indices[at], old[at]
            used += kept
        for end in order[first:last]:
            far = ends[end ^ 1]
            skipped[far] = dropped[far]
            if weights[end // 2] > 0:
                new.indices[used], new.weights[used] = far, weights[end // 2]
                used += 1
        new.indptr[v + 1] = used
    return used
