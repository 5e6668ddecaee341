"""Graphs from adjacency matrices, dense or sparse."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from cheeger.core.assemble import from_neighbours, from_symmetric, plain_weights
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.kernel import kernel
from cheeger.core.prefetch import AHEAD, prefetch
from cheeger.core.text import printable
from cheeger.core.types import Csr, Indices, Label
from cheeger.io.edges import Edges, alike_names
from cheeger.io.limits import check_vertices
from cheeger.io.options import Options
from cheeger.io.roles import CHECKS

_NOT_SYMMETRIC = -1


def matrix_graph(matrix: Any, options: Options, labels: Sequence[Label] | None = None) -> Graph:
    """Return the graph of a NumPy or SciPy adjacency matrix, whose rows may have `labels`."""
    _check(matrix)
    as_it_is = (options.weight_name, options.min_weight, options.parallel) == (None, None, None)
    if matrix.dtype != object and as_it_is:
        csr = _plain_rows(matrix, bool(options.weight))
        if csr is not None and (loops := _count_loops(csr, csr.indptr.copy())) != _NOT_SYMMETRIC:
            if labels is not None:
                return from_neighbours(tuple(labels), csr).noting(*alike_names(labels))
            n = matrix.shape[0]
            return from_symmetric(tuple(range(n)), np.arange(n, dtype=np.int32), csr, loops > 0)
    return matrix_edges(matrix, labels).graph(options)


def matrix_edges(matrix: Any, labels: Sequence[Label] | None = None) -> Edges:
    """Return the entries of a matrix that are not zero."""
    _check(matrix)
    n = matrix.shape[0]
    names = range(n) if labels is None else labels
    if isinstance(matrix, np.ndarray):
        rows, columns = np.nonzero(matrix != 0)
        values = matrix[rows, columns]
    else:
        entries = _summed(matrix.tocsr()).tocoo()
        kept = entries.data != 0
        rows, columns, values = entries.row[kept], entries.col[kept], entries.data[kept]
    return Edges(
        names,
        rows,
        columns,
        values,
        matrix=True,
        order=np.arange(n, dtype=np.int32) if labels is None else None,
        locate=lambda at: f"entry ({printable(names[rows[at]])}, {printable(names[columns[at]])})",
    )


def well_formed(matrix: Any) -> Any:
    """Return a stored sparse matrix if its arrays fit. SciPy's own code would write past them."""
    if hasattr(matrix, "check_format"):
        if (matrix.indptr[1:] < matrix.indptr[:-1]).any():  # SciPy overlooks it if none is above 0
            raise InputError("the sparse matrix is damaged: its rows start out of order")
        matrix.check_format(full_check=True)
    return matrix


def _check(matrix: Any) -> None:
    if len(matrix.shape) != 2 or matrix.shape[0] != matrix.shape[1]:
        raise InputError(
            f"an adjacency matrix is square, and this has shape {matrix.shape}; "
            f"give a list of edges as a data frame{CHECKS}"
        )
    if matrix.dtype.kind not in "biufO":
        raise InputError(f"an adjacency matrix holds real numbers, not {matrix.dtype}")
    check_vertices(matrix.shape[0])


def _summed(rows: Any) -> Any:
    """Add the entries that a sparse matrix holds for one place, as SciPy means them."""
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _plain_rows(matrix: Any, weighted: bool) -> Csr | None:
    """Copy a matrix by rows, unless some entry needs a closer look."""
    if isinstance(matrix, np.ndarray):
        present = matrix != 0
        indptr = np.append(0, np.count_nonzero(present, axis=1).cumsum())
        indices = np.broadcast_to(np.arange(len(matrix), dtype=np.int32), matrix.shape)[present]
        values = matrix[present]
    else:
        rows = _summed(matrix.T if matrix.format == "csc" else matrix.tocsr())  # equal if symmetric
        indptr, indices, values = rows.indptr, rows.indices[: rows.nnz], rows.data[: rows.nnz]
    weights = plain_weights(values if weighted else values != 0)
    if weights is None:
        return None
    return Csr(indptr.astype(np.int32), indices.astype(np.int32), weights)


@kernel
def _count_loops(csr: Csr, unmatched: Indices) -> int:
    """Count the diagonal entries of a matrix that is symmetric, with rows strictly increasing."""
    # unmatched[u] is the first entry of row u that no earlier row has mirrored.
    indptr, indices, weights = csr
    n, size, loops = len(unmatched) - 1, len(indices), 0
    for v in range(n):
        if unmatched[v] > indptr[v + 1]:
            return _NOT_SYMMETRIC
        previous = v - 1
        for entry in range(unmatched[v], indptr[v + 1]):
            if entry + 2 * AHEAD < size and 0 <= indices[entry + AHEAD] < n:
                prefetch(unmatched, indices[entry + 2 * AHEAD])
                prefetch(indices, unmatched[indices[entry + AHEAD]])
                prefetch(weights, unmatched[indices[entry + AHEAD]])
            u = indices[entry]
            if u <= previous or u >= n:
                return _NOT_SYMMETRIC
            previous, mirror = u, unmatched[u]
            if mirror >= size or indices[mirror] != v or weights[mirror] != weights[entry]:
                return _NOT_SYMMETRIC
            unmatched[u] = mirror + 1
            loops += u == v
    return loops
