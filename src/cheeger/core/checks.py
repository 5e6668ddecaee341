"""A check matrix as the algorithms see it: a graph, with further rows that are no edges."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from cheeger.core.adjacency import from_pairs
from cheeger.core.graph import Graph
from cheeger.core.text import counted
from cheeger.core.types import Floats, Indices, Mask


class CheckRows(NamedTuple):
    """Rows of 0s and 1s. Row r has its 1s in the columns ``indices[indptr[r]:indptr[r + 1]]``."""

    indptr: Indices
    indices: Indices

    @classmethod
    def of(cls, weights: ArrayLike, indices: ArrayLike) -> CheckRows:
        """Divide a list of columns into rows with the given numbers of 1s."""
        return cls(np.append(0, np.cumsum(weights)).astype(np.int32), np.array(indices, np.int32))

    @property
    def n_rows(self) -> int:
        """The number of rows."""
        return len(self.indptr) - 1

    @property
    def weights(self) -> Indices:
        """The number of 1s in each row."""
        return np.diff(self.indptr)

    def odd(self, side: Mask) -> Mask:
        """Mark the rows that meet a set of columns an odd number of times."""
        met = np.append(0, np.cumsum(side[self.indices]))[self.indptr]
        return np.diff(met) % 2 == 1

    def transposed(self, n: int) -> CheckRows:
        """Return the rows that hold each of `n` columns."""
        rows = np.arange(self.n_rows).repeat(self.weights)[self.indices.argsort(kind="stable")]
        return CheckRows.of(np.bincount(self.indices, minlength=n), rows)

    def only(self, kept: Mask) -> CheckRows:
        """Return the marked rows."""
        return CheckRows.of(self.weights[kept], self.indices[kept.repeat(self.weights)])


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class CheckGraph(Graph):
    """The columns of a check matrix as vertices, and its rows of weight 2 as edges.

    A set costs its edges and the `hyperedges` that it meets oddly. So whatever bounds the cuts of
    `csr` from below bounds that cost too.

    Attributes
    ----------
    rows
        The whole matrix, with the columns of each row in increasing order.
    """

    rows: CheckRows

    @classmethod
    def of(
        cls, n: int, rows: CheckRows, notices: tuple[str, ...] = (), name: str = ""
    ) -> CheckGraph:
        """Build it for a matrix of `n` columns."""
        low, high = rows.only(rows.weights == 2).indices.astype(np.int64).reshape(-1, 2).T
        pairs, repeats = np.unique(low * n + high, return_counts=True)
        ends = (end.astype(np.int32) for end in np.divmod(pairs, max(n, 1)))
        csr = from_pairs(n, next(ends), next(ends), repeats.astype(np.float64))
        order = np.arange(n, dtype=np.int32)
        return cls(tuple(range(n)), order, csr, np.zeros(n), notices=notices, name=name, rows=rows)

    @cached_property
    def hyperedges(self) -> CheckRows:
        """The rows that are neither edges nor empty."""
        return self.rows.only((self.rows.weights != 2) & (self.rows.weights != 0))

    @cached_property
    def symmetric(self) -> bool:
        """Whether every row has even weight, so that a set costs what its complement does."""
        return not (self.rows.weights % 2).any()

    @cached_property
    def degrees(self) -> Floats:
        """The number of 1s in each column."""
        return np.bincount(self.rows.indices, minlength=self.n_vertices).astype(np.float64)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the matrix, with its rows in their order."""
        digest = hashlib.sha256(f"checks {self.rows.n_rows} {self.n_vertices}".encode())
        for array in self.rows:
            digest.update(array.astype("<i4").data)
        return digest.hexdigest()[:32]

    def edges(self) -> Graph:
        """Return the graph of the rows of weight 2 alone."""
        return Graph(self.labels, self.order, self.csr, self.loops, name=self.name)

    def subgraph(self, kept: Mask) -> Graph:
        """Return the graph induced on some columns, of a matrix that has no hyperedges."""
        assert not self.hyperedges.n_rows
        return self.edges().subgraph(kept)

    def unweighted(self) -> Graph:
        """Return the same matrix: its rows have no weights, and each copy of one counts."""
        return self

    def with_edges(self, low: ArrayLike, high: ArrayLike) -> CheckGraph:
        """Return the matrix with a further row for each pair of distinct columns."""
        pairs = np.sort(np.column_stack([low, high]), axis=1)
        weights = np.append(self.rows.weights, np.full(len(pairs), 2))
        rows = CheckRows.of(weights, np.append(self.rows.indices, pairs))
        return CheckGraph.of(self.n_vertices, rows, self.notices, self.name)

    def __repr__(self) -> str:
        rows, columns = counted(self.rows.n_rows, "row"), counted(self.n_vertices, "column")
        return f"<CheckMatrix with {rows} and {columns}>"


def hyperedges_of(graph: Graph) -> CheckRows | None:
    """Return the rows that `graph.csr` leaves out, or None if it tells the whole cost of a set."""
    return graph.hyperedges if isinstance(graph, CheckGraph) and graph.hyperedges.n_rows else None


def is_symmetric(graph: Graph) -> bool:
    """Say whether the rows or edges that leave a set are always those that leave its complement."""
    return not isinstance(graph, CheckGraph) or graph.symmetric
