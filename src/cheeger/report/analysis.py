"""All the headline results for one graph, within one time limit."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

from cheeger.community import communities
from cheeger.core.errors import ConvergenceError
from cheeger.core.run import Listener, Progress, Run
from cheeger.core.types import Weight
from cheeger.expansion import constant, size_profile
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg import spectrum
from cheeger.report.findings import Analysis, Part, studied_part
from cheeger.sparsifiers import sparsify

_Answer = TypeVar("_Answer")

_EIGENVALUES = 12
_SPARSIFIER_ERROR = 0.5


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
    with Run(time_limit, progress) as run:
        graph = as_graph(graph, weight)
        core, spent = studied_part(graph), list[Part]()

        def stage(part: Part, share: float, ask: Callable[..., _Answer]) -> _Answer:
            """Give a part its share of the time left, and note whether it used most of that."""

            def relay(state: Progress) -> None:
                run.report(f"{part}: {state.stage}", state.lower, state.upper)

            run.report(part)
            seconds, start = share * run.remaining, run.elapsed
            options: dict[str, Any] = {"seed": seed, "threads": threads, "progress": relay}
            answer = ask(time_limit=seconds, **options)
            if run.elapsed - start >= seconds / 2:
                spent.append(part)
            return answer

        weakest = stage(Part.CUT, 0.3, partial(constant, core))
        found = stage(Part.COMMUNITIES, 0.3, partial(communities, graph, bound=True))
        eigenvalues = None
        with suppress(ConvergenceError):
            low_end = partial(spectrum, core, _EIGENVALUES, normalized=True, tol=1e-3)
            eigenpairs = stage(Part.SPECTRUM, 0.2, low_end)
            eigenvalues = eigenpairs.values if eigenpairs.converged else None
        sparse = stage(Part.EDGES, 0.6, partial(sparsify, graph, _SPARSIFIER_ERROR))
        profile = stage(Part.GROUPS, 1, partial(size_profile, core, "conductance"))
        complete = {
            Part.CUT: weakest.exact,
            Part.COMMUNITIES: found.exact,
            Part.SPECTRUM: eigenvalues is not None,
            Part.EDGES: not sparse.timed_out,
            Part.GROUPS: profile.exact,
        }
        return Analysis(
            fingerprint=graph.fingerprint,
            interrupted=run.interrupted,
            name=graph.name,
            notices=graph.notices,
            graph=graph,
            constant=weakest,
            communities=found,
            profile=profile,
            sparsifier=sparse,
            eigenvalues=eigenvalues,
            out_of_time=tuple(part for part in spent if not complete[part]),
        )
