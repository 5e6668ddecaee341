"""Finding a size profile."""

import math
from collections.abc import Iterable
from dataclasses import replace
from fractions import Fraction

import numpy as np

from cheeger.core.graph import Graph
from cheeger.core.result import circumstances
from cheeger.core.run import Listener, Run
from cheeger.core.types import Indices, Label, Mask, Weight
from cheeger.cuts.growth import order_through
from cheeger.expansion.exact import tree_of
from cheeger.expansion.interval import Interval, goal_below
from cheeger.expansion.profiles.prefixes import measure_prefixes, pose_profile
from cheeger.expansion.profiles.result import SizeProfile
from cheeger.expansion.results import masses_of
from cheeger.expansion.search.tree import SearchTree, ThresholdSearch
from cheeger.expansion.strategy import first_cut, narrow
from cheeger.io.masses import MassesLike
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.hints import HINTS
from cheeger.proofs.bound import Bound
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.exhaustive import MAX_VERTICES, Exhaustive, on_trust
from cheeger.proofs.profiles import ProfileProblem, last_members
from cheeger.proofs.sizes import BoundBySize, SizeBound

_SMALL = 128  # vertices: the exhaustive search goes first
_MEDIUM = 400  # vertices: it may run to the time limit
_BRIEF_WORK = 1_000_000  # for one size
_GROWTH_WORK = 20_000_000  # entries visited by all restarts together
_MOST_RESTARTS = 60
_FIRST_PASSES = 2048  # of a routing between all pairs
_WORTH_A_ROUND = 1.01  # what a round must gain, on average, for another to follow


def size_profile(
    graph: GraphLike,
    measure: str = "cut",
    terminals: Iterable[Label] | None = None,
    *,
    masses: MassesLike = None,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> SizeProfile:
    """Find the best set of each size, up to half of the vertices, with a lower bound for each.

    `measure` is ``"cut"`` for the weight that leaves the set, or one of the measures of `constant`,
    whose other parameters this shares. With `terminals`, a size counts only those. With `masses`,
    which must be whole, it is a set's mass.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> profile = cheeger.size_profile(nx.petersen_graph())
    >>> profile.upper.tolist(), profile.exact, profile.bisection.size
    ([3.0, 4.0, 5.0, 6.0, 5.0], True, 5)

    References
    ----------
    J. Leskovec, K. Lang, A. Dasgupta and M. Mahoney, Community structure in large networks,
    Internet Mathematics 6 (2009).
    """
    with Run(time_limit, progress, seed, threads) as run:
        graph = as_graph(graph, weight)
        return find_profile(graph, measure, terminals, run, masses, persist=True)[0]


def find_profile(
    graph: Graph,
    measure: str,
    terminals: Iterable[Label] | None,
    run: Run,
    masses: MassesLike = None,
    known: Iterable[Mask] = (),
    persist: bool = False,
) -> tuple[SizeProfile, list[Indices]]:
    """Do the work of `size_profile`, and do no worse than the `known` sets of its graph.

    Return the profile, and its `orders` by the numbers of the vertices.
    Unless it is to `persist`, each method that scales gets one turn.
    """
    profile = pose_profile(graph, measure, terminals, masses)
    search, n = _ProfileSearch(profile, run), profile.problem.graph.n_vertices
    for side in known:
        search.offer_set(side)
    if n <= _SMALL:
        search.settle_sizes(_BRIEF_WORK)
    if len(search.searched) < len(profile.sizes):
        search.apply_scalable_methods()
        if n <= MAX_VERTICES:
            search.settle_sizes(math.inf if n <= _MEDIUM else _BRIEF_WORK)
        if persist:
            search.go_on()
    return search.conclude(graph)


class _ProfileSearch:
    """The best sets and bounds so far."""

    def __init__(self, profile: ProfileProblem, run: Run) -> None:
        self._profile, self._problem, self._run = profile, profile.problem, run
        problem, count = profile.problem, len(profile.sizes)
        self._counts = problem.counts.astype(np.float64)
        self._orders: dict[int, Indices] = {}
        self._sources, self._lengths = np.zeros(count, np.int32), np.zeros(count, np.int32)
        self._upper = np.full(count, np.inf)
        self._constant = Interval(problem, first_cut(problem), run.share(quiet=True))
        self._constant.offer_certificate(Connectivity())
        self._by_size: list[tuple[BoundBySize, SizeBound]] = []
        self._tree: SearchTree | None = None
        self.searched: dict[int, Bound] = {}
        # The lightest terminals alone are the lighter side, so each size that they reach is finite.
        self._offer(np.lexsort((problem.graph.degrees, ~problem.counted)).astype(np.int32))
        self._grow_from(self._constant.side)
        self._fill_in(np.isinf(self._upper), run.unlimited())

    def offer_set(self, side: Mask) -> None:
        """Keep a set, or else the rest if that is smaller, if it is the best of its size."""
        smaller = side if 2 * self._counts[side].sum() <= self._counts.sum() else ~side
        self._offer(np.flatnonzero(smaller).astype(np.int32))

    def settle_sizes(self, most_work: float) -> None:
        """Search each size exhaustively, smallest first, until one takes over `most_work`."""
        for index in range(len(self.searched), len(self._upper)):
            self._run.report(f"size {index + 1} of {len(self._upper)}")
            if self._run.expired or not self._settle(index, most_work):
                return

    def apply_scalable_methods(self) -> None:
        """Take sets and bounds from the constant, eigenvectors, routing and bisections."""
        problem, run = self._problem, self._run
        self._constant = self._constant.fork(run.share(0.3, quiet=True))
        if not run.expired or len(problem.csr.indices) <= _BRIEF_WORK:
            narrow(self._constant, exhaust=False)
            self._grow_from(self._constant.side)
        self._offer_pockets(run.share(0.2))
        self._restart(run.share(0.4))
        if self._counts.max() > 1:
            self._fill_in(np.arange(len(self._upper)) >= len(self.searched), run.share(0.2))
        if problem.graph.components[0] == 1 and not problem.by_vertex:
            self._bound_by_size(run)

    def go_on(self) -> None:
        """Repeat with twice the effort, for as long as a round gains or lacks the time to end."""
        problem, effort, gaining = self._problem, 1, True
        while gaining and len(self.searched) < len(self._upper) and not self._run.expired:
            effort, run, upper, routed = 2 * effort, self._run.share(), self._upper.copy(), 0.0
            if problem.graph.components[0] == 1 and not problem.by_vertex:
                routed = self._route(run.share(0.6), effort * _FIRST_PASSES)
            cutting = run.share(0.7)
            for turn in range(effort):
                self._restart(cutting, effort + turn)
            if len(problem.counted) <= MAX_VERTICES:
                self.settle_sizes(effort * _BRIEF_WORK)
            cut = np.divide(upper, self._upper, out=np.ones(len(upper)), where=self._upper > 0)
            gaining = run.timed_out or max(routed, cut.mean()) >= _WORTH_A_ROUND

    def conclude(self, graph: Graph) -> tuple[SizeProfile, list[Indices]]:
        """Freeze the profile, keeping only as much of each order as some size uses."""
        problem, proof = self._problem, self._constant.proof
        assert proof is not None
        bounds = self._profile.bounds(proof[1], self._by_size, self.searched)
        used, sources = np.unique(self._sources, return_inverse=True)
        orders = [self._orders[key][: self._lengths[self._sources == key].max()] for key in used]
        result = SizeProfile(
            **circumstances(self._run, graph.notices),
            fingerprint=graph.fingerprint,
            measure=self._profile.quantity,
            terminals=problem.terminals_in(graph),
            masses=masses_of(problem),
            weighted=graph.weighted and not problem.by_vertex,
            lower=bounds,
            upper=self._upper,
            orders=tuple(tuple(problem.graph.labels_of(order)) for order in orders),
            sources=sources.astype(np.int32),
            lengths=self._lengths,
            searched=np.arange(len(self._upper)) < len(self.searched),
            for_constant=proof[0],
            by_size=tuple(certificate for certificate, _ in self._by_size),
        )
        return replace(result, timed_out=False) if result.exact else result, orders

    def _offer(self, order: Indices, insist: bool = False) -> None:
        """Keep the prefixes of `order` that are the best so far; on insisting, all of it too."""
        sizes, values = measure_prefixes(self._profile, order)
        ends = np.flatnonzero((sizes >= 1) & (sizes <= self._profile.sizes[-1]))
        indices = self._profile.sizes.searchsorted(sizes)
        ends = ends[values[ends] < self._upper[indices[ends]]]
        ends = ends[np.argsort(-values[ends], kind="stable")]  # the best of a size is written last
        ends = np.append(ends, len(order) - 1) if insist else ends
        key, places = max(self._orders, default=0) + 1, indices[ends]
        self._upper[places], self._lengths[places] = values[ends], ends + 1
        self._sources[places], self._orders[key] = key, order
        self._orders = {int(kept): self._orders[kept] for kept in np.unique(self._sources) if kept}

    def _grow_from(self, side: Mask) -> None:
        order = order_through(self._problem.csr, side)
        self._offer(order)
        self._offer(order[::-1].copy())

    def _fill_in(self, wanted: Mask, run: Run) -> None:
        """Reach the sizes that unequal masses step over, from as near the best cut as can be."""
        if not wanted.any():
            return
        order = order_through(self._problem.csr, self._constant.side)
        counts = self._problem.counts[order]
        last, steps = last_members(counts).tolist(), counts.tolist()
        for size in self._profile.sizes[wanted].tolist():
            if run.expired:
                return
            members = []
            while size:
                members.append(last[size])
                size -= steps[last[size]]
            self._offer(order[members[::-1]])

    def _settle(self, index: int, most_work: float) -> bool:
        problem, best = self._problem, np.zeros(len(self._counts), np.bool_)
        size = int(self._profile.sizes[index])
        best[self._orders[self._sources[index]][: self._lengths[index]]] = True
        goal = goal_below(problem, least := self._ratio(best))
        if goal > 0:
            search = ThresholdSearch(self._tree or self._build_tree(), goal, size)
            for found in search.run(self._run, most_work):
                side = found if self._counts[found].sum() == size else ~found
                if (ratio := self._ratio(side)) < least:
                    best, least = side, ratio
                    search.lower_to(goal := goal_below(problem, least))
            self._grow_from(best)
            self._offer(np.flatnonzero(best).astype(np.int32), insist=True)
            if not search.finished:
                return False
        self.searched[size] = on_trust(Exhaustive(goal), problem)
        return True

    def _ratio(self, side: Mask) -> Fraction:
        return self._problem.value(self._problem.lighter_side(side)) or Fraction(0)

    def _build_tree(self) -> SearchTree:
        uppers = zip(self._profile.sizes.tolist(), self._upper.tolist(), strict=True)
        ceiling = max(Fraction(upper) / self._profile.per_ratio(size) for size, upper in uppers)
        self._tree = tree_of(self._problem, ceiling, by_count=True)
        return self._tree

    def _offer_pockets(self, run: Run) -> None:
        from cheeger.cuts.pockets import pockets

        for order in () if run.expired else pockets(self._problem.csr, self._problem.masses):
            if not run.expired:
                self._offer(order)

    def _restart(self, run: Run, *keys: int) -> None:
        """Grow in turn from multilevel cuts of varied balance, and from single vertices."""
        from cheeger.cuts.multilevel import multilevel_cut

        csr, counts, random = self._problem.csr, self._counts, run.random(*keys)
        restarts = np.clip(_GROWTH_WORK // (len(csr.indices) + len(counts)), 4, _MOST_RESTARTS)
        for share in np.resize([0.49, 0.2, 0, 0.49, 0.05, 0], restarts):
            run.report("growing sets")
            side: Mask | None = np.arange(len(counts)) == random.integers(len(counts))
            if share and not run.expired:
                side = multilevel_cut(csr, counts, random, share * counts.sum(), None, run)
            if side is None or run.expired:
                return
            self._grow_from(side)

    def _route(self, run: Run, passes: int) -> float:
        """Route between all pairs, drop the bounds that this beats, and return its gain on them."""
        from cheeger.expansion.approximation.routing import route_all_pairs

        csr, counts, found = self._problem.csr, self._counts, self._by_size
        if run.expired or not (routing := route_all_pairs(csr, counts, run, passes)):
            return 0.0
        bound = routing.by_size(csr, counts, HINTS, run.unlimited())
        gain = min((_gain(bound, other) for _, other in found), default=math.inf)
        if gain > 1:
            found[:] = [*(old for old in found if _gain(old[1], bound) > 1), (routing, bound)]
        return gain

    def _bound_by_size(self, run: Run) -> None:
        from cheeger.expansion.approximation.spectral import find_spectral

        csr, counts, found = self._problem.csr, self._counts, self._by_size
        run.report("bounding each size")
        self._route(run.share(0.4), _FIRST_PASSES)
        if not run.expired:
            spectral, bound = find_spectral(csr, counts, run.share(0.8))
            if bound.half > max((other.half / 2 for _, other in found), default=0):
                found.append((spectral, bound))


def _gain(bound: SizeBound, other: SizeBound) -> float:
    """Return the most by which a bound multiplies another: at halves, or at the smallest sets."""
    if not other.half:
        return math.inf
    return float(min(max(bound.half / other.half, sum(bound) / sum(other)), 1e300))
