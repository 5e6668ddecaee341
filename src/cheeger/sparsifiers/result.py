"""A sparsifier, with the error that is proved for it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, evidence
from cheeger.core.rounding import decimal_text
from cheeger.core.run import Run
from cheeger.core.text import counted
from cheeger.core.types import Indices
from cheeger.sparsifiers.certificate import Claim, PieceErrors
from cheeger.sparsifiers.goal import Faults, FaultType, Kind, Method

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Sparsifier(Certified):
    """A reweighted subgraph that stands in for a graph, whichever few of its parts fail.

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
    timed_out
        Whether time ran out, so that the edges not yet dealt with were all kept.
    graph
        The sparsifier, on all the vertices, with the loops as they were.
    """

    derived = ("n_edges",)

    epsilon: float
    guarantee: Guarantee
    faults: int
    fault_type: FaultType
    kind: Kind
    method: Method
    full_edges: int
    timed_out: bool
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

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        stopped = "Interrupted" if self.interrupted else "Time ran out"
        if self.epsilon == 0:
            reason = "No sparser graph was found that is proved to meet the request."
            if self.timed_out:
                reason = f"{stopped} before a sparser graph was proved."
            return f"Kept every edge ({self.n_edges:,}), so there is no error.\n{reason}"
        what = "cut" if self.kind is Kind.CUT else "cut and Laplacian quadratic form"
        faults = f", even if any {counted(self.faults, *_NOUNS[self.fault_type])} should fail"
        lines = [
            f"Kept {self.n_edges:,} of {counted(self.full_edges, 'edge')} "
            f"({100 * self.n_edges / max(self.full_edges, 1):.3g}%), with new weights.",
            f"Every {what} has a relative error of at most {decimal_text(self.epsilon, 'up', 3)}"
            f"{faults if self.faults else ''} ({self.guarantee}).",
        ]
        if self.epsilon >= 1:
            lines.append("An error of 1 or more lets a cut vanish: keep more edges.")
        if self.timed_out:
            lines.append(f"{stopped}: with more time, fewer edges may do.")
        return "\n".join(lines)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Prove the error afresh."""
        faults = Faults.checked(self.faults, self.fault_type)
        epsilon, guarantee = self.certificate.check(Claim(graph, self.graph, faults))
        yield Check(
            "edges",
            self.full_edges == graph.n_edges,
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

        indptr = self.graph.csr.indptr
        return plot_kept(self.full_degrees, indptr[1:] - indptr[:-1], self.headline(), ax)


_NOUNS = {FaultType.EDGE: ("edge", "edges"), FaultType.VERTEX: ("vertex", "vertices")}
