"""All the headline results for one graph, within one time limit."""

from contextlib import suppress

import numpy as np

from cheeger.community.finder import search, with_bound
from cheeger.community.results import Communities, conclude_partition
from cheeger.core.errors import ConvergenceError, OutOfTimeError
from cheeger.core.graph import Graph
from cheeger.core.run import Listener, Pacer, Run
from cheeger.core.types import Mask, Weight
from cheeger.expansion.interval import Interval
from cheeger.expansion.profiles.finding import find_profile
from cheeger.expansion.questions import Question
from cheeger.expansion.results import conclude
from cheeger.expansion.strategy import narrow
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.hints import HINTS
from cheeger.linalg.spectra import find_spectrum
from cheeger.proofs.faults import Faults
from cheeger.proofs.modularity import ModularityProblem
from cheeger.proofs.modularity_blocks import ModularityCertificate
from cheeger.report.findings import Analysis
from cheeger.report.groups import Leaks, Tightest, tightest_sets
from cheeger.report.sections import Part, is_studied, studied_part
from cheeger.sparsifiers.goal import Goal
from cheeger.sparsifiers.sparsification import find_sparsifier

_EIGENVALUES = 12
_SPARSIFIER_ERROR = 0.5
_ALWAYS_BOUNDED = 1_000_000  # entries: the plainest bound on so many takes a fraction of a second
_ROUNDING = 1.01  # far more than the error of a conductance times a volume
_PASSES_TO_CONCLUDE = 8  # over the labels, as in hashing them: what naming all the sets takes


def analyze(
    graph: GraphLike,
    *,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Analysis:
    """Find a graph's weakest cut, communities, tightest groups, spare edges and spectrum.

    The parts share the time limit, and one that finishes early leaves its time to the rest. In a
    disconnected graph, cuts, groups and the spectrum are those of the largest component. The
    parameters are those of `constant`.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> analysis = cheeger.analyze(nx.karate_club_graph(), weight=None)
    >>> analysis.constant.upper, analysis.communities.n_communities
    (Fraction(10, 17), 4)
    """
    with Run(time_limit, progress, seed, threads) as whole:
        graph, started = as_graph(graph, weight), whole.elapsed
        fingerprint = graph.fingerprint
        kept_back = min(_PASSES_TO_CONCLUDE * (whole.elapsed - started), whole.remaining / 2)
        run = whole.share(at_most=whole.remaining - kept_back)
        core, studied, eigenvalues = studied_part(graph), is_studied(graph), None
        found = _communities(graph, run)
        leaks = Leaks.of(graph, found)
        known = list(leaks.standouts(studied))
        interval = Question().interval(core, run.stage(Part.CUT, 0.35))
        for side in known[-1:]:
            interval.offer_cut(side)
        narrow(interval)
        stage = run.stage(Part.SPECTRUM, 0.2)
        with suppress(ConvergenceError, OutOfTimeError):
            Pacer(stage).spend(_EIGENVALUES * len(core.csr.indices))  # what it takes to start
            eigenpairs = find_spectrum(core, _EIGENVALUES, True, 1e-3, stage)
            eigenvalues = eigenpairs.values if eigenpairs.converged else None
        goal = Goal(_SPARSIFIER_ERROR, None, Faults())
        sparse = find_sparsifier(graph, goal, run.stage(Part.EDGES, 0.6))
        groups = run.stage(Part.GROUPS, 1)
        known.append(interval.side)
        profile, orders = find_profile(core, "conductance", None, groups, known=known)
        numbers = np.flatnonzero(studied).astype(np.int32)
        tightest = tightest_sets(profile, [numbers[order] for order in orders])
        for best in tightest.values():  # no part may know a set that another misses
            _offer_as_cut(interval, graph, studied, best)
        weakest = conclude(core, interval)
    cut_short = {
        Part.CUT: weakest.timed_out,
        Part.COMMUNITIES: found.timed_out,
        Part.SPECTRUM: stage.timed_out and eigenvalues is None,
        Part.EDGES: sparse.timed_out,
        Part.GROUPS: profile.timed_out,
    }
    analysis = Analysis(
        timed_out=any(cut_short.values()),
        interrupted=run.interrupted,
        notices=graph.notices,
        fingerprint=fingerprint,
        name=graph.name,
        graph=graph,
        constant=weakest,
        communities=found,
        profile=profile,
        sparsifier=sparse,
        eigenvalues=eigenvalues,
        out_of_time=tuple(filter(cut_short.get, cut_short)),
    )
    vars(analysis).update(leaks=leaks, tightest=tightest)  # which spares finding them again
    return analysis


def _communities(graph: Graph, run: Run) -> Communities:
    """Search, and bound in what is left of a shorter share. A large graph may get only 1."""
    searching, bounding = (run.stage(Part.COMMUNITIES, share) for share in (0.4, 0.25))
    problem, rng = ModularityProblem(graph), searching.random()
    community = search(problem, "default", rng, searching, to_bound=True)
    if len(graph.csr.indices) > _ALWAYS_BOUNDED and bounding.expired:
        empty = ModularityCertificate(community[:0], ())
        certified = empty, empty.check(problem, HINTS, bounding)
        return conclude_partition(problem, community, bounding, certified)
    return with_bound(problem, community, rng, bounding, lean=True)


def _offer_as_cut(interval: Interval, graph: Graph, studied: Mask, best: Tightest) -> None:
    """Offer a set, unless its conductance already shows that it expands more than the best cut."""
    if interval.settled:
        return
    side = np.zeros(graph.n_vertices, np.bool_)
    side[best.vertices] = True
    volume = min(graph.degrees[side].sum(), graph.degrees[studied & ~side].sum())
    expansion = best.conductance * volume / len(best.vertices)
    if expansion < _ROUNDING * interval.upper:
        interval.offer_cut(side[studied])
