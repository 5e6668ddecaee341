"""Telling graphs of very high modularity from graphs of very low modularity."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING

import numpy as np

from cheeger.community.finder import better, search, with_bound
from cheeger.community.partitions import from_user
from cheeger.community.peeling import PeelingCase, PeelingParameters, split_in_two
from cheeger.community.rank import checked_threshold
from cheeger.community.results import Communities, conclude_partition, weights_text
from cheeger.community.search.objective import level_of
from cheeger.community.sets.subspace import Directions
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, circumstances
from cheeger.core.rounding import as_written, decimal_text, round_down
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted
from cheeger.core.types import Label, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.proofs.modularity import ModularityProblem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_VERDICTS = {
    (True, False): "high",
    (False, True): "low",
    (True, True): "between",
    (False, False): "undecided",
}


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ModularityGap(Certified):
    """Whether the greatest modularity is at least 1 − ε or at most ε, if it is one of the two.

    Attributes
    ----------
    lower
        The modularity of `partition`, rounded down. Above ε it rules out "at most ε".
    partition
        The best partition found. Its bound, `upper`, rules out "at least 1 − ε" if below that.
    case
        The case that the algorithm ended in: ``"I"``, ``"II(a)"`` or ``"II(b)"``.
    side, split_modularity
        One side of the algorithm's own split into two, and the split's modularity, rounded down.
    peeled_sets
        How many small sets it peeled.
    directions
        How it searched the subspace, or None if it did not.
    """

    derived = ("verdict", "decided_by", "upper", "guarantee")

    epsilon: Fraction
    lower: float
    case: PeelingCase
    side: frozenset[Label]
    split_modularity: float
    peeled_sets: int
    directions: Directions | None
    partition: Communities

    @property
    def upper(self) -> float:
        """No partition has a greater modularity."""
        return 1.0 if self.partition.upper is None else self.partition.upper

    @property
    def guarantee(self) -> Guarantee:
        """How far `upper` can be trusted."""
        return self.partition.guarantee or Guarantee.PROVED

    @property
    def verdict(self) -> str:
        """``high`` if low is ruled out, ``low`` if high is, ``between`` or ``undecided``."""
        return _VERDICTS[self.lower > self.epsilon, self.upper < 1 - self.epsilon]

    @property
    def decided_by(self) -> str | None:
        """The case whose split exceeds ε, or else ``search`` or ``bound``, for what decided."""
        if self.split_modularity > self.epsilon:
            return f"case {self.case}"
        return {"undecided": None, "low": "bound"}.get(self.verdict, "search")

    def headline(self) -> str:
        """Give the verdict."""
        return f"{self.verdict} at ε = {decimal_text(self.epsilon)}"

    def statement(self) -> str:
        """Return the verdict, with the interval that it follows from."""
        low, high = decimal_text(self.epsilon), decimal_text(1 - self.epsilon, digits=12)
        meaning = {
            "high": f"it is above {low}",
            "low": f"it is below {high}",
            "between": f"it is above {low} and below {high}",
            "undecided": f"it may be at most {low} or at least {high}",
        }[self.verdict]
        interval = f"{decimal_text(self.lower, 'down')} and {decimal_text(self.upper, 'up')}"
        return (
            f"The verdict is {self.verdict}: {weights_text(self.partition.weighted)}, the greatest "
            f"modularity lies between {interval} ({self.guarantee}), so {meaning}."
        )

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        how = f", sweeping the subspace ({self.directions})," if self.directions else ""
        return (
            f"{self.statement()}\n"
            f"Case {self.case} peeled {counted(self.peeled_sets, 'set')} and{how} gave a split of "
            f"modularity {decimal_text(self.split_modularity, 'down')}."
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the interval between the two ranges in question."""
        from cheeger.views.communities import plot_gap

        return plot_gap(self.lower, self.upper, float(self.epsilon), self.headline(), ax)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Score both partitions exactly, and check the bound."""
        problem, partition = ModularityProblem(graph), self.partition
        plain = partition.plain and partition.fingerprint == self.fingerprint
        yield Check(
            "question", plain and 0 < self.epsilon < 0.5, "plain modularity, and ε in range"
        )
        yield from partition.audit(graph, run)
        for name, stated, community in (
            ("lower", self.lower, from_user(graph, partition)),
            ("split", self.split_modularity, graph.mask(self.side).astype(np.int32)),
        ):
            value = round_down(problem.exact_value(community))
            yield Check(name, stated == value, f"recomputed as {decimal_text(value, 'down', 8)}")


def modularity_gap(
    graph: GraphLike,
    epsilon: float = 0.1,
    *,
    tau: float | None = None,
    rank_exponent: float = 0.3,
    size_exponent: float = 0.9,
    leak: float = 0.2,
    spacing: float | None = None,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> ModularityGap:
    """Decide whether the greatest modularity is at least 1 − `epsilon`, or at most `epsilon`.

    The algorithm of the reference looks for a split into two. The multilevel search then tries to
    improve on it, and an upper bound is sought unless the partition reaches 1 − `epsilon`.

    Parameters
    ----------
    tau
        The threshold of the rank. By default 1 − √`epsilon`.
    rank_exponent
        The rank of a graph on n vertices is high from n to this power, and 2, upward.
    size_exponent, leak
        A peeled set has at most n to this power vertices, and loses at most `leak` of its volume.
    spacing
        The fineness of the net. By default √(`epsilon` / (1 − `tau`)), held from 0.05 to 0.5.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> gap = cheeger.modularity_gap(nx.caveman_graph(40, 5), 0.05)
    >>> gap.verdict, gap.decided_by
    ('high', 'case II(b)')

    References
    ----------
    B. DasGupta and D. Desai, On a connection between small set expansions and modularity
    clustering, Information Processing Letters 114 (2014).
    """
    with Run(time_limit, progress, seed, threads) as run:
        margin = as_written(epsilon, "epsilon")
        if not 0 < margin < 0.5:
            raise InputError(f"epsilon must be above 0 and below 1/2, not {epsilon!r}")
        threshold = 1 - max(math.sqrt(margin), 1e-8) if tau is None else checked_threshold(tau)
        if spacing is None:
            spacing = float(np.clip(math.sqrt(margin / (1 - threshold)), 0.05, 0.5))
        given = (rank_exponent, size_exponent, leak, spacing)
        checked = map(_in_unit_interval, given, PeelingParameters._fields[1:])
        constants = PeelingParameters(threshold, *checked)
        return decide_gap(as_graph(graph, weight), margin, constants, run)


def decide_gap(
    graph: Graph, epsilon: Fraction, constants: PeelingParameters, run: Run
) -> ModularityGap:
    """Answer as `modularity_gap` does."""
    problem, rng = ModularityProblem(graph), run.random()
    split = split_in_two(level_of(graph), constants, rng, run.share(0.5))
    halves = np.zeros(graph.n_vertices, np.int32)
    halves[split.side] = 1
    community = better(problem, halves, search(problem, "default", rng, run.share(0.4)), run)
    if (lower := problem.exact_value(community)) < 1 - epsilon:
        enough = round_down(1 - epsilon if lower > epsilon else epsilon)
        partition = with_bound(problem, community, rng, run, enough)
        lower = problem.exact_value(from_user(graph, partition))
    else:
        partition = conclude_partition(problem, community, run)
    return ModularityGap(
        fingerprint=graph.fingerprint,
        epsilon=epsilon,
        lower=round_down(lower),
        case=split.case,
        side=frozenset(graph.labels_of(split.side)),
        split_modularity=round_down(problem.exact_value(halves)),
        peeled_sets=split.peeled_sets,
        directions=split.directions,
        partition=partition,
        **circumstances(run, graph.notices),
    )


def _in_unit_interval(value: object, name: str) -> float:
    if not 1e-9 <= (number := as_written(value, name)) <= 1:
        raise InputError(f"{name} must be above 0 and at most 1, not {value!r}")
    return float(number)
