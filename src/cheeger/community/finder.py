"""Finding communities."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.random import Generator

from cheeger.community.constraints import Constraints, pose_constraints, pose_count, posed_with
from cheeger.community.partitions import is_collection, placed, pose_modularity, without_gaps
from cheeger.community.results import Communities, conclude_partition
from cheeger.community.search.ensemble import SearchEffort, evolve, scored, searched
from cheeger.community.search.objective import posed, score
from cheeger.core.adjacency import components
from cheeger.core.errors import InputError, one_of
from cheeger.core.graph import Graph
from cheeger.core.run import Listener, Run
from cheeger.core.text import listed
from cheeger.core.types import Indices, Label, Weight
from cheeger.cuts.coarsening import project, renumber
from cheeger.io.objects import GraphLike, as_graph
from cheeger.io.values import numbers_by_vertex, vertex_set
from cheeger.proofs.modularity import ModularityProblem

_WORTH_EVOLVING = range(14, 2000)  # vertices: the bound comes close, and recombining costs less
_NONE = Constraints()


def communities(
    graph: GraphLike,
    effort: str = "default",
    resolution: float = 1,
    *,
    objective: str = "modularity",
    directed: bool | None = None,
    bipartite: Iterable[Label] | None = None,
    initial: Any = None,
    fixed: Any = None,
    n_communities: int | None = None,
    max_communities: int | None = None,
    min_size: int | None = None,
    max_size: int | None = None,
    bound: bool = False,
    stability: bool = False,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Communities:
    """Partition the vertices into communities of high `modularity`, or of another objective.

    Parameters
    ----------
    effort
        ``"fast"`` runs two multilevel cycles. ``"default"`` runs several and recombines them,
        or on a dozen vertices tries every partition.
        ``"best"`` goes on recombining until the time limit, or until it has long gained nothing.
    resolution
        A higher one favours smaller communities.
    objective
        ``"modularity"``, or ``"cpm"`` for the constant Potts model, in which the resolution is the
        density that a community must exceed.
    directed
        Whether directions count. By default they do if the input says that it is directed. With
        True, the rows of an edge list and the entries of a matrix are arcs too.
    bipartite
        The vertices of one side, for Barber's modularity: only pairs across the sides count.
    initial
        A partition to start from, in any form that `modularity` takes. The vertices that it leaves
        out start alone.
    fixed
        The vertices that keep their community in `initial`, listed or marked True; or a mapping
        from some vertices to names of communities. Those of one community stay together, and apart
        from the others.
    n_communities, max_communities
        Exactly so many communities, or at most so many.
    min_size, max_size
        The fewest and the most vertices in a community.
    bound
        Whether to spend the remaining time on an upper bound for all partitions.
    stability
        Whether to measure `confidence` and `null_modularity`, by some twenty further searches.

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
        chosen, held = one_of(SearchEffort, effort, "effort"), as_graph(graph, weight)
        most = pose_count(n_communities, max_communities)
        problem = pose_modularity(held, resolution, most, objective, directed, bipartite)
        start = None if initial is None else placed(held, initial, "initial")
        groups = None if fixed is None else _fixed_groups(held, fixed, start)
        limits = pose_constraints(problem, n_communities is not None, min_size, max_size, groups)
        return find_communities(problem, run, chosen, bound, limits, start, stability)


def _fixed_groups(graph: Graph, fixed: Any, initial: Indices | None) -> Indices | None:
    """Number the vertices that are fixed together, and give the others -1."""
    by_name = hasattr(fixed, "iloc") or (isinstance(fixed, Mapping) and not hasattr(fixed, "data"))
    if is_collection(fixed) and not by_name:  # as NetworkX's nodes are, though a mapping
        fixed = list(fixed)
    values = fixed.values() if isinstance(fixed, Mapping) else fixed
    if is_collection(fixed) and {type(value) for value in values} in ({bool}, {np.bool_}):
        fixed, by_name = graph.labels_of(numbers_by_vertex(graph, fixed, "fixed") > 0), False
    if by_name:
        groups = placed(graph, fixed, "fixed")
    elif initial is None:
        raise InputError("fixed needs initial, unless it maps vertices to their communities")
    else:
        marked = vertex_set(graph, fixed, "fixed")
        if (lost := marked & (initial < 0)).any():
            names = listed(graph.labels_of(lost), 5)
            raise InputError(f"fixed names vertex {names}, which initial puts in no community")
        groups = without_gaps(np.where(marked, initial, -1))
    return groups if (groups >= 0).any() else None


def find_communities(
    problem: ModularityProblem,
    run: Run,
    effort: str = "default",
    bound: bool = False,
    constraints: Constraints = _NONE,
    initial: Indices | None = None,
    stability: bool = False,
) -> Communities:
    """Answer a problem as `communities` does."""
    rng, stages = run.random(), 1 + bool(bound) + bool(stability)
    own = run.share(1 / stages) if stages > 1 else run
    community = search(problem, effort, rng, own, bound, constraints, initial)
    if not bound:
        found = conclude_partition(problem, community, run, constraints=constraints)
    else:
        own = run.share(0.5) if stability else run
        found = with_bound(problem, community, rng, own, constraints=constraints)
    if stability:
        from cheeger.community.stability import with_stability

        found = with_stability(found, problem, constraints, effort == SearchEffort.FAST, run)
    run.report("done", found.quality)
    return found


def search(
    problem: ModularityProblem,
    effort: str,
    rng: Generator,
    run: Run,
    to_bound: bool = False,
    constraints: Constraints = _NONE,
    initial: Indices | None = None,
) -> Indices:
    """Return the community of each vertex. A partition `to_bound` is worth a little more work."""
    level, objective, group = posed_with(problem, constraints)
    if not level.size:
        return np.empty(0, np.int32)
    start = None if initial is None else _starting_partition(initial, constraints.fixed)
    if start is not None and group is not None:
        start = project(start, group, level.size)
    own = run.share(quiet=True) if problem.potts else run  # its value is not the user's quality
    community = searched(level, objective, effort, rng, own, start)
    if (
        to_bound
        and effort == SearchEffort.DEFAULT
        and start is None
        and level.size in _WORTH_EVOLVING
    ):
        found = scored(level, community, objective, run)
        community = evolve(level, found, objective, rng, own.share(0.4), 4).community
    community = community if group is None else community.take(group)
    return _connected(problem, community) if constraints.allow_splitting else community


def _starting_partition(initial: Indices, fixed: Indices | None) -> Indices:
    """Fill in the vertices that have no community, and put the fixed ones where they must be."""
    n = len(initial)
    start = np.where(initial < 0, np.arange(n, 2 * n, dtype=np.int32), initial)
    if fixed is not None:
        # A group stays where one of its vertices starts, unless an earlier group is there.
        home = project(start[fixed >= 0], fixed[fixed >= 0], int(fixed.max()) + 1)
        apart = np.arange(2 * n, 2 * n + len(home), dtype=np.int32)
        first = np.unique(home, return_index=True)[1]
        apart[first] = home[first]
        start = np.where(fixed < 0, start, apart[fixed])
    renumber(start)
    return start


def with_bound(
    problem: ModularityProblem,
    community: Indices,
    rng: Generator,
    run: Run,
    enough: float = -np.inf,
    constraints: Constraints = _NONE,
    lean: bool = False,
) -> Communities:
    """Bound the objective, and keep the certificate's own partition if it is allowed and no worse.

    The bound knows of no constraints, so it starts from a partition that is free of them. A `lean`
    one keeps to methods of little memory.
    """
    from cheeger.community.bounds.strategy import prove

    free = community
    if constraints.binding:
        free = better(problem, search(problem, "default", rng, run.share(0.2), True), free, run)
    certificate, bound, anchor = prove(problem, free, rng, run, enough, lean)
    if not constraints.binding:
        community = better(problem, community, _connected(problem, anchor), run)
    return conclude_partition(problem, community, run, (certificate, bound), constraints)


def better(problem: ModularityProblem, first: Indices, second: Indices, run: Run) -> Indices:
    """Return `second`, unless `first` is better by more than rounding."""
    level, objective = posed(problem)
    if not objective.total:
        return first
    lead = score(level, first, objective, run) - score(level, second, objective, run)
    return first if lead > 1e-14 * (1 + objective.resolution) else second


def _connected(problem: ModularityProblem, community: Indices) -> Indices:
    """Split communities into connected ones, which never lowers the value, if that is allowed."""
    return community if problem.limit else components(problem.graph.csr, community)[1]
