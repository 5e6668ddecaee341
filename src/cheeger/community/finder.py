"""Finding communities."""

from enum import StrEnum

import numpy as np

from cheeger.community.partitions import Problem
from cheeger.community.results import Communities, described
from cheeger.community.search.cycle import first_partition
from cheeger.community.search.ensemble import consensus, evolve
from cheeger.community.search.moves import Crew, new_crew
from cheeger.core.adjacency import components
from cheeger.core.errors import one_of
from cheeger.core.run import Listener, Run
from cheeger.core.types import Indices, Weight
from cheeger.io.objects import GraphLike, as_graph

_WORTH_EVOLVING = range(50, 2000)  # vertices: the bound comes close, and recombining costs less


class Effort(StrEnum):
    """How hard to search."""

    FAST = "fast"
    DEFAULT = "default"
    BEST = "best"


def communities(
    graph: GraphLike,
    effort: str = "default",
    resolution: float = 1,
    *,
    max_communities: int | None = None,
    bound: bool = False,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Communities:
    """Partition the vertices into communities of high `modularity`.

    Parameters
    ----------
    effort
        ``"fast"`` runs one multilevel cycle. ``"default"`` runs several and recombines them.
        ``"best"`` goes on recombining until the time limit, or until it has long gained nothing.
    resolution
        Above 1 it favours smaller communities, and below 1 larger ones.
    max_communities
        The most communities allowed. Without it, every community is connected.
    bound
        Whether to spend the remaining time on an upper bound for all partitions.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> found = cheeger.communities(nx.karate_club_graph(), weight=None, bound=True)
    >>> found, found.exact
    (<Communities: 4 communities of modularity 0.4198>, True)

    References
    ----------
    V. Traag, L. Waltman and N. van Eck, From Louvain to Leiden: guaranteeing well-connected
    communities, Scientific Reports 9 (2019).
    """
    with Run(time_limit, progress) as run:
        level_of_effort = one_of(Effort, effort, "effort")
        crew = new_crew(seed, threads, run)
        problem = Problem.checked(as_graph(graph, weight), resolution, max_communities)
        searching = run.share(0.5) if bound else run
        community = search(problem, level_of_effort, crew._replace(run=searching), bound)
        upper, certificate = None, None
        if bound:
            from cheeger.community.bounds.prover import prove

            upper, certificate, anchor = prove(problem, community, crew)
            community = better(problem, community, tidied(problem, anchor))
        value = problem.value(community, crew.threads)
        run.report("done", value)
        return described(
            problem,
            community,
            value,
            upper,
            certificate=certificate,
            max_communities=None if max_communities is None else int(max_communities),
            interrupted=run.interrupted,
        )


def search(problem: Problem, effort: Effort, crew: Crew, to_bound: bool = False) -> Indices:
    """Return the community of each vertex. A partition `to_bound` is worth a little more work."""
    level, objective = problem.level, problem.objective
    if not objective.total:
        return np.arange(level.size, dtype=np.int32) % (problem.limit or max(level.size, 1))
    if effort is Effort.FAST:
        return tidied(problem, first_partition(level, objective, crew))
    found = consensus(level, objective, crew)
    if effort is Effort.BEST:
        found = evolve(level, found, objective, crew)
    elif to_bound and level.size in _WORTH_EVOLVING:
        found = evolve(level, found, objective, crew._replace(run=crew.run.share(0.4)), 4)
    return tidied(problem, found.community)


def tidied(problem: Problem, community: Indices) -> Indices:
    """Split communities into connected ones, if their number is free."""
    return community if problem.limit else components(problem.level.csr, community)[1]


def better(problem: Problem, first: Indices, second: Indices) -> Indices:
    """Return `second`, unless `first` is better by more than rounding."""
    margin = 1e-14 * float(1 + problem.resolution)
    return first if problem.value(first) > problem.value(second) + margin else second
