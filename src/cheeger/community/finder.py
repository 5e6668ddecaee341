"""Finding communities."""

from enum import StrEnum

import numpy as np
from numpy.random import Generator

from cheeger.community.partitions import pose_modularity
from cheeger.community.results import Communities, conclude_partition
from cheeger.community.search.ensemble import consensus, evolve
from cheeger.community.search.exact import is_tiny
from cheeger.community.search.leiden import first_partition
from cheeger.community.search.objective import posed, score
from cheeger.core.adjacency import components
from cheeger.core.errors import one_of
from cheeger.core.run import Listener, Run
from cheeger.core.types import Indices, Weight
from cheeger.io.objects import GraphLike, as_graph
from cheeger.proofs.modularity import ModularityProblem

_WORTH_EVOLVING = range(50, 2000)  # vertices: the bound comes close, and recombining costs less


class SearchEffort(StrEnum):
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
        ``"fast"`` runs one multilevel cycle. ``"default"`` runs several and recombines them,
        or on a dozen vertices tries every partition.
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
    with Run(time_limit, progress, seed, threads) as run:
        chosen = one_of(SearchEffort, effort, "effort")
        problem = pose_modularity(as_graph(graph, weight), resolution, max_communities)
        return find_communities(problem, run, chosen, bound)


def find_communities(
    problem: ModularityProblem, run: Run, effort: str = "default", bound: bool = False
) -> Communities:
    """Answer a problem as `communities` does."""
    rng = run.random()
    community = search(problem, effort, rng, run.share(0.5) if bound else run, bound)
    if bound:
        found = with_bound(problem, community, rng, run)
    else:
        found = conclude_partition(problem, community, run)
    run.report("done", found.modularity)
    return found


def search(
    problem: ModularityProblem, effort: str, rng: Generator, run: Run, to_bound: bool = False
) -> Indices:
    """Return the community of each vertex. A partition `to_bound` is worth a little more work."""
    level, objective = posed(problem)
    if not objective.total:
        return np.arange(level.size, dtype=np.int32) % (problem.limit or max(level.size, 1))
    if effort == SearchEffort.FAST:
        return _connected(problem, first_partition(level, objective, rng, run))
    found = consensus(level, objective, rng, run)
    if effort == SearchEffort.BEST and not is_tiny(level, objective):
        found = evolve(level, found, objective, rng, run)
    elif to_bound and level.size in _WORTH_EVOLVING:
        found = evolve(level, found, objective, rng, run.share(0.4), 4)
    return _connected(problem, found.community)


def with_bound(
    problem: ModularityProblem,
    community: Indices,
    rng: Generator,
    run: Run,
    enough: float = -np.inf,
) -> Communities:
    """Bound the modularity, and keep the certificate's own partition unless it is worse."""
    from cheeger.community.bounds.strategy import prove

    certificate, bound, anchor = prove(problem, community, rng, run, enough)
    community = better(problem, community, _connected(problem, anchor), run)
    return conclude_partition(problem, community, run, (certificate, bound))


def better(problem: ModularityProblem, first: Indices, second: Indices, run: Run) -> Indices:
    """Return `second`, unless `first` is better by more than rounding."""
    level, objective = posed(problem)
    lead = score(level, first, objective, run) - score(level, second, objective, run)
    return first if lead > 1e-14 * (1 + objective.resolution) else second


def _connected(problem: ModularityProblem, community: Indices) -> Indices:
    """Split communities into connected ones, which never lowers modularity, if that is allowed."""
    return community if problem.limit else components(problem.graph.csr, community)[1]
