import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import InputError, alpha_mst, as_graph, spanner
from cheeger.sparsifiers import bundles
from tests.oracles import sparsifiers as oracle
from tests.strategies import graphs

FAULTS = st.sampled_from([(0, "edge"), (1, "edge"), (2, "edge"), (1, "vertex"), (2, "vertex")])


def assert_spans(graph, stretch, faults, direct=False, seed=0):
    options = {"faults": faults[0], "fault_type": faults[1], "weights_are_lengths": direct}
    full, kept = map(oracle.adjacency, (graph, spanner(graph, stretch, seed=seed, **options)))
    assert ((kept == full) | (kept == 0)).all()
    lengths = full if direct else np.divide(1, full, out=np.zeros_like(full), where=full > 0)
    for alive in oracle.survivors(full, *faults):
        found = oracle.distances(lengths * (kept > 0) * alive)
        assert (found <= stretch * oracle.distances(lengths * alive) * (1 + 1e-12)).all()
    return np.count_nonzero(kept) // 2


@given(graphs(2, 7), st.sampled_from([1, 2, 3, 4.5, 5]), FAULTS, st.booleans(), st.integers(0, 9))
def test_a_spanner_keeps_distances_under_every_fault_set(graph, stretch, faults, direct, seed):
    assert_spans(graph, stretch, faults, direct, seed)


@pytest.mark.parametrize("faults", [(0, "edge"), (1, "vertex")])
@pytest.mark.parametrize("stretch", [3, 5, 9])
def test_a_spanner_of_a_dense_graph_is_sparse(stretch, faults):
    assert assert_spans(oracle.dense_graph(70, decades=0.1), stretch, faults) < 800


@given(graphs(2, 8), st.sampled_from([1, 1.5, 10]), FAULTS)
def test_an_alpha_mst_keeps_heavy_paths_under_every_fault_set(graph, alpha, faults):
    tree = alpha_mst(graph, alpha, faults=faults[0], fault_type=faults[1])
    full, kept = oracle.adjacency(graph), oracle.adjacency(tree)
    assert ((kept == full) | (kept == 0)).all()
    assert faults[1] == "vertex" or tree.n_edges <= (faults[0] + 1) * (len(full) - 1)
    for alive in oracle.survivors(full, *faults):
        assert (oracle.bottlenecks(kept * alive) >= full * alive / alpha).all()


def test_the_plain_alpha_mst_is_the_maximum_spanning_tree():
    graph = oracle.dense_graph(40)
    assert nx.utils.graphs_equal(alpha_mst(graph).to_networkx(), nx.maximum_spanning_tree(graph))


def test_without_weights_the_alpha_mst_is_a_spanning_forest():
    graph = nx.gnm_random_graph(60, 70, seed=0)
    forest = alpha_mst(graph).to_networkx()
    assert nx.is_forest(forest)
    assert all(graph.has_edge(*edge) for edge in forest.edges)
    assert nx.number_connected_components(forest) == nx.number_connected_components(graph)


@pytest.mark.parametrize("function", [spanner, alpha_mst])
@pytest.mark.parametrize("fault_type", ["edge", "vertex"])
def test_with_no_time_every_edge_stays(function, fault_type):
    result = function(nx.complete_graph(20), faults=1, fault_type=fault_type, time_limit=0)
    assert result.n_edges == 190
    assert "Time ran out" in result.notices[-1]


@pytest.mark.parametrize("function", [spanner, alpha_mst])
@pytest.mark.parametrize("weight", [1, 2**60 + 1])
def test_the_notices_of_the_input_are_kept(function, weight):
    graph = nx.complete_graph(20)
    nx.set_edge_attributes(graph, weight, "weight")
    result = function(as_graph(graph).noting("Merged something."))
    assert (result.n_edges < 190, result.notices) == (True, ("Merged something.",))


@pytest.mark.parametrize("function", [spanner, alpha_mst])
@pytest.mark.parametrize("decades", [0, 2])
def test_threads_share_the_sorting_and_change_nothing(function, decades, monkeypatch):
    monkeypatch.setattr(bundles, "_EDGES_A_THREAD", 100)
    graph, tasks, real = oracle.dense_graph(50, decades=decades), [], bundles.Run.map
    monkeypatch.setattr(bundles.Run, "map", lambda *given: tasks.append(given[2]) or real(*given))
    found = {function(graph, 3, faults=1, threads=threads).fingerprint for threads in (1, 2, 3)}
    assert len(found) == 1
    assert list(map(len, tasks)) == [2, 3]


@pytest.mark.parametrize("function", [spanner, alpha_mst])
def test_a_factor_below_one_is_refused(function):
    with pytest.raises(InputError, match="at least 1"):
        function(nx.path_graph(3), 0.5)
