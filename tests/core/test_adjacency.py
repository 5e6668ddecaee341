import networkx as nx
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.core.adjacency import components, hops_from


@given(n=st.integers(1, 14), seed=st.integers(0, 999))
def test_breadth_first_search_agrees_with_networkx(n, seed):
    graph = nx.gnp_random_graph(n, 0.25, seed=seed)
    csr, group = cheeger.as_graph(graph).csr, np.random.default_rng(seed).integers(3, size=n)
    hops = nx.single_source_shortest_path_length(graph, seed % n)
    assert hops_from(csr, seed % n).tolist() == [hops.get(v, -1) for v in graph]
    inside = nx.subgraph_view(graph, filter_edge=lambda u, v: group[u] == group[v])
    for within, expected in ((None, graph), (group, inside)):
        count, component = components(csr, within)
        found = [set(np.flatnonzero(component == number)) for number in range(count)]
        assert found == list(nx.connected_components(expected))
