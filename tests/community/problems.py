"""Small problems of every objective, with their optima."""

from fractions import Fraction
from functools import cache

import networkx as nx
import numpy as np
from hypothesis import strategies as st

import cheeger
from cheeger.proofs.modularity import ModularityProblem
from tests.oracles import community as oracle

RESOLUTIONS = st.sampled_from([1, 1, 0.3, 2.5])
LIMITS = st.sampled_from([None, None, 1, 2, 3])


@st.composite
def problems(draw, graphs):
    """A problem of any objective, and its optimum from the definition, over all partitions."""
    graph, resolution, most = draw(graphs), Fraction(str(draw(RESOLUTIONS))), draw(LIMITS)
    potts, kind = draw(st.booleans()), draw(st.sampled_from(["plain", "directed", "bipartite"]))
    left = {v for v in graph if draw(st.booleans())}
    source = nx.DiGraph() if kind == "directed" else nx.Graph()
    source.add_nodes_from(graph)
    arcs = []
    for u, v, weight in graph.edges(data="weight", default=1):
        ways = [(u, v), (v, u)]
        if kind == "directed":
            ways = set(draw(st.sampled_from([ways[:1], ways[1:], ways])))
        elif kind == "bipartite":
            ways = [(a, b) for a, b in ways if a in left and b not in left]
        source.add_edges_from(ways, weight=weight)
        arcs += [(a, b, Fraction(weight)) for a, b in ways]
    total = sum(weight for *_, weight in arcs)

    @cache
    def worth(part):
        inside = sum(w for u, v, w in arcs if u in part and v in part)
        if not potts:
            out, into = (sum(arc[2] for arc in arcs if arc[end] in part) for end in (0, 1))
            return inside - resolution * out * into / (total or 1)
        ours = len(left.intersection(part))
        pairs = ours * (len(part) - ours) if kind == "bipartite" else len(part) ** 2
        return inside - resolution * pairs

    allowed = (p for p in oracle.partitions(list(graph)) if len(p) <= (most or len(graph)))
    best = max(sum(worth(tuple(part)) for part in parts) for parts in allowed) / (total or 1)
    ours = cheeger.as_graph(source)
    side = np.array([v in left for v in ours.canonical_labels]) if kind == "bipartite" else None
    return ModularityProblem(ours, resolution, most, potts, kind == "directed", side), best
