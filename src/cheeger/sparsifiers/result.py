"""A sparsifier, with the error that is proved for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, evidence
from cheeger.core.rounding import decimal_text
from cheeger.core.run import Run
from cheeger.core.text import counted
from cheeger.core.types import Indices
from cheeger.linalg.blas import algebra_threads
from cheeger.linalg.hints import HINTS
from cheeger.proofs.faults import Faults, FaultType
from cheeger.proofs.sparsifier import PieceErrors
from cheeger.sparsifiers.goal import SamplingMethod, SparsifierKind

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sparsifier(Certified):
    """A reweighted subgraph that stands in for a graph, whichever few of its parts fail.

    If it is `timed_out`, the edges not yet dealt with were all kept.

    Attributes
    ----------
    epsilon
        A bound on the relative error, under every set of at most `faults` edges or vertices.
    guarantee
        ``proved``, or ``probable`` if some piece of the graph was too large to factor.
    faults, fault_type, kind, method
        As given to `sparsify`.
    full_edges
        The number of edges of the full graph.
    graph
        The sparsifier, on all the vertices, with the loops as they were.
    """

    derived = ("n_edges",)

    epsilon: float
    guarantee: Guarantee
    faults: int
    fault_type: FaultType
    kind: SparsifierKind
    method: SamplingMethod
    full_edges: int
    graph: Graph
    certificate: PieceErrors = evidence()
    full_degrees: Indices = evidence()

    @property
    def n_edges(self) -> int:
        """The number of edges kept."""
        return self.graph.n_edges

    def headline(self) -> str:
        """Give the size and the error."""
        if self.epsilon == 0:
            return f"all {counted(self.n_edges, 'edge')}, with no error"
        edges = f"{self.n_edges:,} of {counted(self.full_edges, 'edge')}"
        return f"{edges}, error at most {decimal_text(self.epsilon, 'up', 3)}"

    def statement(self) -> str:
        """Return the whole claim in one sentence."""
        return f"On {self.n_edges:,} of {counted(self.full_edges, 'edge')}, every {self._claim()}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        if self.epsilon == 0:
            lines = [f"Kept every edge ({self.n_edges:,}), so there is no error."]
            if not self.timed_out:
                lines.append("No sparser graph was found that is proved to meet the request.")
            return "\n".join(lines)
        lines = [
            f"Kept {self.n_edges:,} of {counted(self.full_edges, 'edge')} "
            f"({100 * self.n_edges / max(self.full_edges, 1):.3g}%), with new weights.",
            f"Every {self._claim()}",
        ]
        if self.epsilon >= 1:
            lines.append("An error of 1 or more lets a cut vanish: keep more edges.")
        return "\n".join(lines)

    def _claim(self) -> str:
        what = "cut" if self.kind is SparsifierKind.CUT else "cut and Laplacian quadratic form"
        faults = f", even if any {counted(self.faults, *_NOUNS[self.fault_type])} should fail"
        return (
            f"{what} has a relative error of at most {decimal_text(self.epsilon, 'up', 3)}"
            f"{faults if self.faults else ''} ({self.guarantee})."
        )

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Prove the error afresh."""
        faults = Faults.checked(self.faults, self.fault_type)
        with algebra_threads(run):
            epsilon, guarantee = self.certificate.check((graph, self.graph, faults), HINTS, run)
        yield Check(
            "edges",
            self.full_edges == graph.n_edges
            and np.array_equal(self.full_degrees, np.diff(graph.csr.indptr)),
            f"it keeps {self.n_edges:,} of the graph's {counted(graph.n_edges, 'edge')}",
        )
        yield Check(
            "epsilon",
            epsilon <= self.epsilon,
            f"the certificate gives an error of at most {decimal_text(epsilon, 'up')} "
            f"under any {counted(faults.most, f'{faults.type} fault')}",
        )
        yield Check(
            "guarantee",
            guarantee is Guarantee.PROVED or self.guarantee is not Guarantee.PROVED,
            "proved" if guarantee is Guarantee.PROVED else "probable, with fresh random numbers",
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw how many edges each vertex keeps, against how many it had."""
        from cheeger.views.sparsifiers import plot_kept

        return plot_kept(self.full_degrees, np.diff(self.graph.csr.indptr), self.headline(), ax)


_NOUNS = {FaultType.EDGE: ("edge", "edges"), FaultType.VERTEX: ("vertex", "vertices")}
