"""Finding the sparsest cut and the throughput under a traffic matrix."""

from contextlib import suppress
from fractions import Fraction

import numpy as np

from cheeger.core.errors import OutOfTimeError
from cheeger.core.graph import Graph
from cheeger.core.result import circumstances
from cheeger.core.rounding import round_down, round_up
from cheeger.core.run import Listener, Run
from cheeger.core.types import Weight
from cheeger.expansion.demands.concurrent_flow import FlowSearch
from cheeger.expansion.demands.cut_search import BestCut
from cheeger.expansion.demands.result import SparsestCut, saturated_edges, stated_cut
from cheeger.expansion.interval import TOLERANCE
from cheeger.io.demands import DemandsLike, demand_graph
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.hints import HINTS
from cheeger.proofs.demands import DemandProblem, Lengths, Loading
from cheeger.proofs.search import separations

_GAP = 1e-4  # of the throughput, at which the flow is good enough
_MOST_ENTRIES = 2**25  # in a routing, past which no more are added: it keeps the check short
_MOST_PASSES = 600
_ROUTING_SHARE = 0.8  # of the time: the rest is for the checks, and for proving the cut
_SWEEP_WORK = 2_000_000  # entries in the sweeps from all roots together
_MOST_SWEEPS = 16


def sparsest_cut(
    graph: GraphLike,
    demands: DemandsLike = None,
    *,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> SparsestCut:
    """Find the cut with the least capacity for the demand across it, and how much traffic fits.

    An edge's weight is its capacity, which both directions share. The other parameters are those
    of `constant`.

    Parameters
    ----------
    demands
        The traffic between pairs of vertices: a mapping or Series from pairs, a mapping of
        mappings, a matrix in the order of the graph's vertices, or anything else that `as_graph`
        takes. Both directions of a pair add. By default, each pair has a demand of 1.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> result = cheeger.sparsest_cut(nx.cycle_graph(6), {(0, 3): 5, (1, 2): 1})
    >>> result.upper, result.exact, round(result.throughput, 3)
    (Fraction(1, 3), True, 0.333)

    References
    ----------
    F. Shahrokhi and D. Matula, The maximum concurrent flow problem, J. ACM 37 (1990).
    """
    with Run(time_limit, progress, seed, threads) as run:
        graph = as_graph(graph, weight)
        return find_sparsest_cut(graph, demand_graph(graph, demands), run, demands is None)


def find_sparsest_cut(graph: Graph, demands: Graph, run: Run, all_pairs: bool) -> SparsestCut:
    """Do the work of `sparsest_cut`, with demands as `demand_graph` gives them."""
    problem = DemandProblem(graph, demands)
    best, flow, lengths = BestCut(problem), None, None
    loading, most = Loading(Fraction(0), np.zeros(len(graph.csr.indices))), best.value
    if best.value > 0:
        search = FlowSearch(problem, run.random(0))
        with np.errstate(all="ignore"):  # with extreme weights, a step may only find nothing
            _route(problem, search, best, run.share(_ROUTING_SHARE))
        if search.limit < best.value:
            lengths, most = _limit(problem, search.lengths(), best.value, run)
        flow = search.flow()
        loading = flow.loading(problem, run.unlimited())
    lower = _prove(problem, best, loading, run)
    return SparsestCut(
        **circumstances(run, graph.notices + demands.notices),
        **stated_cut(problem, best.side),
        fingerprint=graph.fingerprint,
        lower=lower if problem.rational else round_down(lower),
        throughput=round_down(loading.throughput),
        most_throughput=round_up(min(most, best.value)),
        saturated=saturated_edges(graph, loading),
        weighted=graph.weighted,
        demands=None if all_pairs else demands,
        flow=flow,
        lengths=lengths,
    )


def _route(problem: DemandProblem, search: FlowSearch, best: BestCut, run: Run) -> None:
    """Improve the flow pass by pass, and the cut each time that the passes have doubled."""
    random = run.random(1)
    entries = len(problem.graph.csr.indices) + len(problem.demands.csr.indices)
    sweeps = min(max(_SWEEP_WORK // entries, 1), _MOST_SWEEPS, len(problem.roots))
    for count in range(1, _MOST_PASSES + 1):
        search.advance(run)
        run.report("routing the demands", search.throughput, round_up(best.value))
        done = search.gap < _GAP or search.entries > _MOST_ENTRIES
        if done or count.bit_count() == 1:
            for root in random.choice(problem.roots, sweeps, replace=False):
                best.sweep(search.distances(root))
            if search.throughput < (1 - _GAP) * best.value:
                best.restart(random, run)
        if done or search.throughput >= (1 - _GAP) * best.value or run.expired:
            return


def _limit(
    problem: DemandProblem, lengths: Lengths, most: Fraction, run: Run
) -> tuple[Lengths | None, Fraction]:
    """Return the lengths and their limit on the throughput, if they give one below `most`."""
    with suppress(OutOfTimeError):
        if (limit := lengths.check(problem, HINTS, run).value) < most:
            return lengths, Fraction(limit)
    return None, most


def _prove(problem: DemandProblem, best: BestCut, loading: Loading, run: Run) -> Fraction:
    """Search for ever sparser cuts until there is none, and return the lower bound."""
    value, lower = None, loading.throughput
    with suppress(OutOfTimeError):
        while value != best.value:
            value = best.value
            goal = value if problem.rational else value * (1 - TOLERANCE / 2)
            run.report("proving the cut", round_down(lower), round_up(value))
            lower = Fraction(separations.search(problem, goal, loading, run, best.offer).value)
    return lower if lower > loading.throughput else Fraction(round_down(lower))
