import inspect

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.strategies import INTEGERS, REALS, UNIT, graphs

pytestmark = pytest.mark.filterwarnings("ignore:Note.*cache")

CONNECTED = graphs(min_size=3, weights=[UNIT, INTEGERS, REALS], connected=True)
WEIGHT = st.sampled_from(["weight", None])


@given(graph=CONNECTED, weight=WEIGHT, normalized=st.booleans())
def test_fiedler_pairs_are_those_of_the_laplacian_without_loops(graph, weight, normalized):
    options = {"weight": weight, "normalized": normalized, "backend": "cheeger"}
    value, vector = nx.algebraic_connectivity(graph, **options), nx.fiedler_vector(graph, **options)
    graph.remove_edges_from(list(nx.selfloop_edges(graph)))
    laplacian = nx.normalized_laplacian_matrix if normalized else nx.laplacian_matrix
    matrix = laplacian(graph, weight=weight).toarray()
    assert value == pytest.approx(np.linalg.eigvalsh(matrix)[1])
    assert matrix @ vector == pytest.approx(value * vector, abs=1e-6)
    assert np.linalg.norm(vector) == pytest.approx(1)


@given(graph=CONNECTED, weight=WEIGHT, invert=st.booleans(), multi=st.booleans())
def test_resistances_agree_with_networkx(graph, weight, invert, multi):
    if multi:
        graph = nx.MultiGraph(graph)
        graph.add_edge(0, 1, weight=3)
    options = {"weight": weight, "invert_weight": invert}
    ours = nx.resistance_distance(graph, **options, backend="cheeger")
    for source, row in nx.resistance_distance(graph, **options).items():
        assert ours[source] == pytest.approx(row, abs=1e-8)
    assert nx.resistance_distance(graph, 0, 2, **options, backend="cheeger") == pytest.approx(
        ours[0][2]
    )
    assert nx.resistance_distance(graph, None, 1, **options, backend="cheeger") == pytest.approx(
        ours[1]
    )


def leiden(graph, **options):
    """From NetworkX 3.7 on, modularity must be asked for."""
    if "metric" in inspect.signature(nx.community.leiden_communities).parameters:
        options["metric"] = "modularity"
    return nx.community.leiden_communities(graph, backend="cheeger", **options)


def test_leiden_communities_reach_the_optimum_of_the_karate_club():
    graph = nx.karate_club_graph()
    parts = leiden(graph, weight=None, seed=1)
    ours = nx.community.modularity(graph, parts, weight=None, backend="cheeger")
    assert ours == pytest.approx(nx.community.modularity(graph, parts, weight=None))
    assert ours == pytest.approx(0.41979, abs=1e-5)


def test_a_changed_weight_is_seen_despite_the_cache():
    graph = nx.path_graph(2)
    assert nx.algebraic_connectivity(graph, backend="cheeger") == pytest.approx(2)
    graph[0][1]["weight"] = 4
    assert nx.algebraic_connectivity(graph, backend="cheeger") == pytest.approx(8)


def test_errors_are_those_of_networkx():
    with pytest.raises(nx.NetworkXError, match="not connected"):
        nx.fiedler_vector(nx.empty_graph(3), backend="cheeger")
    with pytest.raises(nx.NetworkXError, match="not in graph"):
        nx.resistance_distance(nx.path_graph(3), 0, "1", backend="cheeger")
    with pytest.raises(NotImplementedError):
        leiden(nx.path_graph(3), max_level=1)
    assert nx.algebraic_connectivity(nx.empty_graph(3), backend="cheeger") == 0


@pytest.mark.parametrize(
    "call",
    [
        lambda g: nx.community.modularity(g, [set(g)], resolution=-1, backend="cheeger"),
        lambda g: leiden(g, resolution=-1),
        lambda g: nx.fiedler_vector(g, tol=0, backend="cheeger"),
        lambda g: nx.algebraic_connectivity(g, weight="debt", backend="cheeger"),
    ],
)
def test_what_we_refuse_is_left_to_another_back_end(call):
    graph = nx.path_graph(3)
    graph[0][1]["debt"] = -1
    with pytest.raises(NotImplementedError):
        call(graph)


@given(graph=graphs(weights=[UNIT, INTEGERS, REALS]), weight=WEIGHT, invert=st.booleans())
def test_the_effective_graph_resistance_agrees_with_networkx(graph, weight, invert):
    options = {"weight": weight, "invert_weight": invert}
    ours = nx.effective_graph_resistance(graph, **options, backend="cheeger")
    assert ours == pytest.approx(nx.effective_graph_resistance(graph, **options))


@pytest.mark.parametrize("normalized", [False, True])
def test_a_spectral_bisection_agrees_with_networkx(normalized):
    graph = nx.les_miserables_graph()
    ours = nx.spectral_bisection(graph, normalized=normalized, backend="cheeger")
    theirs = nx.spectral_bisection(graph, normalized=normalized, seed=0)
    assert set(map(frozenset, ours)) == set(map(frozenset, theirs))


@pytest.mark.parametrize("kind", [nx.Graph, nx.DiGraph, nx.MultiDiGraph])
def test_louvain_communities_are_no_worse_than_those_of_networkx(kind):
    graph = kind(nx.scale_free_graph(150, seed=1))
    ours = nx.community.louvain_communities(graph, seed=0, backend="cheeger")
    value = nx.community.modularity(graph, ours)
    assert nx.community.modularity(graph, ours, backend="cheeger") == pytest.approx(value)
    assert value >= nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))


@pytest.mark.parametrize(
    "function", [nx.fiedler_vector, nx.spectral_bisection, nx.effective_graph_resistance]
)
def test_what_needs_an_undirected_graph_refuses_a_directed_one(function):
    with pytest.raises(nx.NetworkXNotImplemented):
        function(nx.cycle_graph(4, nx.DiGraph), backend="cheeger")
