"""How sure a partition is: against noise in the weights, and against graphs with no structure."""

import math
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from cheeger.community.constraints import Constraints
from cheeger.community.finder import search
from cheeger.community.results import Communities, modularity_of
from cheeger.core.assemble import MAX_WEIGHT, assemble
from cheeger.core.directions import Arcs, arcs_of
from cheeger.core.graph import Graph
from cheeger.core.result import circumstances
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Integers
from cheeger.cuts.coarsening import overlay, project
from cheeger.proofs.modularity import ModularityProblem

_REPEATS, _REWIRINGS = 12, 10  # more would steady the last digit of what they measure
_NOISE = 0.5  # the most by which a weight changes, as a part of itself
_SWAP_ROUNDS = 6  # in each, every edge is offered one swap


def with_stability(
    found: Communities, problem: ModularityProblem, constraints: Constraints, fast: bool, run: Run
) -> Communities:
    """Add what could be measured in the time. A search that was cut short is left out."""
    community, effort = found.assignment[problem.source.order], "fast" if fast else "default"
    repeats: list[Floats] = []
    nulls: list[float] = []
    run.report("measuring stability")
    quiet = run.share(quiet=True)
    for turn in range(_REPEATS):
        if quiet.expired:
            break
        rng = run.random(1, turn)
        other = search(_perturbed(problem, rng), "fast", rng, quiet, constraints=constraints)
        if not quiet.timed_out:
            repeats.append(_with_the_bulk(community, other))
        if turn < _REWIRINGS and not quiet.expired:
            null = replace(problem, source=rewired(problem, rng, quiet))
            other = search(null, effort, rng, quiet, constraints=constraints._replace(fixed=None))
            if not quiet.timed_out:
                nulls.append(modularity_of(null, other, run))
    measured = len(nulls) > 2
    return replace(
        found,
        confidence=np.mean(repeats, axis=0)[problem.source.rank] if len(repeats) > 2 else None,
        null_modularity=float(np.mean(nulls)) if measured else None,
        null_deviation=float(np.std(nulls, ddof=1)) if measured else None,
        **circumstances(run, found.notices),
    )


def _with_the_bulk(community: Indices, other: Indices) -> Floats:
    """Mark the vertices in the largest piece that `other` leaves of each community.

    Pieces of the same size share the mark.
    """
    if not len(community):
        return np.empty(0)
    piece, count = overlay([community, other])
    sizes, owner = np.bincount(piece), project(community, piece, count)
    largest = np.zeros(count, np.intp)
    np.maximum.at(largest, owner, sizes)
    marked = sizes == largest[owner]
    return np.asarray(marked / np.bincount(owner, marked)[owner])[piece]


def _perturbed(problem: ModularityProblem, rng: Generator) -> ModularityProblem:
    """Return the problem with each weight scaled by a random factor."""
    tails, heads, weights = _edges(problem)
    noisy = weights * rng.uniform(1 - _NOISE, 1 + _NOISE, len(weights))
    return replace(problem, source=_built(problem, Arcs(tails, heads, noisy)))


def rewired(problem: ModularityProblem, rng: Generator, run: Run) -> Graph:
    """Return a random graph with the same degrees, and the same directions or sides.

    Pairs of edges trade their second ends, unless that makes a loop or repeats an edge. Each edge
    takes its weight along, and the loops stay.
    """
    tails, heads, weights = _edges(problem)
    oriented, movable = problem.directed or problem.side is not None, np.flatnonzero(tails != heads)

    def keys(first: Indices, second: Indices) -> Integers:
        if not oriented:
            first, second = np.minimum(first, second), np.maximum(first, second)
        return first.astype(np.int64) << 32 | second

    for _ in range(_SWAP_ROUNDS):
        if run.expired:
            break
        if not oriented:
            flip = rng.random(len(tails)) < 0.5
            tails, heads = np.where(flip, heads, tails), np.where(flip, tails, heads)
        pairs = rng.permutation(movable)[len(movable) % 2 :].reshape(2, -1)
        offered = heads[pairs[::-1]]
        new = keys(tails[pairs], offered)
        known = np.sort(np.append(keys(tails, heads), new))
        barred = np.isin(new, known[1:][known[1:] == known[:-1]]) | (tails[pairs] == offered)
        taken = ~barred.any(axis=0)
        heads[pairs[:, taken]] = offered[:, taken]
    return _built(problem, Arcs(tails, heads, weights))


def _edges(problem: ModularityProblem) -> Arcs:
    """Return each edge or arc once, in canonical order. In a bipartite graph it leaves the side."""
    graph = problem.source
    if problem.directed:
        tails, heads, weights = arcs_of(graph)
    else:
        tails, heads, weights = graph.edge_arrays()
        tails, heads = graph.rank[tails], graph.rank[heads]
    if problem.side is not None:
        leaves = problem.side[tails]
        tails, heads = np.where(leaves, tails, heads), np.where(leaves, heads, tails)
    return Arcs(tails, heads, weights.astype(np.float64))


def _built(problem: ModularityProblem, edges: Arcs) -> Graph:
    graph = problem.source
    order = np.arange(graph.n_vertices, dtype=np.int32)
    edges = edges._replace(weights=edges.weights.clip(math.ulp(0), MAX_WEIGHT))
    return assemble(graph.canonical_labels, *edges, directed=problem.directed, order=order)
