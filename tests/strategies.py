"""Hypothesis strategies for small graphs."""

from itertools import combinations

import networkx as nx
from hypothesis import strategies as st

UNIT = st.just(1)
INTEGERS = st.integers(1, 9)
REALS = st.floats(0.1, 10)
TWELVE_DECADES = st.floats(-6, 6).map(lambda exponent: 10.0**exponent)
NEAR_TIES = st.integers(-2, 2).map(lambda step: 1 + step * 1e-11)
HUGE = st.integers(-2, 2).map(lambda step: 10**20 + step) | st.integers(1, 2**70)


@st.composite
def graphs(draw, min_size=2, max_size=9, weights=None, loops=True, connected=False):
    """NetworkX graphs on 0..n-1, whose weights all come from one of the strategies in `weights`."""
    n = draw(st.integers(min_size, max_size))
    weight = draw(st.sampled_from(weights or [UNIT, INTEGERS, REALS, TWELVE_DECADES, NEAR_TIES]))
    random = draw(st.randoms(use_true_random=True))
    density = random.choice([0.1, 0.3, 0.5, 0.9])
    edges = [pair for pair in combinations(range(n), 2) if random.random() < density]
    if connected or random.random() < 0.7:
        edges += [(random.randrange(v), v) for v in range(1, n)]
    if loops and random.random() < 0.3:
        edges += [(v, v) for v in range(n) if random.random() < 0.3]
    graph = nx.empty_graph(n)
    graph.add_weighted_edges_from((u, v, draw(weight)) for u, v in edges)
    return graph


@st.composite
def problems(draw, **options):
    """A graph, and either None or at least two terminals."""
    graph = draw(graphs(**options))
    return graph, draw(st.none() | st.sets(st.sampled_from(list(graph)), min_size=2))


@st.composite
def loaded_problems(draw, masses=None, **options):
    """One of `problems`, and a mass for each vertex: at least two of the terminals have some."""
    graph, terminals = draw(problems(**options))
    fractions = st.fractions(1, 9, max_denominator=7)
    kinds = masses or [INTEGERS, st.integers(1, 10**5), REALS, TWELVE_DECADES, HUGE, fractions]
    mass, sure = draw(st.sampled_from(kinds)), sorted(terminals or graph)[:2]
    return graph, terminals, {v: draw(mass if v in sure else mass | st.just(0)) for v in graph}
