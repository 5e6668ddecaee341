import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger


@pytest.fixture
def stored(cli, tmp_path):
    """A graph file and its stored constant, 3/10."""
    graph, result = tmp_path / "graph.txt", tmp_path / "result.json"
    nx.write_edgelist(nx.les_miserables_graph(), graph, data=False)
    assert cli("constant", graph, "-o", result).status == 0
    return graph, result


def test_an_untouched_result_stands_and_its_claim_is_stated(cli, stored):
    run = cli("verify", *stored)
    assert run.status == 0
    assert "Claim: The unweighted edge expansion is 3/10" in run.out


@pytest.mark.parametrize(
    ("change", "subject"),
    [
        ({"lower_fraction": "1/2", "lower": 0.5}, "lower bound"),
        ({"lower": 0.31}, "lower"),
        ({"upper_fraction": "1/4", "upper": 0.25}, "cut"),
        ({"cut": ["Valjean"]}, "cut"),
        ({"cut": ["Nobody"]}, "cut"),
        ({"exact": False}, "exact"),
        ({"measure": "conductance"}, "cut"),
        ({"certificate": {"kind": "connectivity"}}, "lower bound"),
        ({"certificate": {"kind": "exhaustive", "bound_fraction": "1/2"}}, "lower bound"),
    ],
)
def test_a_change_is_named(cli, stored, change, subject):
    graph, result = stored
    result.write_text(json.dumps(json.loads(result.read_text()) | change))
    run = cli("verify", graph, result)
    assert run.status == 1
    assert f"FAILED {subject}:" in run.out


def test_another_graph_is_named(cli, stored):
    graph, result = stored
    graph.write_text(graph.read_text() + "Napoleon Gavroche\n")
    run = cli("verify", graph, result)
    assert (run.status, "another graph" in run.out) == (1, True)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: "[" * 100_000, "damaged"),
        (lambda text: "{}", "not a cheeger-result file"),
        (lambda text: text.replace('"version": 2', '"version": 9'), "newer cheeger"),
        (lambda text: text.replace('"cut"', '"set"'), "'cut' is missing"),
        (lambda text: text.replace('"exhaustive"', '"oracle"'), "unknown kind"),
    ],
)
def test_a_damaged_file_gets_a_clear_error(cli, stored, damage, message):
    graph, result = stored
    result.write_text(damage(result.read_text()))
    run = cli("verify", graph, result)
    assert (run.status, message in run.err) == (2, True)


JUNK = st.sampled_from(
    [None, -1, 1e308, "nan", "x", "1/0", [], [[]], {}, {"kind": "routing"}, True]
)


@given(data=st.data())
def test_any_field_may_hold_junk_without_a_crash(tmp_path_factory, data):
    graph, path = nx.petersen_graph(), tmp_path_factory.mktemp("junk") / "result.json"
    ask = data.draw(st.sampled_from([cheeger.size_profile, lambda g: cheeger.strengthen(g, 1.2)]))
    cheeger.save(ask(graph), path)
    record = json.loads(path.read_text())
    holder = record.get("after", record) if data.draw(st.booleans()) else record
    holder[data.draw(st.sampled_from(sorted(holder)))] = data.draw(JUNK)
    path.write_text(json.dumps(record))
    try:
        assert cheeger.verify(graph, path).checks
    except cheeger.InputError as error:
        assert "result.json" in str(error)  # noqa: PT017


def test_labels_of_any_kind_survive_storing(tmp_path):
    graph = nx.grid_2d_graph(3, 4)
    graph.add_edges_from([((0, 0), 1), (1, "1"), ("1", 2.5)])
    result = cheeger.at_least(graph, 0.3, terminals=[(2, 3), (1, 1), 1, "1"])
    cheeger.save(result, tmp_path / "result.json")
    assert cheeger.load(tmp_path / "result.json").holds is result.holds is True
    assert cheeger.verify(graph, tmp_path / "result.json")


@pytest.mark.parametrize("label", [lambda v: frozenset([v]), lambda v: (np.int64(v), "a")])
@pytest.mark.parametrize(
    "ask", [cheeger.size_profile, cheeger.communities, lambda g: cheeger.strengthen(g, 1)]
)
def test_labels_that_are_collections_survive_storing(ask, label, tmp_path):
    graph = nx.relabel_nodes(nx.cycle_graph(6), label)
    cheeger.save(ask(graph), tmp_path / "result.json")
    assert cheeger.verify(graph, tmp_path / "result.json")
