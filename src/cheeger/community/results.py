"""A partition into communities, with what is known about the best one."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from cheeger.community.constraints import Constraints
from cheeger.community.deferred import deferred
from cheeger.community.partitions import (
    ObjectiveName,
    by_size,
    from_user,
    pose_modularity,
    quality_of,
    to_sets,
)
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, circumstances, evidence
from cheeger.core.rounding import decimal_text, number_text, round_up
from cheeger.core.run import Run
from cheeger.core.text import counted, label_key, listed
from cheeger.core.types import Floats, Indices, Label
from cheeger.linalg.hints import HINTS
from cheeger.proofs.bound import Bound
from cheeger.proofs.modularity import ModularityProblem
from cheeger.proofs.modularity_blocks import ModularityCertificate

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SHOWN = 8  # communities
_ACCURACY = 1e-11  # of a stated quality, relative to 1 more than its size
# To count as structure, modularity must exceed that of random graphs by so many of their standard
# deviations, and by a part of its distance from 0 or 1: more than a longer search would gain.
_DEVIATIONS, _EFFORT = 4, 0.05


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Communities(Certified):
    """A partition of the vertices.

    Attributes
    ----------
    communities
        Sets of vertices, largest first.
    objective, directed, bipartite, resolution
        What was maximised. `quality` is its value.
    modularity
        That of this partition, directed or bipartite as the objective is. It is at `resolution`,
        or at 1 if the objective is the Potts model.
    cpm
        The quality by the Potts model, if that is the objective.
    upper
        No partition into at most `max_communities` has a greater quality, whatever its sizes and
        fixed vertices. None without a bound.
    guarantee
        How far `upper` can be trusted.
    max_communities, exact_count, min_size, max_size, fixed
        The limits that the partition keeps. With `exact_count`, it has `max_communities`.
    confidence
        For each vertex in the input's order, how often it stayed with the bulk of its community
        when the weights were perturbed. Measured, if `stability` was asked for.
    null_modularity, null_deviation
        The mean modularity found on random graphs with the same degrees, and its standard
        deviation. Measured, if `stability` was asked for.
    weighted
        Whether weights other than 1 counted.
    labels
        The vertices, in the input's order.
    """

    derived = ("n_communities", "quality", "exact", "structured", "measured")

    fingerprint: str = deferred()
    communities: list[frozenset[Label]] = deferred()  # noqa: RUF009
    objective: ObjectiveName = ObjectiveName.MODULARITY
    directed: bool = False
    bipartite: frozenset[Label] | None = None
    modularity: float
    cpm: float | None = None
    upper: float | None = None
    guarantee: Guarantee | None = None
    resolution: Fraction = Fraction(1)
    max_communities: int | None = None
    exact_count: bool = False
    min_size: int | None = None
    max_size: int | None = None
    fixed: tuple[frozenset[Label], ...] = ()
    confidence: Floats | None = None
    null_modularity: float | None = None
    null_deviation: float | None = None
    weighted: bool = deferred()
    labels: tuple[Label, ...] = evidence(default=())
    certificate: ModularityCertificate | None = evidence(default=None)

    @cached_property
    def membership(self) -> dict[Label, int]:
        """The place of each vertex's community in `communities`, in the input's order."""
        if "assignment" in vars(self) and self.labels:
            return dict(zip(self.labels, self.assignment.tolist(), strict=True))
        places = {label: place for place, part in enumerate(self.communities) for label in part}
        order = self.labels or sorted(places, key=label_key)
        return dict.fromkeys(filter(places.__contains__, order), 0) | places

    @cached_property
    def assignment(self) -> Indices:
        """The values of `membership`, as an array."""
        return np.fromiter(self.membership.values(), np.int32)

    @property
    def n_communities(self) -> int:
        """The number of communities."""
        known = vars(self).get("assignment")  # which spares building the sets
        return len(self.communities) if known is None else int(known.max(initial=-1)) + 1

    @property
    def quality(self) -> float:
        """The value of the objective."""
        return self.modularity if self.cpm is None else self.cpm

    @property
    def exact(self) -> bool:
        """Whether no partition is better, for certain."""
        return self.upper == self.quality and self.guarantee is Guarantee.PROVED

    @property
    def structured(self) -> bool | None:
        """Whether the modularity is clearly above `null_modularity`, if that was measured."""
        if (null := self.null_modularity) is None:
            return None
        luck = _DEVIATIONS * (self.null_deviation or 0)
        return self.modularity - null > max(luck, _EFFORT * min(abs(null), 1 - null), _ACCURACY)

    @property
    def measured(self) -> tuple[str, ...]:
        """The fields that hold observations, which `verify` does not check."""
        names = "confidence", "null_modularity", "null_deviation", "structured"
        return tuple(name for name in names if getattr(self, name) is not None)

    @property
    def plain(self) -> bool:
        """Whether this is about undirected modularity at resolution 1, over all partitions."""
        usual = self.objective == ObjectiveName.MODULARITY and self.resolution == 1
        undirected = not self.directed and self.bipartite is None
        return usual and undirected and self.max_communities is None

    def headline(self) -> str:
        """Count the communities, and give their quality."""
        parts = counted(self.n_communities, "community", "communities")
        return f"{parts} of {self._objective_text()} {decimal_text(self.quality)}"

    def terms(self) -> str:
        """Say whether weights counted, and at what resolution."""
        resolution = f", at resolution {number_text(self.resolution)}"
        usual = self.resolution == 1 and self.cpm is None
        return weights_text(self.weighted) + ("" if usual else resolution)

    def bound_sentence(self) -> str:
        """Say how much better another partition could be."""
        if self.upper is None:
            return "No bound was asked for; --bound (bound=True) gives one."
        limit = self.max_communities
        rivals = "partition" if limit is None else f"partition into at most {limit:,}"
        sized = self.min_size is not None or self.max_size is not None
        if ignored := ["limits on size"] * sized + ["fixed vertices"] * bool(self.fixed):
            rivals += f", even without the {' and '.join(ignored)},"
        if self.exact:
            return f"No {rivals} is better (proved)."
        gap = decimal_text(self.upper - self.quality + _error(self.quality), "up", 2)
        upper = decimal_text(self.upper, "up")
        return f"No {rivals} exceeds {upper} ({self.guarantee}), or gains over {gap} on this one."

    def statement(self) -> str:
        """Return the claim, with its terms."""
        claim = f"The partition has {self.headline()} ({self.terms()})"
        if self.upper is None:
            return f"{claim}."
        return f"{claim}, and n{self.bound_sentence()[1:]}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        lines = [f"Found {self.headline()} ({self.terms()}).", self.bound_sentence()]
        lines += self._stability_sentences()
        if self.exact_count and (alone := sum(len(part) == 1 for part in self.communities)):
            lines.append(
                f"Single vertices make up {alone:,} of the communities; "
                "a higher resolution or a min_size gives more even ones."
            )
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

        sizes = list(map(len, self.communities))
        return plot_sizes(sizes, self._objective_text(), self.quality, self.upper, ax)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Score the partition again, and check the certificate of the bound."""
        if not (self.weighted or graph.weighted):  # two arcs may weigh 1 together
            graph = graph.unweighted()
        terms = self.max_communities, self.objective, self.directed, self.bipartite
        problem = pose_modularity(graph, self.resolution, *terms)
        community = from_user(graph, self.communities)
        parts = counted(self.n_communities, "community", "communities")
        yield Check("partition", self._keeps_limits(graph, community), parts)
        weighted = _is_weighted(problem)
        yield Check("weights", self.weighted == weighted, weights_text(weighted))
        value = problem.quality(problem.exact_value(community))
        yield _compared(
            "modularity",
            self.modularity,
            _by_weight(problem).exact_value(community) if problem.potts else value,
        )
        if problem.potts or self.cpm is not None:
            yield _compared("cpm", self.cpm if problem.potts else None, value)
        if self.upper is None:
            return
        if self.certificate is None:
            yield Check("upper", False, "it has no certificate")
            return
        bound = self.certificate.check(problem, HINTS, run)
        upper, trusted = (
            problem.quality(Fraction(bound.value)),
            self.guarantee in (bound.guarantee, Guarantee.PROBABLE),
        )
        detail = f"the certificate gives {decimal_text(upper, 'up', 8)} ({bound.guarantee})"
        yield Check("upper", trusted and upper <= self.upper, detail)
        if self.exact:
            yield Check("exact", value == upper, "the partition and the bound, as fractions")

    def _keeps_limits(self, graph: Graph, community: Indices) -> bool:
        n, sizes = graph.n_vertices, list(map(len, self.communities))
        most = n if self.max_communities is None else self.max_communities
        homes = [set(community[graph.vertices(group)].tolist()) for group in self.fixed]
        return (
            sum(sizes) == n
            and (len(sizes) == most if self.exact_count else len(sizes) <= most)
            and all(max(self.min_size or 1, 1) <= size <= (self.max_size or n) for size in sizes)
            and all(len(home) == 1 for home in homes)
            and len(set().union(*homes)) == len(homes)
        )

    def _objective_text(self) -> str:
        kind = "directed " if self.directed else "" if self.bipartite is None else "bipartite "
        return kind + ("modularity" if self.cpm is None else "CPM quality")

    def _stability_sentences(self) -> Iterator[str]:
        if self.null_modularity is not None:
            verdict = "stronger than chance" if self.structured else "no structure beyond chance"
            deviation = decimal_text(self.null_deviation or 0, digits=2)
            yield (
                f"Random graphs with the same degrees reach modularity "
                f"{decimal_text(self.null_modularity)} ± {deviation} (measured), so "
                f"{decimal_text(self.modularity)} {'is' if self.structured else 'shows'} {verdict}."
            )
        if self.confidence is not None and len(self.confidence):
            unsure = counted(int((self.confidence <= 0.5).sum()), "vertex", "vertices")
            yield (
                f"With the weights perturbed, a vertex stays with its community "
                f"{self.confidence.mean():.0%} of the time, and {unsure} at most half (measured)."
            )


def _error(value: float) -> float:
    return _ACCURACY * (1 + abs(value))


def _compared(subject: str, stated: float | None, value: Fraction) -> Check:
    agrees = stated is not None and abs(value - stated) <= _error(stated) < math.inf
    return Check(subject, agrees, f"recomputed as {decimal_text(value, digits=8)}")


def weights_text(weighted: bool) -> str:
    """Say whether weights counted."""
    return "with weights" if weighted else "without weights"


def _is_weighted(problem: ModularityProblem) -> bool:
    if not problem.directed or (directions := problem.source.directions) is None:
        return problem.source.weighted
    return bool((directions.rows.weights_or_ones() != 1).any())


def _by_weight(problem: ModularityProblem) -> ModularityProblem:
    """Return the modularity that goes with an objective."""
    return replace(problem, potts=False, resolution=Fraction(1)) if problem.potts else problem


def modularity_of(problem: ModularityProblem, community: Indices, run: Run) -> float:
    """Return what a result gives as its `modularity`."""
    return quality_of(_by_weight(problem), community, run)


def notices_of(problem: ModularityProblem) -> tuple[str, ...]:
    """Return the graph's notices. Those on merged directions are untrue where directions count."""
    graph = problem.source
    if not problem.directed or graph.directions is None:
        return graph.notices
    kept = [notice for notice in graph.notices if notice not in graph.directions.merges]
    graph.directions.distinct(kept)
    return tuple(kept)


def conclude_partition(
    problem: ModularityProblem,
    community: Indices,
    run: Run,
    certified: tuple[ModularityCertificate, Bound] | None = None,
    constraints: Constraints | None = None,
) -> Communities:
    """Return the result for a partition.

    The quality and the bound are the same float only if they are the same fraction.
    """
    graph, community = problem.source, by_size(community)
    quality, fields = quality_of(problem, community, run), circumstances(run, notices_of(problem))
    if certified is not None:
        certificate, bound = certified
        upper = round_up(problem.quality(Fraction(bound.value)))
        if upper - quality < 1e-9 * (1 + problem.resolution + abs(upper)):
            exact = problem.exact_value(community)
            quality = min(float(problem.quality(exact)), math.nextafter(upper, -math.inf))
            if exact == bound.value:  # more time would not do better
                quality, fields["timed_out"] = upper, run.interrupted
        fields |= {"upper": upper, "guarantee": bound.guarantee, "certificate": certificate}
    if constraints is not None and constraints.binding:
        fixed = () if constraints.fixed is None else tuple(to_sets(graph, constraints.fixed))
        fields |= constraints._asdict() | {"fixed": fixed}
    fields |= {
        "fingerprint": partial(getattr, graph, "fingerprint"),
        "weighted": partial(_is_weighted, problem),
        "communities": partial(to_sets, graph, community),
    }
    found = Communities(
        objective=ObjectiveName.CPM if problem.potts else ObjectiveName.MODULARITY,
        directed=problem.directed,
        bipartite=None if problem.side is None else frozenset(graph.labels_of(problem.side)),
        modularity=modularity_of(problem, community, run) if problem.potts else quality,
        cpm=quality if problem.potts else None,
        resolution=problem.resolution,
        max_communities=problem.max_communities,
        labels=graph.labels,
        **fields,
    )
    vars(found)["assignment"] = community.take(graph.rank)  # which spares building the sets
    return found
