"""The answer of `strengthen`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from cheeger.core.assemble import assemble
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, evidence
from cheeger.core.rounding import number_text
from cheeger.core.run import Run
from cheeger.core.text import counted, printable
from cheeger.core.types import Label
from cheeger.expansion.results import Constant, decide
from cheeger.proofs.measures import Measure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EDGES_NAMED = 20


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Strengthened(Certified):
    """A graph with new edges, and its constant.

    Attributes
    ----------
    added
        The new edges, each of weight `new_weight`.
    graph, after
        The graph with them, and its edge expansion.
    reached
        Whether that is proved to be at least `target`; None if there was no target.
    """

    added: tuple[tuple[Label, Label], ...]
    new_weight: Fraction
    target: Fraction | None
    reached: bool | None
    after: Constant
    graph: Graph = evidence()

    @property
    def falls_short(self) -> bool:
        """Whether the search ran to its end, and its best plan has a cut below the target."""
        return self.target is not None and self.after.upper < self.target and not self.timed_out

    def statement(self) -> str:
        """Return the whole claim in one sentence."""
        edges = f"{counted(len(self.added), 'new edge')} of weight {number_text(self.new_weight)}"
        after = self.after.statement().removeprefix("The").removesuffix(".")
        if self.target is not None and self.reached:
            after += f", which reaches {number_text(self.target)}"
        return f"With {edges}, the{after}."

    def headline(self) -> str:
        """Return the number of edges and the constant."""
        return f"{counted(len(self.added), 'edge')} added, {self.after.headline()}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        named = [f"{printable(u)}–{printable(v)}" for u, v in self.added[:_EDGES_NAMED]]
        if len(self.added) > _EDGES_NAMED:
            named[-1] += f" and {len(self.added) - _EDGES_NAMED:,} more"
        lines = [
            f"Add {counted(len(self.added), 'edge')}: {', '.join(named)}."
            if named
            else "Add no edge."
        ]
        if self.target is not None:
            lines.append(f"{self._outcome()} the target of {number_text(self.target)}.")
        return "\n".join([*lines, self.after.describe()])

    def _outcome(self) -> str:
        if self.reached:
            return "That reaches"
        if self.timed_out:
            return "The search was stopped before it reached"
        return "That falls short of" if self.falls_short else "That is not shown to reach"

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the interval of the new constant."""
        return self.after.plot(ax)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Add the edges again, and check the constant of the graph that they make."""
        edges = [(graph.vertex(u), graph.vertex(v)) for u, v in self.added]
        stronger = with_edges(graph, edges, self.new_weight)
        same = stronger.fingerprint == self.graph.fingerprint == self.after.fingerprint
        yield Check("added edges", same, "with the given graph, they must make the stored one")
        if self.after.measure is not Measure.EDGE:
            yield Check("after", False, f"it is the {self.after.name}, not the edge expansion")
        if same:
            yield from self.after.audit(stronger, run)
        follows = self.reached is reaches(self.after, self.target)
        yield Check("reached", follows, "it must follow from the lower bound")


def reaches(after: Constant, target: Fraction | None) -> bool | None:
    """Say whether a constant is proved to be at least the target, if there is one."""
    if target is None:
        return None
    return decide(target, Fraction(after.lower), Fraction(after.upper), after.guarantee) is True


def with_edges(graph: Graph, edges: Sequence[tuple[int, int]], weight: Fraction) -> Graph:
    """Return a graph with further edges, whose ends are given by canonical number."""
    sources, targets, weights = graph.edge_arrays()
    new = graph.order[np.array(edges, np.intp).reshape(-1, 2)]
    whole = weight.denominator == 1
    value = np.array(int(weight) if whole else float(weight), object if weight >= 2**63 else None)
    return assemble(
        graph.labels,
        np.concatenate([sources, new[:, 0]]),
        np.concatenate([targets, new[:, 1]]),
        np.concatenate([weights, value.repeat(len(new))]),
        parallel="sum",
        order=graph.order,
        name=graph.name,
    )
