"""The answer of `sparsest_cut`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from cheeger.core.adjacency import row_of_entries
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, evidence
from cheeger.core.rounding import decimal_text, number_text, round_up
from cheeger.core.run import Run
from cheeger.core.text import counted, listed, listed_edges
from cheeger.core.types import Label, Mask, Number
from cheeger.expansion.interval import TOLERANCE
from cheeger.io.demands import demand_graph
from cheeger.linalg.hints import HINTS
from cheeger.proofs.demands import ConcurrentFlow, DemandProblem, Lengths, Loading
from cheeger.proofs.measures import cut_weight
from cheeger.proofs.search import separations

if TYPE_CHECKING:
    from matplotlib.axes import Axes

FULL = 0.99
"""The share of its capacity from which an edge counts as saturated."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SparsestCut(Certified):
    """The tightest bottleneck under some demands, and how much of them the graph can carry.

    Attributes
    ----------
    lower, upper
        The least ratio of a cut's capacity to the demand that it separates lies between them.
        They are fractions unless a capacity or a demand is a float.
    cut
        The smaller side of the sparsest cut found.
    capacity, separated
        The capacity and the demand across that cut, whose ratio is `upper`.
    throughput, most_throughput
        `throughput` times every demand can be routed at once, and no more than `most_throughput`
        times. Neither is above `upper`.
    saturated
        The edges that this routing fills to 99% or more.
    weighted
        Whether any capacity is other than 1.
    demands
        The demands as a graph, with both directions added. None if each pair has a demand of 1.
    flow, lengths
        The evidence for `throughput` and `lower`, and for `most_throughput`.
    """

    derived = ("exact", "guarantee")

    lower: Number
    upper: Number
    cut: frozenset[Label]
    capacity: float
    separated: float
    throughput: float
    most_throughput: float
    saturated: tuple[tuple[Label, Label], ...]
    weighted: bool
    demands: Graph | None = evidence()
    flow: ConcurrentFlow | None = evidence()
    lengths: Lengths | None = evidence()

    @property
    def exact(self) -> bool:
        """Whether the cut is proved to be the sparsest; with floats, to 1e-9 relatively."""
        return self.lower >= self.upper * (1 if isinstance(self.upper, Fraction) else 1 - TOLERANCE)

    @property
    def guarantee(self) -> Guarantee:
        """How far the bounds can be trusted."""
        return Guarantee.PROVED

    def headline(self) -> str:
        """Return the ratio and the throughput."""
        return f"sparsest cut {self._ratio()}, throughput {decimal_text(self.throughput, 'down')}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        side = f"{counted(len(self.cut), 'vertex', 'vertices')}: {listed(self.cut)}"
        capacity, demand = (decimal_text(x, digits=7) for x in (self.capacity, self.separated))
        if self.upper == 0:
            return (
                f"No throughput is possible: no edge carries the demand of {demand} out of {side}."
            )
        lines = [
            f"The sparsest cut has a ratio of capacity to demand that is {self._ratio()}, proved.",
            f"The {'cut' if self.exact else 'best cut found'} has a capacity of {capacity} for a "
            f"demand of {demand}, and splits off {side}.",
            f"The network can carry {self._carried()}.",
        ]
        if self.saturated:
            count = counted(len(self.saturated), "edge")
            lines.append(f"That routing fills {count}: {listed_edges(self.saturated)}.")
        return "\n".join(lines)

    def statement(self) -> str:
        """Return the whole claim in one sentence."""
        traffic = "a demand of 1 between all pairs"
        if self.demands is not None:
            total = decimal_text(self.demands.csr.weights.sum() / 2, digits=7)
            traffic = (
                f"the stored demands ({total} in all, in {counted(self.demands.n_edges, 'pair')})"
            )
        return (
            f"With {'the weights as' if self.weighted else 'unit'} capacities and {traffic}, the "
            f"least ratio of a cut is {self._ratio()}, and the graph can carry {self._carried()} "
            f"({self.guarantee})."
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the interval of the cut's ratio above that of the throughput."""
        from cheeger.views.expansion import draw_throughput

        ratio = float(self.upper), float(self.lower)
        return draw_throughput(ax, ratio, (self.throughput, self.most_throughput))

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Measure the cut again, add up the flow, and check both bounds."""
        problem = DemandProblem(graph, demand_graph(graph, self.demands))
        if graph.weighted != self.weighted:
            yield Check("weighted", False, f"weights play {'a' if graph.weighted else 'no'} part")
        side = graph.mask(self.cut)
        if (value := problem.value(side)) is None or side.sum() != len(self.cut):
            yield Check("cut", False, "it separates no demand, or repeats a vertex")
            return
        found = stated_cut(problem, side)
        stated = all(
            found[name] == getattr(self, name) for name in ("upper", "capacity", "separated")
        )
        stated &= isinstance(found["upper"], Fraction) == isinstance(self.upper, Fraction)
        yield Check("cut", stated, f"its ratio is {number_text(found['upper'])}")
        loading = Loading(Fraction(0), np.zeros(len(graph.csr.indices)))
        if self.flow is not None:
            loading = self.flow.loading(problem, run)
        carried = f"the flow carries {decimal_text(loading.throughput, 'down')} times the demands"
        yield Check("throughput", self.throughput <= loading.throughput, carried)
        full = [graph.vertices(edge).tolist() for edge in saturated_edges(graph, loading)]
        same = full == [graph.vertices(edge).tolist() for edge in self.saturated]
        yield Check("saturated", same, f"the flow fills {counted(len(full), 'edge')}")
        most = min(value, self.lengths.check(problem, HINTS, run).value if self.lengths else value)
        detail = f"at most {decimal_text(most, 'up')} times the demands fit"
        yield Check("most throughput", self.most_throughput >= most, detail)
        bound = separations.search(problem, Fraction(self.lower), loading, run).value
        detail = f"no cut is below {decimal_text(bound, 'down')}"
        yield Check("lower bound", self.lower <= bound, detail)

    def _ratio(self) -> str:
        if self.exact:
            return number_text(self.upper)
        return f"between {number_text(self.lower, 'down')} and {number_text(self.upper, 'up')}"

    def _carried(self) -> str:
        least, most = (
            decimal_text(self.throughput, "down"),
            decimal_text(self.most_throughput, "up"),
        )
        return f"{least} times the demands at once, and no more than {most} times"


def stated_cut(problem: DemandProblem, side: Mask) -> dict[str, Any]:
    """Return the fields of a result that follow from its cut."""
    graph, side = problem.graph, side if 2 * side.sum() <= len(side) else ~side
    capacity, separated = cut_weight(graph, side), cut_weight(problem.demands, side)
    return {
        "upper": capacity / separated if problem.rational else round_up(capacity / separated),
        "cut": frozenset(graph.labels_of(side)),
        "capacity": float(capacity),
        "separated": float(separated),
    }


def saturated_edges(graph: Graph, loading: Loading) -> tuple[tuple[Label, Label], ...]:
    """Return the edges that a flow fills, in canonical order."""
    rows, columns = row_of_entries(graph.csr), graph.csr.indices
    full = (rows < columns) & (loading.shares >= FULL)
    return tuple(zip(graph.labels_of(rows[full]), graph.labels_of(columns[full]), strict=True))
