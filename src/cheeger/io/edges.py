"""What every reader finds in its input, and the step from there to a `Graph`."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any
from unicodedata import normalize

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cheeger.core.assemble import as_floats, assemble
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.kernel import kernel
from cheeger.core.text import counted, excerpt
from cheeger.core.types import Indices, Label, Mask
from cheeger.io.options import Options

_WORTH_HASHING = 200  # fewer names are compared by Python


@dataclass
class Edges:
    """Vertices and rows of edges, as an input lists them. `assemble` describes most fields.

    Attributes
    ----------
    matrix
        Whether the rows are entries of a matrix, where 0 is no edge even if weights are ignored.
    details
        What ``cheeger info`` shows of the reading, such as the column that played each role.
        It has the key ``unused`` if the edges have other values, which were left out.
    """

    labels: Sequence[Label]
    sources: ArrayLike
    targets: ArrayLike
    weights: Any = None
    multigraph: bool | Mask = False
    matrix: bool = False
    directed: bool | None = None
    order: Indices | None = None
    locate: Callable[[int], str] | None = None
    notices: list[str] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)
    attributes: dict[str, dict[Label, Any]] = field(default_factory=dict)

    @classmethod
    def numbered(
        cls, count: int, first: int, sources: ArrayLike, targets: ArrayLike, **fields: Any
    ) -> "Edges":
        """Return rows of edges among vertices that are named by counting from `first`."""
        labels = list(map(str, range(first, first + count)))
        return cls(labels, sources, targets, order=np.arange(count, dtype=np.int32), **fields)

    def declare(self, arcs: Mask) -> None:
        """Say which rows are directed. The others are the edges of an undirected multigraph."""
        self.directed = bool(arcs.any())
        self.multigraph = ~arcs if self.directed and not arcs.all() else not self.directed

    def graph(self, options: Options, name: str = "") -> Graph:
        """Apply the options on weights and repeats, and build the graph."""
        edges = self._prepared(options)
        graph = assemble(
            edges.labels,
            edges.sources,
            edges.targets,
            edges.weights,
            multigraph=edges.multigraph,
            mirrored=edges.matrix,
            directed=edges.directed,
            parallel=options.parallel,
            min_weight=options.min_weight,
            order=edges.order,
            name=name,
            locate=edges.locate,
        )
        if options.min_weight is not None and not options.weight:
            graph = graph.unweighted()
        before, after = edges.notices, alike_names(graph.labels)
        if not (before or after or self.attributes):
            return graph
        return replace(graph, notices=(*before, *graph.notices, *after), attributes=self.attributes)

    def _prepared(self, options: Options) -> "Edges":
        if options.weight_name is not None and "weight" not in self.details:
            raise InputError(f"there are no weights named {options.weight!r}")
        if self.weights is None:
            return self
        if not options.needs_weights:
            edges = self.only(np.asarray(self.weights) != 0) if self.matrix else self
            return replace(edges, weights=None)
        if self.matrix:
            self._refuse_laplacian()
        if options.min_weight is not None:
            weights = as_floats(self.weights)
            if (negative := (weights < 0) & np.isfinite(weights)).any():
                notice = f"Left out {counted(int(negative.sum()), 'edge')} of negative weight."
                return replace(self.only(~negative), notices=[*self.notices, notice])
        return self

    def _refuse_laplacian(self) -> None:
        weights = as_floats(self.weights)
        if (weights < 0).any():
            diagonal = np.equal(self.sources, self.targets)
            if (
                diagonal.any()
                and (weights[diagonal] >= 0).all()
                and (weights[~diagonal] <= 0).all()
            ):
                raise InputError(
                    "this looks like a Laplacian, with no positive entry off its diagonal; "
                    "the adjacency matrix is those entries negated, with 0 on the diagonal"
                )

    def only(self, kept: Mask) -> "Edges":
        """Return the marked rows."""
        locate = self.locate
        weights, mixed = self.weights, self.multigraph
        weights = weights if isinstance(weights, np.ndarray) else np.fromiter(weights, object)
        return replace(
            self,
            sources=np.asarray(self.sources)[kept],
            targets=np.asarray(self.targets)[kept],
            weights=weights[kept],
            multigraph=mixed[kept] if isinstance(mixed, np.ndarray) else mixed,
            locate=locate and (lambda row: locate(int(np.flatnonzero(kept)[row]))),
        )


def vertex_attributes(
    records: Iterable[tuple[Label, Mapping[Any, Any]]],
) -> dict[str, dict[Label, Any]]:
    """Turn each vertex's record into columns. Whatever is neither a number nor text is None."""
    columns: dict[str, dict[Label, Any]] = {}
    for label, record in records:
        for name, value in record.items():
            plain = isinstance(value, (int, str, float, Number))  # the last is slow to test
            columns.setdefault(name, {})[label] = value if plain else None
    return columns


def alike_names(labels: Sequence[Any]) -> list[str]:
    """Return a notice if some names differ only in case, or in how their accents are composed."""
    try:
        whole = "\0".join(labels)  # millions are folded together, and told apart by their hashes
    except TypeError:
        return []
    folded = normalize("NFD", whole).casefold()
    if folded == whole:
        return []
    if len(labels) >= _WORTH_HASHING:
        text = np.frombuffer(folded.encode(errors="replace"), np.uint8)
        hashes = np.zeros(np.count_nonzero(text == 0) + 1, np.uint64)
        _hash_pieces(text, hashes)
        hashes.sort()
        if (hashes[1:] != hashes[:-1]).all():
            return []
    first: dict[str, str] = {}
    for name in labels:
        if (other := first.setdefault(normalize("NFD", name).casefold(), name)) != name:
            return [
                "Kept apart names that differ only in case or in how an accent is encoded, "
                f"such as {excerpt(other)} and {excerpt(name)}."
            ]
    return []


@kernel
def _hash_pieces(text: NDArray[np.uint8], hashes: NDArray[np.uint64]) -> None:
    """Hash each piece between NULs."""
    piece, hashed = 0, np.uint64(0)
    for byte in text:
        piece += byte == 0
        hashed = (hashed ^ np.uint64(byte)) * np.uint64(0x100000001B3) * np.uint64(byte != 0)
        hashes[piece] = hashed
