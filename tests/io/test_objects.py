import copy
import subprocess
import sys
from fractions import Fraction
from itertools import product
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from scipy import sparse

import cheeger
from cheeger import InputError, as_graph
from cheeger.core.assemble import assemble
from cheeger.io.matrices import matrix_edges, matrix_graph
from cheeger.io.options import Options
from tests.oracles.io import edges_of, edges_of_networkx
from tests.strategies import HUGE, INTEGERS, REALS, UNIT, graphs

FRAMES = [pd.DataFrame, pl.DataFrame, pa.table, pa.record_batch]


@given(graphs(weights=[UNIT, INTEGERS, REALS, HUGE]))
def test_every_kind_of_networkx_graph_gives_the_same(graph):
    before = copy.deepcopy(graph)
    shuffled = nx.Graph()
    shuffled.add_nodes_from(reversed(list(graph)))
    shuffled.add_edges_from(reversed(list(graph.edges(data=True))))
    kinds = [nx.Graph, nx.MultiGraph, nx.DiGraph, nx.MultiDiGraph, nx.subgraph_view]
    found = [as_graph(kind(graph)) for kind in kinds] + [as_graph(graph), as_graph(shuffled)]
    assert edges_of(found[0]) == edges_of_networkx(graph)
    assert len({each.fingerprint for each in found}) == 1
    assert found[0].notices == found[1].notices == ()
    assert found[-1].labels == tuple(shuffled)
    assert nx.utils.graphs_equal(graph, before)


@given(graphs())
def test_every_kind_of_matrix_gives_the_same(graph):
    dense = nx.to_numpy_array(graph)
    kinds = [np.array, np.asfortranarray, sparse.csr_array, sparse.csc_matrix, sparse.coo_array]
    for matrix in [kind(dense) for kind in kinds] + [sparse.lil_array(dense), np.triu(dense)]:
        assert as_graph(matrix).fingerprint == as_graph(graph).fingerprint
        assert as_graph(matrix, None).fingerprint == as_graph(graph, None).fingerprint
        symmetric = not (sparse.csr_array(matrix) != sparse.csr_array(matrix).T).nnz
        assert (as_graph(matrix).notices == ()) == symmetric


@pytest.mark.parametrize(
    "names", [(2, 0, 1), (7, 0, 30), (10**6, 0, 1), (10**30, 0, 1), (-1, 0, 1)]
)
def test_integers_of_any_size_name_the_right_ends(names):
    graph = nx.path_graph(names)
    graph.add_edge(names[0], np.int64(names[2]), weight=2)  # equal to the label, and no `int`
    assert nx.utils.edges_equal(
        as_graph(graph).to_networkx().edges(data="weight"), graph.edges(data="weight", default=1)
    )
    assert as_graph(graph).canonical_labels == tuple(sorted(names, key=lambda v: (v < 0, v)))


def test_a_matrix_is_neither_changed_nor_shared():
    matrix = sparse.csr_array(([2.0, 1, 0, 1, 2], [2, 1, 0, 0, 0], [0, 3, 4, 5]), shape=(3, 3))
    graph = as_graph(matrix)
    assert matrix.indices.tolist() == [2, 1, 0, 0, 0]
    tidy = graph.to_scipy()
    again = as_graph(tidy)
    tidy.data[:] = 9
    assert edges_of(graph) == edges_of(again) == {("0", "1"): 1, ("0", "2"): 2}


def test_a_matrix_that_is_not_symmetric_is_directed():
    graph = as_graph(sparse.csr_array([[0, 2, 1], [11, 0, 0], [0, 0, 0]]))
    assert edges_of(graph) == {("0", "1"): 13, ("0", "2"): 1}
    assert "directed" in graph.notices[0]


def test_every_small_pattern_of_entries_is_told_from_a_symmetric_one():
    for entries in product((0, 1), repeat=9):
        matrix = np.reshape(entries, (3, 3))
        found = as_graph(sparse.csr_array(matrix))
        assert np.array_equal(found.to_scipy().toarray(), matrix | matrix.T)
        assert ("is directed" in "".join(found.notices)) == (matrix != matrix.T).any()


@pytest.mark.parametrize("kind", [np.array, sparse.csr_array])
@pytest.mark.parametrize("entry", [-1, np.nan, np.inf])
def test_a_bad_entry_is_named(kind, entry):
    with pytest.raises(InputError, match=r"entry \(1, 2\)"):
        as_graph(kind([[0, 1, 0], [1, 0, entry], [0, entry, 0]]))


@pytest.mark.parametrize("dtype", [np.int64, np.uint64, object])
def test_huge_entries_stay_exact(dtype):
    huge = 2**62 + 1
    assert edges_of(as_graph(np.array([[0, huge], [huge, 0]], dtype))) == {("0", "1"): huge}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (np.ones((3, 2)), "square"),
        (np.ones((2, 2), complex), "real numbers"),
        ([(0, 1)], "cannot take a list"),
        (nx.Graph([(0, 1, {"weight": -2})]), r"edge \(0, 1\)"),
        (nx.Graph([(0, 1, {"weight": [1]})]), r"edge \(0, 1\)"),
        (pd.DataFrame({"source": ["a", None], "target": ["b", "c"]}), "row 2, column source"),
        (pd.DataFrame({"from": [1], "to": [2], "weight": [np.nan]}), "row 1, column weight"),
        (pa.table({"from": [[1]], "to": [2]}), "neither names nor numbers"),
    ],
)
def test_what_is_no_graph_is_refused(source, message):
    with pytest.raises(InputError, match=message):
        as_graph(source)


def test_parallel_edges_add_whichever_end_is_first():
    graph = nx.MultiGraph([(0, 1), (1, 0), (1, 1), (1, 1)])
    assert edges_of(as_graph(graph)) == {("0", "1"): 2, ("1", "1"): 2}


def test_an_undirected_view_of_a_digraph_is_symmetric():
    view = nx.DiGraph([(0, 1, {"weight": 1}), (1, 0, {"weight": 5})]).to_undirected(as_view=True)
    assert len(set(as_graph(view).csr.weights)) == 1


def test_weights_are_found_by_name():
    graph = nx.Graph([(0, 1, {"capacity": 2, "km": 7}), (1, 2, {"km": 8})])
    assert edges_of(as_graph(graph)) == {("0", "1"): 2, ("1", "2"): 1}
    assert len(as_graph(graph).notices) == 2
    assert edges_of(as_graph(graph, "km")) == {("0", "1"): 7, ("1", "2"): 8}
    assert not as_graph(graph, None).weighted
    assert not as_graph(nx.path_graph(2), "weight").weighted
    for source in (graph, nx.path_graph(2), np.ones((2, 2))):
        with pytest.raises(InputError, match="cost"):
            as_graph(source, "cost")


def test_igraph_and_networkit():
    igraph, networkit = pytest.importorskip("igraph"), pytest.importorskip("networkit")
    named = igraph.Graph.TupleList([("a", "b", 2), ("b", "a", 3), ("b", "c", None)], weights=True)
    assert edges_of(as_graph(named)) == {("a", "b"): 5, ("b", "c"): 1}
    assert edges_of(as_graph(igraph.Graph([(0, 1), (1, 0)], directed=True))) == {("0", "1"): 1}
    gapped = networkit.Graph(4, weighted=True)
    gapped.addEdge(0, 3, 2.5)
    gapped.removeNode(1)
    assert as_graph(gapped).labels == (0, 2, 3)
    assert edges_of(as_graph(gapped)) == {("0", "3"): 2.5}


def test_an_igraph_attribute_with_gaps_gives_the_weights():
    path = pytest.importorskip("igraph").Graph([(0, 1), (1, 2), (2, 3)])
    path.es["flow"] = [5, 7, None]
    assert edges_of(as_graph(path, "flow")) == {("0", "1"): 5, ("1", "2"): 7, ("2", "3"): 1}


def test_every_directed_object_gets_one_notice():
    igraph, networkit = pytest.importorskip("igraph"), pytest.importorskip("networkit")
    arc = networkit.Graph(2, directed=True)
    arc.addEdge(0, 1)
    unequal = nx.DiGraph([(0, 1, {"weight": 2}), (1, 0, {"weight": 3})])
    both = [(0, 1), (1, 0)]
    for source in (nx.DiGraph(both), unequal, igraph.Graph(both, directed=True), arc):
        for weight in (True, None):
            assert "".join(as_graph(source, weight).notices).count("is directed") == 1


class SageGraph:
    """The part of SageMath's interface that is used."""

    def __init__(self, edges, weighted=False, directed=False):
        self.edge_iterator, self.vertex_iterator = edges.__iter__, "abcd".__iter__
        self.weighted, self.is_directed = lambda: weighted, lambda: directed


def test_sagemath(monkeypatch):
    module = SimpleNamespace(GenericGraph=SageGraph)
    monkeypatch.setitem(sys.modules, "sage.graphs.generic_graph", module)
    edges = [("a", "b", Fraction(1, 3)), ("a", "b", 2), ("b", "c", None)]
    exact = {("a", "b"): Fraction(7, 3), ("b", "c"): 1}
    assert edges_of(as_graph(SageGraph(edges, weighted=True))) == exact
    assert edges_of(as_graph(SageGraph(edges), "label")) == exact
    plain = as_graph(SageGraph(edges))
    assert (plain.labels, edges_of(plain)) == (tuple("abcd"), {("a", "b"): 2, ("b", "c"): 1})
    assert "unused (label)" in plain.notices[0]
    assert "is directed" in as_graph(SageGraph(edges[2:], directed=True)).notices[0]


def test_fractions_are_exact_in_every_object():
    third = Fraction(1, 3)
    graph = nx.Graph([(0, 1, {"weight": third})])
    for source in (graph, nx.MultiGraph(graph), np.array([[0, third], [third, 0]])):
        assert edges_of(as_graph(source)) == {("0", "1"): third}
    assert as_graph(graph).to_networkx()[0][1]["weight"] == third


def test_fractions_give_exact_answers(tmp_path):
    graph = nx.barbell_graph(3, 0)
    nx.set_edge_attributes(graph, Fraction(1, 3), "weight")
    graph[2][3]["weight"] = Fraction(1, 7)
    found = cheeger.constant(graph)
    assert found.lower == found.upper == Fraction(1, 21)
    assert cheeger.constant(graph, "conductance").lower == Fraction(1, 15)
    assert cheeger.verify(graph, found).valid
    assert cheeger.modularity(graph, [{0, 1, 2}, {3, 4, 5}]) == pytest.approx(14 / 15 - 1 / 2)
    for name in ("a.csv", "a.mtx", "a.graphml", "a.parquet"):
        cheeger.write(graph, tmp_path / name)
        assert cheeger.read(tmp_path / name).fingerprint == as_graph(graph).fingerprint


@pytest.mark.parametrize("kind", [sparse.csr_array, sparse.csc_array])
def test_duplicate_entries_add_before_they_are_judged(kind):
    matrix = kind(([2.0, -1.0], [1, 1], [0, 2, 2]), shape=(2, 2))
    assert edges_of(as_graph(matrix)) == {("0", "1"): 1}
    assert matrix.nnz == 2


@pytest.mark.parametrize("laplacian", [nx.laplacian_matrix, nx.normalized_laplacian_matrix])
def test_a_laplacian_is_refused_as_one(laplacian):
    matrix = laplacian(nx.path_graph(5))
    for source in (matrix, matrix.toarray()):
        with pytest.raises(InputError, match="Laplacian") as refusal:
            as_graph(source)
        assert "--" not in str(refusal.value)


@pytest.mark.parametrize(
    ("names", "alike"),
    [
        (["TP53", "x", "tp53"], True),
        (["Z\u00fcrich", "Zu\u0308rich"], True),
        (["\u00c9a", "e\u0301A"], True),
        (["Zurich", "Z\u00fcrich", "Bern"], False),
        (["A", "B"], False),
        (["a\0A", "b"], False),
    ],
)
@pytest.mark.parametrize("hashed_from", [0, 200])
def test_names_that_look_alike_get_a_notice(names, alike, hashed_from, monkeypatch):
    monkeypatch.setattr("cheeger.io.edges._WORTH_HASHING", hashed_from)
    for kind in (nx.Graph, nx.MultiGraph):
        graph = as_graph(nx.path_graph(names, kind))
        assert graph.labels == tuple(names)
        assert ["differ only in case" in notice for notice in graph.notices] == [True] * alike


@pytest.mark.parametrize("frame", FRAMES)
def test_frames_keep_their_labels_and_find_their_columns(frame):
    graph = as_graph(frame({"Weight": [2**60 + 1, 3], "To": [7, 5], "From": [9, 7]}))
    assert graph.labels == (9, 7, 5)
    assert edges_of(graph) == {("7", "9"): 2**60 + 1, ("5", "7"): 3}
    assert as_graph(frame({"a": ["007", "NA"], "b": ["7", "007"]})).labels == ("007", "7", "NA")


def test_pandas_frames_of_other_shapes():
    grid = nx.grid_2d_graph(2, 3)
    assert as_graph(nx.to_pandas_edgelist(grid)).fingerprint == as_graph(grid).fingerprint
    for graph in (nx.path_graph("abc"), nx.cycle_graph(5)):
        assert as_graph(nx.to_pandas_adjacency(graph)).fingerprint == as_graph(graph).fingerprint
    unnamed = pd.DataFrame([[0, 1, 5], [1, 2, 6], [2, 0, 7]])
    assert as_graph(unnamed).fingerprint == assemble([0, 1, 2], *unnamed.T.to_numpy()).fingerprint
    spare = pd.Categorical(["a"], categories=["z", "a"])
    assert as_graph(pd.DataFrame({"source": spare, "target": ["b"]})).labels == ("a", "b")


def test_an_edge_list_or_an_array_imports_no_other_library(saved):
    path = str(saved("a b 1.5\nb c 2"))
    program = f"""
import sys, numpy, cheeger
cheeger.as_graph({path!r}), cheeger.as_graph(numpy.ones((2, 2)))
print([name for name in ("pandas", "pyarrow", "networkx", "scipy.sparse") if name in sys.modules])
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "[]\n"


@pytest.mark.parametrize("lower", [2, 3])
def test_a_matrix_with_labels_gives_the_same_graph_by_either_path(lower):
    matrix, labels = np.array([[1, 2, 0], [lower, 0, 4], [0, 4, 0]]), ["b", "B", "a"]
    for options in (Options(), Options(weight=None), Options(min_weight=3)):
        fast, slow = (
            matrix_graph(matrix, options, labels),
            matrix_edges(matrix, labels).graph(options),
        )
        assert (fast.labels, fast.fingerprint) == (slow.labels, slow.fingerprint)
        assert fast.notices == slow.notices
