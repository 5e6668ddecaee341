import json
from fractions import Fraction

import networkx as nx
import pytest
from hypothesis import given, settings

import cheeger
from tests.oracles import expansion as oracle
from tests.strategies import graphs


@settings(max_examples=20)
@given(graph=graphs(max_size=7))
def test_any_small_graph_is_told_stored_and_verified(tmp_path_factory, graph):
    analysis, path = cheeger.analyze(graph), tmp_path_factory.mktemp("analysis") / "result.json"
    cheeger.save(analysis, path)
    assert cheeger.verify(graph, path)
    assert str(cheeger.load(path)) == str(analysis)
    assert ("disconnected" in str(analysis)) is not nx.is_connected(graph)
    assert analysis.out_of_time == ()


def test_groups_are_measured_as_networkx_does():
    graph = nx.les_miserables_graph()
    analysis = cheeger.analyze(graph, time_limit=2)
    parts = analysis.communities.communities
    leaks = [nx.conductance(graph, part, weight="weight") for part in parts]
    assert analysis.leaks.conductance == pytest.approx(leaks)
    for band in analysis.bands:
        assert band.smallest <= len(band.tightest) <= band.largest
        assert (
            band.lower <= nx.conductance(graph, band.tightest, weight="weight") <= band.conductance
        )
        sized = [
            leak
            for part, leak in zip(parts, leaks, strict=True)
            if band.smallest <= len(part) <= band.largest
        ]
        assert band.leak == pytest.approx(max(sized, default=None))


def test_a_disconnected_graph_goes_on_with_its_largest_component():
    largest = nx.barbell_graph(4, 1)
    analysis = cheeger.analyze(nx.disjoint_union(largest, nx.path_graph(3)))
    assert analysis.constant.upper == oracle.constant(largest) == Fraction(1, 4)
    assert len(analysis.communities.membership) == 12
    assert "in 2 components" in str(analysis)


def test_parts_that_run_out_of_time_say_so_and_are_still_shown():
    analysis = cheeger.analyze(nx.random_regular_graph(8, 500, seed=0), time_limit=0)
    findings = analysis.findings()
    assert "between" in findings["weakest cut"][0]
    assert all("Time ran out" in findings[part][-1] for part in ("weakest cut", "groups by size"))
    assert all(findings.values())


def test_the_demo_runs_as_text_json_and_figure(cli, tmp_path):
    assert "The edge expansion is 1/3" in cli("analyze", "--demo", "--plot", tmp_path / "a.png").out
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    answer = json.loads(cli("analyze", "--demo", "--json").out)
    assert (answer["n_vertices"], answer["constant"]["upper_fraction"]) == (44, "1/3")
    assert cli("analyze").status == 2
