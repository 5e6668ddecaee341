"""A partition into communities, with what is known about the best one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cheeger.community.deferred import deferred
from cheeger.community.partitions import from_user, pose_modularity, to_sets
from cheeger.community.search.objective import posed, score
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, circumstances, evidence
from cheeger.core.rounding import decimal_text, number_text, round_up
from cheeger.core.run import Run
from cheeger.core.text import counted, label_key, listed
from cheeger.core.types import Indices, Label
from cheeger.linalg.hints import HINTS
from cheeger.proofs.bound import Bound
from cheeger.proofs.modularity import ModularityProblem
from cheeger.proofs.modularity_blocks import ModularityCertificate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 8  # communities
_ACCURACY = 1e-11  # of a stated modularity, relative to 1 more than its size


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Communities(Certified):
    """A partition of the vertices.

    Attributes
    ----------
    communities
        Sets of vertices, largest first.
    modularity
        That of this partition, at `resolution`.
    upper
        No partition into at most `max_communities` has a greater modularity. None without a bound.
    guarantee
        How far `upper` can be trusted.
    weighted
        Whether weights other than 1 counted.
    labels
        The vertices, in the input's order.
    """

    derived = ("n_communities", "exact")

    fingerprint: str = deferred()
    communities: list[frozenset[Label]] = deferred()  # noqa: RUF009
    modularity: float
    upper: float | None = None
    guarantee: Guarantee | None = None
    resolution: Fraction = Fraction(1)
    max_communities: int | None = None
    weighted: bool = deferred()
    labels: tuple[Label, ...] = evidence(default=())
    certificate: ModularityCertificate | None = evidence(default=None)

    @cached_property
    def membership(self) -> dict[Label, int]:
        """The place of each vertex's community in `communities`, in the input's order."""
        places = {label: place for place, part in enumerate(self.communities) for label in part}
        order = self.labels or sorted(places, key=label_key)
        return dict.fromkeys(filter(places.__contains__, order), 0) | places

    @property
    def n_communities(self) -> int:
        """The number of communities."""
        return len(self.communities)

    @property
    def exact(self) -> bool:
        """Whether no partition is better, for certain."""
        return self.upper == self.modularity and self.guarantee is Guarantee.PROVED

    def headline(self) -> str:
        """Count the communities, and give their modularity."""
        parts = counted(self.n_communities, "community", "communities")
        return f"{parts} of modularity {decimal_text(self.modularity)}"

    def bound_sentence(self) -> str:
        """Say how much better another partition could be."""
        if self.upper is None:
            return "No bound was asked for; --bound (bound=True) gives one."
        limit = self.max_communities
        rivals = "partition" if limit is None else f"partition into at most {limit:,}"
        if self.exact:
            return f"No {rivals} is better (proved)."
        gap = decimal_text(self.upper - self.modularity + self._error, "up", 2)
        upper = decimal_text(self.upper, "up")
        return f"No {rivals} exceeds {upper} ({self.guarantee}), or gains over {gap} on this one."

    def statement(self) -> str:
        """Return the claim, with its terms."""
        claim = f"The partition has {self.headline()} ({self._terms()})"
        if self.upper is None:
            return f"{claim}."
        return f"{claim}, and n{self.bound_sentence()[1:]}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        lines = [f"Found {self.headline()} ({self._terms()}).", self.bound_sentence()]
        for place, part in enumerate(self.communities[:_SHOWN]):
            lines.append(
                f"  {place}: {counted(len(part), 'vertex', 'vertices')}: {listed(part, 8)}"
            )
        if self.n_communities > _SHOWN:
            lines.append(f"  and {self.n_communities - _SHOWN:,} more")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """Return the answer as JSON data, with `membership` keyed by each label's text."""
        return super().to_dict() | {"membership": {str(v): c for v, c in self.membership.items()}}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the sizes of the communities."""
        from cheeger.views.communities import plot_sizes

        return plot_sizes(list(map(len, self.communities)), self.modularity, self.upper, ax)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Score the partition again, and check the certificate of the bound."""
        problem = pose_modularity(graph, self.resolution, self.max_communities)
        community, n = from_user(graph, self.communities), graph.n_vertices
        whole = all(self.communities) and sum(map(len, self.communities)) == n
        allowed = self.n_communities <= (self.max_communities or n)
        parts = counted(self.n_communities, "community", "communities")
        yield Check("partition", whole and allowed, parts)
        yield Check("weights", self.weighted == graph.weighted, weights_text(graph.weighted))
        value = problem.exact_value(community)
        agrees = abs(value - self.modularity) <= self._error < math.inf
        yield Check("modularity", agrees, f"recomputed as {decimal_text(value, digits=8)}")
        if self.upper is None:
            return
        if self.certificate is None:
            yield Check("upper", False, "it has no certificate")
            return
        bound = self.certificate.check(problem, HINTS, run)
        trusted = self.guarantee in (bound.guarantee, Guarantee.PROBABLE)
        detail = f"the certificate gives {decimal_text(bound.value, 'up', 8)} ({bound.guarantee})"
        yield Check("upper", trusted and bound.value <= self.upper, detail)
        if self.exact:
            yield Check("exact", value == bound.value, "the partition and the bound, as fractions")

    @property
    def _error(self) -> float:
        return _ACCURACY * (1 + abs(self.modularity))

    def _terms(self) -> str:
        resolution = f", at resolution {number_text(self.resolution)}"
        return weights_text(self.weighted) + (resolution if self.resolution != 1 else "")


def weights_text(weighted: bool) -> str:
    """Say whether weights counted."""
    return "with weights" if weighted else "without weights"


def conclude_partition(
    problem: ModularityProblem,
    community: Indices,
    run: Run,
    certified: tuple[ModularityCertificate, Bound] | None = None,
) -> Communities:
    """Return the result for a partition.

    The modularity and the bound are the same float only if they are the same fraction.
    """
    graph, (level, objective) = problem.graph, posed(problem)
    value, fields = score(level, community, objective, run), circumstances(run, graph.notices)
    if certified is not None:
        certificate, bound = certified
        upper = round_up(bound.value)
        if upper - value < 1e-9 * (1 + problem.resolution):
            exact = problem.exact_value(community)
            value = min(float(exact), math.nextafter(upper, -math.inf))
            if exact == bound.value:  # more time would not do better
                value, fields["timed_out"] = upper, run.interrupted
        fields |= {"upper": upper, "guarantee": bound.guarantee, "certificate": certificate}
    fields |= {
        "fingerprint": partial(getattr, graph, "fingerprint"),
        "weighted": partial(getattr, graph, "weighted"),
        "communities": partial(to_sets, graph, community),
    }
    return Communities(
        modularity=value,
        resolution=problem.resolution,
        max_communities=problem.max_communities,
        labels=graph.labels,
        **fields,
    )
