"""All the headline results for one graph, within one time limit."""

from contextlib import suppress

from cheeger.community.finder import find_communities
from cheeger.core.errors import ConvergenceError
from cheeger.core.run import Listener, Run
from cheeger.core.types import Weight
from cheeger.expansion.profiles.finding import find_profile
from cheeger.expansion.questions import Question
from cheeger.expansion.results import conclude
from cheeger.expansion.strategy import narrow
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.spectra import find_spectrum
from cheeger.proofs.faults import Faults
from cheeger.proofs.modularity import ModularityProblem
from cheeger.report.findings import Analysis
from cheeger.report.groups import Leaks, doubling_ranges, tightest
from cheeger.report.sections import Part, is_studied, studied_part
from cheeger.sparsifiers.goal import Goal
from cheeger.sparsifiers.sparsification import find_sparsifier

_EIGENVALUES = 12
_SPARSIFIER_ERROR = 0.5
_PASSES_TO_CONCLUDE = 12  # over the labels, as in hashing them: what naming all the sets takes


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
        core, eigenvalues = studied_part(graph), None
        stage = run.stage(Part.COMMUNITIES, 0.25)
        found = find_communities(ModularityProblem(graph), stage, bound=True, lean=True)
        known = list(Leaks.of(graph, found).standouts(is_studied(graph)))
        interval = Question().interval(core, run.stage(Part.CUT, 0.35))
        for side in known[-1:]:
            interval.offer_cut(side)
        narrow(interval)
        stage = run.stage(Part.SPECTRUM, 0.2)
        with suppress(ConvergenceError):
            eigenpairs = find_spectrum(core, _EIGENVALUES, True, 1e-3, stage)
            eigenvalues = eigenpairs.values if eigenpairs.converged else None
        goal = Goal(_SPARSIFIER_ERROR, None, Faults())
        sparse = find_sparsifier(graph, goal, run.stage(Part.EDGES, 0.6))
        groups = run.stage(Part.GROUPS, 1)
        profile = find_profile(core, "conductance", None, groups, known=[*known, interval.side])
        for sizes in doubling_ranges(len(profile)):  # no part may know a set that another misses
            if not interval.settled:
                interval.offer_cut(core.mask(tightest(profile, *sizes)[0].cut))
        weakest = conclude(core, interval)
    cut_short = {
        Part.CUT: weakest.timed_out,
        Part.COMMUNITIES: found.timed_out,
        Part.SPECTRUM: stage.timed_out and eigenvalues is None,
        Part.EDGES: sparse.timed_out,
        Part.GROUPS: profile.timed_out,
    }
    return Analysis(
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
