"""What every reader finds in its input, and the step from there to a `Graph`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from cheeger.core.assemble import as_floats, assemble
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import counted
from cheeger.core.types import Indices, Label, Mask
from cheeger.io.options import Options


@dataclass
class Edges:
    """Vertices and rows of edges, as an input lists them. `assemble` describes most fields.

    Attributes
    ----------
    matrix
        Whether the rows are entries of a matrix, where 0 is no edge even if weights are ignored.
    details
        What ``cheeger info`` shows of the reading, such as the column that played each role.
    """

    labels: Sequence[Label]
    sources: ArrayLike
    targets: ArrayLike
    weights: Any = None
    multigraph: bool = False
    matrix: bool = False
    order: Indices | None = None
    locate: Callable[[int], str] | None = None
    notices: list[str] = field(default_factory=list)
    details: dict[str, str] = field(default_factory=dict)

    @classmethod
    def numbered(
        cls, count: int, first: int, sources: ArrayLike, targets: ArrayLike, **fields: Any
    ) -> "Edges":
        """Return rows of edges among vertices that are named by counting from `first`."""
        labels = list(map(str, range(first, first + count)))
        return cls(labels, sources, targets, order=np.arange(count, dtype=np.int32), **fields)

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
            parallel=options.parallel,
            min_weight=options.min_weight,
            order=edges.order,
            name=name,
            locate=edges.locate,
        )
        if options.min_weight is not None and not options.weight:
            graph = graph.unweighted()
        return replace(graph, notices=(*edges.notices, *graph.notices)) if edges.notices else graph

    def _prepared(self, options: Options) -> "Edges":
        if options.weight_name is not None and "weight" not in self.details:
            raise InputError(f"there are no weights named {options.weight!r}")
        if self.weights is None:
            return self
        if not options.needs_weights:
            edges = self.only(np.asarray(self.weights) != 0) if self.matrix else self
            return replace(edges, weights=None)
        if options.min_weight is not None:
            weights = as_floats(self.weights)
            if (negative := (weights < 0) & np.isfinite(weights)).any():
                notice = f"Left out {counted(int(negative.sum()), 'edge')} of negative weight."
                return replace(self.only(~negative), notices=[*self.notices, notice])
        return self

    def only(self, kept: Mask) -> "Edges":
        """Return the marked rows."""
        locate = self.locate
        weights = self.weights
        return replace(
            self,
            sources=np.asarray(self.sources)[kept],
            targets=np.asarray(self.targets)[kept],
            weights=(weights if isinstance(weights, np.ndarray) else np.array(weights, object))[
                kept
            ],
            locate=locate and (lambda row: locate(int(np.flatnonzero(kept)[row]))),
        )
