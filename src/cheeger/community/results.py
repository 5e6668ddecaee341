"""A partition into communities, with what is known about the best one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from cheeger.community.bounds.certificates import Bound, ModularityCertificate
from cheeger.community.deferred import deferred
from cheeger.community.partitions import Problem, from_user, to_sets
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, evidence
from cheeger.core.rounding import decimal_text, round_up
from cheeger.core.run import Run
from cheeger.core.text import counted, label_key, listed
from cheeger.core.types import Indices, Label

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 8  # communities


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
    certificate: ModularityCertificate | None = evidence(default=None)

    @cached_property
    def membership(self) -> dict[Label, int]:
        """The place of each vertex's community in `communities`."""
        return {label: place for place, part in enumerate(self.communities) for label in part}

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
        gap = decimal_text(Fraction(self.upper) - Fraction(self.modularity), "up", 2)
        upper = decimal_text(self.upper, "up")
        return f"No {rivals} exceeds {upper} ({self.guarantee}), or gains over {gap} on this one."

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        terms = "with weights" if self.weighted else "without weights"
        if self.resolution != 1:
            terms += f", at resolution {decimal_text(self.resolution)}"
        lines = [f"Found {self.headline()} ({terms}).", self.bound_sentence()]
        for place, part in enumerate(self.communities[:_SHOWN]):
            lines.append(
                f"  {place}: {counted(len(part), 'vertex', 'vertices')}: {listed(part, 8)}"
            )
        if self.n_communities > _SHOWN:
            lines.append(f"  and {self.n_communities - _SHOWN:,} more")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """Return the answer as JSON data, with `membership` keyed by each label's text."""
        labels = sorted(self.membership, key=label_key)
        return super().to_dict() | {"membership": {str(v): self.membership[v] for v in labels}}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the sizes of the communities."""
        from cheeger.views.communities import plot_sizes

        return plot_sizes(list(map(len, self.communities)), self.modularity, self.upper, ax)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Score the partition again, and check the certificate of the bound."""
        problem = Problem.checked(graph, self.resolution, self.max_communities)
        community = from_user(graph, self.communities)
        allowed = self.n_communities <= (self.max_communities or graph.n_vertices)
        allowed &= self.weighted == graph.weighted
        yield Check("partition", allowed, counted(self.n_communities, "community", "communities"))
        value = problem.value(community)
        agrees = abs(value - self.modularity) <= 1e-11 * float(1 + problem.resolution)
        yield Check("modularity", agrees, f"recomputed as {decimal_text(value, digits=8)}")
        if self.upper is None:
            return
        if self.certificate is None:
            yield Check("upper", False, "it has no certificate")
            return
        bound = self.certificate.check(problem)
        stands = bound.upper <= self.upper and self.guarantee in (
            bound.guarantee,
            Guarantee.PROBABLE,
        )
        shown = decimal_text(bound.upper, "up", 8)
        yield Check("upper", stands, f"the certificate gives {shown} ({bound.guarantee})")
        if self.exact:
            meets = problem.exact_value(community) == bound.upper
            yield Check("exact", meets, "the partition and the bound, compared as fractions")


def described(
    problem: Problem,
    community: Indices,
    value: float,
    bound: Bound | None = None,
    **fields: Any,
) -> Communities:
    """Return the result for a partition of modularity `value`.

    The modularity and the bound are the same float only if they are the same fraction.
    """
    if bound is not None:
        upper = round_up(bound.upper)
        if upper - value < 1e-9 * (1 + problem.resolution):
            exact = problem.exact_value(community)
            value = (
                upper
                if exact == bound.upper
                else min(float(exact), math.nextafter(upper, -math.inf))
            )
        fields |= {"upper": upper, "guarantee": bound.guarantee}
    later: dict[str, Any] = {
        "fingerprint": partial(getattr, problem.graph, "fingerprint"),
        "weighted": partial(getattr, problem.graph, "weighted"),
        "communities": partial(to_sets, problem.graph, community),
    }
    return Communities(modularity=value, resolution=problem.resolution, **later, **fields)
