"""What a graph means, spelled out one row at a time."""

from collections import defaultdict


def edges_of(graph):
    """A `Graph` as a mapping from each pair of names to its weight."""
    sources, targets, weights = (array.tolist() for array in graph.edge_arrays())
    names = list(map(str, graph.labels))
    rows = zip(sources, targets, weights, strict=True)
    return {tuple(sorted((names[u], names[v]))): weight for u, v, weight in rows}


def edges_of_networkx(graph):
    """The same for a NetworkX graph or multigraph."""
    edges = defaultdict(int)
    for u, v, weight in graph.edges(data="weight", default=1):
        if weight:
            edges[tuple(sorted((str(u), str(v))))] += weight
    return dict(edges)


def merged(rows, weighted=True, multigraph=False, parallel=None):
    """The edges that rows ``(source, target, weight)`` stand for."""
    arcs = defaultdict(list)
    for u, v, weight in rows:
        if weight or not weighted:
            arcs[str(u), str(v)].append(weight if weighted else 1)
    rule = parallel or ("sum" if multigraph else None if weighted else "max")
    if rule is None:
        arcs = {arc: [sum(weights)] for arc, weights in arcs.items()}
        mirrored = all(arcs.get((v, u), weights) == weights for (u, v), weights in arcs.items())
        rule = "max" if mirrored else "sum"
    pairs = defaultdict(list)
    for arc, weights in arcs.items():
        pairs[tuple(sorted(arc))] += weights
    return {pair: (sum if rule == "sum" else max)(weights) for pair, weights in pairs.items()}
