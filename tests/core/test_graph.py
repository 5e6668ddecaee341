import random

import networkx as nx
import numpy as np
from hypothesis import given

import cheeger
from tests import strategies
from tests.strategies import graphs


def shuffled(graph):
    copy = nx.Graph()
    copy.add_nodes_from(random.Random(0).sample(list(graph), len(graph)))
    copy.add_edges_from((v, u, data) for u, v, data in reversed(list(graph.edges(data=True))))
    return copy


def weights(graph):
    return {frozenset(ends): w for *ends, w in graph.edges(data="weight", default=1)}


@given(original=graphs())
def test_arrays_follow_the_input_and_the_fingerprint_does_not(original):
    mixed = shuffled(original)
    graph = cheeger.as_graph(mixed)
    assert graph.labels == tuple(mixed)
    assert np.array_equal(graph.to_scipy().toarray(), nx.to_numpy_array(mixed))
    assert np.allclose(graph.degrees[graph.rank], [d for _, d in mixed.degree(weight="weight")])
    assert graph.fingerprint == cheeger.as_graph(original).fingerprint


@given(original=graphs(weights=[strategies.HUGE, strategies.REALS]))
def test_the_largest_component_keeps_its_order_and_exact_weights(original):
    mixed = shuffled(original)
    largest = cheeger.as_graph(mixed).largest_component()
    assert largest.n_vertices == max(map(len, nx.connected_components(mixed)))
    assert list(largest.labels) == [v for v in mixed if v in largest.labels]
    assert weights(largest.to_networkx()) == weights(mixed.subgraph(largest.labels))


def test_the_fingerprint_tells_graphs_apart():
    variants = [[(0, 1, 1)], [(0, 2, 1)], [(0, 1, 2)], [(0, 1, 1), (1, 1, 1)]]
    variants += [[(0, 1, 10**20)], [(0, 1, 10**20 + 1)]]
    built = [nx.Graph((u, v, {"weight": w}) for u, v, w in edges) for edges in variants]
    assert len({cheeger.as_graph(graph).fingerprint for graph in built}) == len(variants)
