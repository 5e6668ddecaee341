"""Finding a size profile."""

import math
from collections.abc import Iterable
from fractions import Fraction

import numpy as np

from cheeger.core.graph import Graph
from cheeger.core.rounding import round_down
from cheeger.core.run import Listener, Run
from cheeger.core.types import Indices, Label, Mask, Weight
from cheeger.cuts.growth import order_through
from cheeger.expansion.interval import Interval, goal_below
from cheeger.expansion.profiles.problem import ProfileProblem, Quantity
from cheeger.expansion.profiles.result import SizeProfile
from cheeger.expansion.search.tree import MAX_VERTICES, SearchTree, ThresholdSearch
from cheeger.expansion.strategy import first_cut, narrow
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.hints import HINTS
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.exhaustive import tree_of
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.sizes import BoundBySize, SizeBound

_SMALL = 128  # vertices: the exhaustive search goes first
_MEDIUM = 400  # vertices: it may run to the time limit
_BRIEF_WORK = 1_000_000  # for one size
_GROWTH_WORK = 20_000_000  # entries visited by all restarts together
_MOST_RESTARTS = 60


def size_profile(
    graph: GraphLike,
    measure: str = "cut",
    terminals: Iterable[Label] | None = None,
    *,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> SizeProfile:
    """Find the best set of each size, up to half of the vertices, with a lower bound for each.

    `measure` is ``"cut"`` for the weight that leaves the set, or one of the measures of `constant`,
    whose other parameters this shares. With `terminals`, a size counts only those.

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
        scale = ProfileProblem.of(graph, measure, terminals)
        search = _ProfileSearch(scale, run)
        n = scale.problem.graph.n_vertices
        if n <= _SMALL:
            search.settle_sizes(_BRIEF_WORK)
        if not search.searched.all():
            search.apply_scalable_methods()
            if n <= MAX_VERTICES:
                search.settle_sizes(math.inf if n <= _MEDIUM else _BRIEF_WORK)
        return search.conclude(graph)


class _ProfileSearch:
    """The best sets and bounds so far."""

    def __init__(self, scale: ProfileProblem, run: Run) -> None:
        self._scale, self._seed, self._run = scale, run.seed, run
        problem, count = scale.problem, len(scale.sizes)
        self._orders: dict[int, Indices] = {}
        self._sources, self._lengths = np.zeros(count, np.int32), np.zeros(count, np.int32)
        self._upper = np.full(count, np.inf)
        self._for_constant: LowerBound = Connectivity()
        self._by_size: list[BoundBySize] = []
        self._lower = scale.floor(Fraction(0), [])
        self._tree: SearchTree | None = None
        self.searched = np.zeros(count, np.bool_)
        self._offer(np.argsort(problem.graph.degrees, kind="stable").astype(np.int32))
        self._grow_from(first_cut(problem))

    def settle_sizes(self, most_work: float) -> None:
        """Search each size exhaustively, smallest first, until one takes over `most_work`."""
        run = self._run
        for size in self._scale.sizes[~self.searched].tolist():
            run.report(f"size {size} of {len(self.searched)}")
            if run.expired or not self._settle(size, most_work):
                return

    def apply_scalable_methods(self) -> None:
        """Take sets and bounds from the constant, eigenvectors, routing and bisections."""
        problem, run = self._scale.problem, self._run
        interval = Interval(problem, first_cut(problem), run.share(0.3, quiet=True))
        narrow(interval, exhaust=False)
        assert interval.certificate is not None
        self._for_constant = interval.certificate
        self._grow_from(interval.side)
        self._offer_pockets(run.share(0.2))
        self._restart(run.share(0.4))
        connected = problem.graph.components[0] == 1
        by_size = self._bound_by_size(run) if connected and not problem.by_vertex else []
        self._lower = np.maximum(self._lower, self._scale.floor(interval.lower, by_size))

    def conclude(self, graph: Graph) -> SizeProfile:
        """Freeze the profile, keeping only as much of each order as some size uses."""
        problem = self._scale.problem
        used, sources = np.unique(self._sources, return_inverse=True)
        orders = (self._orders[key][: self._lengths[self._sources == key].max()] for key in used)
        return SizeProfile(
            fingerprint=graph.fingerprint,
            interrupted=self._run.interrupted,
            measure=self._scale.quantity,
            terminals=problem.terminals_in(graph),
            lower=self._lower,
            upper=self._upper,
            orders=tuple(tuple(problem.graph.labels_of(order)) for order in orders),
            sources=sources.astype(np.int32),
            lengths=self._lengths,
            searched=self.searched,
            for_constant=self._for_constant,
            by_size=tuple(self._by_size),
        )

    def _offer(self, order: Indices, insist: bool = False) -> None:
        """Keep the prefixes of `order` that are the best so far; on insisting, all of it too."""
        sizes, values = self._scale.along(order)
        ends = np.flatnonzero((sizes >= 1) & (sizes <= len(self._upper)))
        ends = ends[values[ends] < self._upper[sizes[ends] - 1]]
        ends = ends[np.argsort(-values[ends], kind="stable")]  # the best of a size is written last
        ends = np.append(ends, len(order) - 1) if insist else ends
        key, places = max(self._orders, default=0) + 1, sizes[ends] - 1
        self._upper[places], self._sources[places], self._lengths[places] = (
            values[ends],
            key,
            ends + 1,
        )
        self._orders[key] = order
        self._orders = {int(kept): self._orders[kept] for kept in np.unique(self._sources)}

    def _grow_from(self, side: Mask) -> None:
        order = order_through(self._scale.problem.csr, side)
        self._offer(order)
        self._offer(order[::-1].copy())

    def _settle(self, size: int, most_work: float) -> bool:
        scale, index = self._scale, size - 1
        best = np.zeros(len(scale.problem.counted), np.bool_)
        best[self._orders[self._sources[index]][: self._lengths[index]]] = True
        goal = goal_below(scale.problem, least := scale.ratio(best))
        if goal > 0:
            search = ThresholdSearch(self._tree or self._build_tree(), goal, size)
            for found in search.run(self._run, most_work):
                side = found if scale.size_of(found) == size else ~found
                if (ratio := scale.ratio(side)) < least:
                    best, least = side, ratio
                    search.lower_to(goal := goal_below(scale.problem, least))
            self._grow_from(best)
            self._offer(np.flatnonzero(best).astype(np.int32), insist=True)
            if not search.finished:
                return False
        self._lower[index] = max(self._lower[index], round_down(scale.from_ratio(goal, size)))
        self.searched[index] = True
        return True

    def _build_tree(self) -> SearchTree:
        scale = self._scale
        ratios = self._upper / scale.sizes if scale.quantity is Quantity.CUT else self._upper
        self._tree = tree_of(scale.problem, Fraction(ratios.max()), by_count=True)
        return self._tree

    def _offer_pockets(self, run: Run) -> None:
        from cheeger.cuts.pockets import pockets

        problem = self._scale.problem
        for order in () if run.expired else pockets(problem.csr, problem.masses):
            if not run.expired:
                self._offer(order)

    def _restart(self, run: Run) -> None:
        """Grow in turn from multilevel cuts of varied balance, and from single vertices."""
        from cheeger.cuts.multilevel import multilevel_cut

        problem, counts = self._scale.problem, self._scale.counts
        random = np.random.default_rng(self._seed)
        restarts = np.clip(
            _GROWTH_WORK // (len(problem.csr.indices) + len(counts)), 4, _MOST_RESTARTS
        )
        for share in np.resize([0.49, 0.2, 0, 0.49, 0.05, 0], restarts):
            run.report("growing sets")
            started = run.elapsed
            side: Mask | None = np.arange(len(counts)) == random.integers(len(counts))
            if share and not run.expired:
                side = multilevel_cut(problem.csr, counts, random, share * counts.sum(), None, run)
            if side is None or run.expired:
                return
            self._grow_from(side)
            if run.remaining < run.elapsed - started:
                return

    def _bound_by_size(self, run: Run) -> list[SizeBound]:
        from cheeger.expansion.approximation.routing import route_all_pairs
        from cheeger.expansion.approximation.spectral import find_spectral

        csr, counts, bounds = self._scale.problem.csr, self._scale.counts, []
        run.report("bounding each size")
        if not run.expired and (routing := route_all_pairs(csr, counts, run.share(0.4))):
            self._by_size.append(routing)
            bounds.append(routing.by_size(csr, counts, HINTS, run.unlimited()))
        if not run.expired:
            spectral, bound = find_spectral(csr, counts, run.share(0.8))
            if bound.half > max((other.half / 2 for other in bounds), default=0):
                self._by_size.append(spectral)
                bounds.append(bound)
        return bounds
