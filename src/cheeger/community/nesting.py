"""Communities within communities: nested partitions at several resolutions."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from cheeger.community.constraints import Constraints, posed_with
from cheeger.community.finder import search
from cheeger.community.partitions import from_user, is_collection, pose_modularity
from cheeger.community.results import Communities, conclude_partition, notices_of
from cheeger.community.search.ensemble import SearchEffort, searched
from cheeger.community.search.regions import separated
from cheeger.core.adjacency import components
from cheeger.core.errors import InputError, one_of
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, circumstances
from cheeger.core.rounding import decimal_text
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted
from cheeger.core.types import Indices, Label, Weight
from cheeger.cuts.coarsening import overlay
from cheeger.io.objects import GraphLike, as_graph
from cheeger.proofs.modularity import ModularityProblem

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_PENALTIES = (Fraction(1, 4), Fraction(1, 2), 1, 2, 4, 8)  # the default resolutions of modularity


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Hierarchy(Certified):
    """Partitions of the vertices, each of which divides the communities of the one before.

    Attributes
    ----------
    levels
        From coarse to fine. Each is a `Communities`, with its own `resolution` and `assignment`.
    """

    levels: tuple[Communities, ...]

    def headline(self) -> str:
        """Count the levels, and the communities of each."""
        counts = ", ".join(f"{level.n_communities:,}" for level in self.levels)
        return f"{counted(len(self.levels), 'nested level')} of {counts} communities"

    def statement(self) -> str:
        """Return the claim, with the terms of each level."""
        levels = "; ".join(f"{level.headline()} ({level.terms()})" for level in self.levels)
        return f"Each of these partitions divides the one before: {levels}."

    def describe(self) -> str:
        """Return a line for each level."""
        lines = (f"  {i}: {one.headline()} ({one.terms()})" for i, one in enumerate(self.levels))
        return "\n".join([f"Found {self.headline()}.", *lines])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw each community as a bar, under the one that holds it."""
        from cheeger.views.communities import plot_levels

        names = [decimal_text(level.resolution) for level in self.levels]
        return plot_levels([level.assignment for level in self.levels], names, ax)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Check each level, and that it nests in the one before."""
        for number, level in enumerate(self.levels):
            for check in level.audit(graph, run):
                yield check._replace(subject=f"{check.subject} of level {number}")
        partitions = [from_user(graph, level.communities) for level in self.levels]
        nested = not graph.n_vertices or all(
            overlay([coarse, fine])[1] == fine.max() + 1 for coarse, fine in pairwise(partitions)
        )
        yield Check("nesting", nested, counted(len(self.levels), "level"))


def hierarchy(
    graph: GraphLike,
    resolutions: Iterable[float] | None = None,
    *,
    effort: str = "default",
    objective: str = "modularity",
    directed: bool | None = None,
    bipartite: Iterable[Label] | None = None,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Hierarchy:
    """Find communities at several resolutions, so that each lies within one of the level above.

    The level nearest to modularity's resolution 1 is searched freely. Coarser levels merge its
    communities, and finer ones divide them.

    Parameters
    ----------
    resolutions
        One for each level, in any order. By default they double from 1/4 to 8, for the Potts model
        times the graph's density, and a level that repeats its neighbour is left out.
    effort, objective, directed, bipartite
        As for `communities`.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> cheeger.hierarchy(nx.ring_of_cliques(8, 4), [0.2, 1])
    <Hierarchy: 2 nested levels of 4, 8 communities>
    """
    with Run(time_limit, progress, seed, threads) as run:
        chosen, held = one_of(SearchEffort, effort, "effort"), as_graph(graph, weight)
        base = pose_modularity(held, 1, None, objective, directed, bipartite)
        if resolutions is None:
            unit = Fraction(decimal_text(1 / (base.penalty or 1), digits=2)) if base.potts else 1
            values = [Fraction(min(unit * penalty, 10**12)) for penalty in _PENALTIES]
        elif not is_collection(resolutions) or not (given := list(resolutions)):
            raise InputError("resolutions must hold a number for each level, such as [0.5, 1, 2]")
        else:
            values = [pose_modularity(held, value).resolution for value in given]
        problems = [replace(base, resolution=value) for value in sorted(set(values))]
        partitions = _nested(problems, chosen, run, distinct=resolutions is None)
        levels = tuple(conclude_partition(*level, run) for level in partitions)
        fields = circumstances(run, notices_of(base))
        return Hierarchy(fingerprint=held.fingerprint, levels=levels, **fields)


def _nested(
    problems: list[ModularityProblem], effort: str, run: Run, distinct: bool
) -> list[tuple[ModularityProblem, Indices]]:
    """Return a partition for each problem, or only those that are `distinct` from the others."""
    tiny = Fraction(1, 10**300)
    distances = [max(problem.penalty, 1 / (problem.penalty + tiny)) for problem in problems]
    middle, rng = distances.index(min(distances)), run.random()
    found = {middle: search(problems[middle], effort, rng, run.share(0.5 if problems[1:] else 1))}
    repeats = set()
    for number in [*reversed(range(middle)), *range(middle + 1, len(problems))]:
        level, objective, _ = posed_with(problems[number], Constraints())
        known = found[number + (1 if number < middle else -1)]
        own = run.share(1 / (len(problems) - len(found)), quiet=True)
        run.report(f"level {len(found) + 1} of {len(problems)}")
        if not level.size:
            community = known
        elif number < middle:
            coarse = level.coarsened(known, run.unlimited())
            community = searched(coarse, objective, effort, rng, own).take(known)
        else:
            level = separated(level, known)
            community = searched(level, objective, effort, rng, own)
        found[number] = components(level.csr, community)[1]
        if distinct and np.array_equal(found[number], known):
            repeats.add(number)
    return [(problems[number], found[number]) for number in sorted(found.keys() - repeats)]
