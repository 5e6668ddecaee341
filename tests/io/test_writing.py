import csv
import re

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
from hypothesis import given
from hypothesis import strategies as st

from cheeger import InputError, as_graph, read, write
from cheeger.io.export import Export
from tests.oracles.io import edges_of, edges_of_networkx
from tests.strategies import HUGE, INTEGERS, REALS, TWELVE_DECADES, UNIT, graphs

AWKWARD = ["source", "target", "007", "7", "NA", "-1", "=1+1", "'=x", "''@x", "'-1", "a,b", "a;b"]
WORDS = st.sampled_from(AWKWARD) | st.text("ab1,;|'=+-<&é.", min_size=1, max_size=4)
NAMES = WORDS | st.text(' \t\r\n"#%a,=\ufeff{', min_size=1, max_size=4)


@st.composite
def named_graphs(draw, names):
    graph = draw(graphs(max_size=6, weights=[UNIT, INTEGERS, TWELVE_DECADES, HUGE]))
    labels = draw(st.lists(names, min_size=len(graph), max_size=len(graph), unique=True))
    return nx.relabel_nodes(graph, dict(enumerate(labels)))


def round_trip(graph, path):
    write(graph, path)
    assert read(path).fingerprint == as_graph(graph).fingerprint
    return path


def assert_same(found, graph):
    assert set(found) == set(map(str, graph))
    assert edges_of_networkx(found) == pytest.approx(edges_of_networkx(graph), rel=1e-15)


@given(named_graphs(NAMES), st.sampled_from([("graphml", nx.read_graphml), ("gexf", nx.read_gexf)]))
def test_xml_comes_back_whole(folder, graph, kind):
    assert_same(kind[1](round_trip(graph, folder / f"a.{kind[0]}")), graph)


@given(named_graphs(WORDS))
def test_an_edge_list_comes_back_whole(folder, graph):
    assert_same(nx.read_weighted_edgelist(round_trip(graph, folder / "a.txt")), graph)


@given(named_graphs(NAMES), st.sampled_from([("csv", ","), ("tsv", "\t")]))
def test_csv_comes_back_whole_and_holds_no_formula(folder, graph, kind):
    with round_trip(graph, folder / f"a.{kind[0]}").open(newline="") as file:
        cells = [cell for row in csv.reader(file, delimiter=kind[1]) for cell in row]
    for cell in cells:
        if re.match(r"\s*[=+\-@]|[\t\r]", cell):
            assert np.isfinite(float(cell))


@pytest.mark.parametrize("name", ["a\n", "%\r", "\n# b", "\n,\n;", '\n"'])
def test_line_breaks_inside_a_name_are_no_rows(folder, name):
    round_trip(
        nx.Graph([(name, "a; b"), ("a; b", f"{name} ;"), (name, name + name)]), folder / "a.csv"
    )


def test_an_edge_named_like_the_header_is_kept(folder):
    round_trip(nx.Graph([("source", "target"), ("a", "b")]), folder / "a.csv")
    round_trip(nx.Graph([("source", "target", {"weight": 2}), ("a", "a")]), folder / "a.csv")
    (folder / "a.csv").write_text("source,target\nsource,a\nsource,target\n")
    assert read(folder / "a.csv").n_edges == 2


@given(named_graphs(NAMES).filter(lambda graph: as_graph(graph).big is None))
def test_parquet_comes_back_whole(folder, graph):
    frame = pd.read_parquet(round_trip(graph, folder / "a.parquet"))
    assert_same(nx.from_pandas_edgelist(frame, edge_attr="weight" in frame or None), graph)


@given(graphs(weights=[UNIT, INTEGERS, REALS, HUGE]), st.integers(0, 1), st.randoms())
def test_matrix_market_comes_back_whole(folder, graph, first, random):
    graph = nx.relabel_nodes(
        graph, dict(enumerate(random.sample(range(first, len(graph) + first), len(graph))))
    )
    matrix = scipy.io.mmread(round_trip(graph, folder / "a.mtx")).toarray()
    assert matrix == pytest.approx(nx.to_numpy_array(graph, sorted(graph)), rel=1e-15)


@given(graphs(weights=[UNIT, INTEGERS, HUGE], loops=False), st.integers(0, 1))
def test_metis_comes_back_whole(folder, graph, first):
    round_trip(nx.relabel_nodes(graph, lambda v: len(graph) - 1 - v + first), folder / "a.graph")


@pytest.mark.parametrize("n", [1, 2, 5, 62, 63, 70])
def test_graph6_is_what_networkx_writes(folder, n):
    graph = nx.gnp_random_graph(n, 0.4, seed=n)
    assert round_trip(graph, folder / "a.g6").read_bytes() == nx.to_graph6_bytes(
        graph, header=False
    )


def test_plain_numbers_stay_as_they_are_in_csv(folder):
    write(nx.Graph([(-1, "-x")]), folder / "a.csv")
    assert (folder / "a.csv").read_text() == "source,target\n-1,'-x\n"


@pytest.mark.parametrize("kind", ["graphml", "gexf"])
def test_attributes_keep_their_types(folder, kind):
    attributes = {
        "community": {0: np.int64(3), 1: 4},
        "score": {0: 0.5, 1: 2},
        "in cut": {0: np.True_, 1: False},
        "<class>": {0: 'a "b"', 1: None},
    }
    write(nx.path_graph(3), folder / f"a.{kind}", attributes=attributes)
    nodes = getattr(nx, f"read_{kind}")(folder / f"a.{kind}").nodes
    assert [nodes["0"][name] for name in attributes] == [3, 0.5, True, 'a "b"']
    assert [type(nodes["1"].get(name)) for name in attributes] == [int, float, bool, type(None)]


def test_an_attribute_called_label_renames_nothing(folder):
    write(nx.path_graph(2), folder / "a.graphml", attributes={"label": {0: "x", 1: "y"}})
    assert read(folder / "a.graphml").labels == ("0", "1")


@pytest.mark.parametrize(
    ("edges", "name", "message"),
    [
        ([("a", "b")], "old.mtx", "cannot hold names"),
        ([(0, 2)], "old.graph", "cannot hold names"),
        ([(1, 2)], "old.g6", "cannot hold names"),
        ([(0, 1, {"weight": 2})], "old.g6", "cannot hold weights"),
        ([(0, 1, {"weight": 0.5})], "old.graph", "not integers"),
        ([(0, 0)], "old.graph", "loops"),
        ([(0, 1, {"weight": 2**70})], "old.parquet", "cannot hold a value"),
        ([("a b", "c")], "old.txt", "cannot hold the name 'a b'"),
        ([("", "c")], "old.csv", "empty name"),
        ([("a\0", "c")], "old.csv", "cannot hold the name"),
        ([("\ud800", "c")], "old.csv", "not valid text"),
        ([("a\x01", "c")], "old.gexf", "control character"),
        ([(1, "1")], "old.csv", "both be named"),
        ([(0, 1)], "old.xlsx", "formats that can be written"),
    ],
)
def test_a_format_that_cannot_hold_the_graph_writes_nothing(tmp_path, edges, name, message):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError, match=f"cannot write .*{name}: .*{message}"):
        write(nx.Graph(edges), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_attributes_are_not_dropped_silently(tmp_path):
    with pytest.raises(InputError, match="cannot hold attributes"):
        write(nx.path_graph(2), tmp_path / "a.csv", attributes={"side": {0: 1}})


def test_renumbering_lets_any_names_go(tmp_path):
    write(nx.path_graph("bac"), tmp_path / "a", "graph6", renumber=True)
    assert edges_of(read(tmp_path / "a")) == {("0", "1"): 1, ("1", "2"): 1}


def test_an_interrupted_write_leaves_the_old_file(tmp_path, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    (tmp_path / "a.csv.gz").write_text("old")
    monkeypatch.setattr(Export, "table", interrupt)
    with pytest.raises(KeyboardInterrupt):
        write(nx.path_graph(2), tmp_path / "a.csv.gz")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
