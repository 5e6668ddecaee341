import csv
import json
import re
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings

import cheeger
from cheeger.report.groups import Leaks
from cheeger.views.network import community_ties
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


def test_groups_are_those_of_the_largest_component_and_are_named_for_their_hubs():
    leaky = nx.relabel_nodes(nx.cycle_graph(12), "v{}".format)
    analysis = cheeger.analyze(nx.union(nx.barbell_graph(7, 0), leaky))
    [band] = analysis.bands
    assert band.leak == pytest.approx(1 / 43)
    assert re.search(r"\([67], ", analysis.findings()["groups by size"][0])


def test_heavy_edges_do_not_hide_the_rest_of_a_component():
    graph = nx.path_graph(4)
    graph[0][1]["weight"], graph[2][3]["weight"] = 1e40, 50
    graph = cheeger.as_graph(graph)
    halves = cheeger.communities(graph, fixed={0: "a", 1: "a", 2: "b", 3: "b"})
    assert Leaks.of(graph, halves).conductance == pytest.approx([1 / 101] * 2)


def test_parts_that_run_out_of_time_say_so_and_are_still_shown():
    analysis = cheeger.analyze(nx.random_regular_graph(8, 500, seed=0), time_limit=0)
    findings = analysis.findings()
    assert "between" in findings["weakest cut"][0]
    assert all("Time ran out" in findings[part][-1] for part in ("weakest cut", "groups by size"))
    assert all(findings.values())


def test_a_large_graph_whose_search_took_all_the_time_still_has_a_bound(tmp_path, monkeypatch):
    monkeypatch.setattr("cheeger.report.analysis._ALWAYS_BOUNDED", 0)
    graph = nx.karate_club_graph()
    assert cheeger.analyze(graph, time_limit=None).communities.exact
    analysis = cheeger.analyze(graph, time_limit=0)
    assert analysis.communities.upper == 1
    assert not cheeger.verify(graph, replace(analysis.communities, upper=0.99)).valid
    cheeger.save(analysis, tmp_path / "analysis.json")
    assert cheeger.verify(graph, tmp_path / "analysis.json").valid


def test_a_large_block_is_bounded_without_listing_its_pairs(monkeypatch):
    for name, value in [("_LARGEST_SEMIDEFINITE", 0), ("_LARGEST_LEAN", 0), ("Ascent", None)]:
        monkeypatch.setattr(f"cheeger.community.bounds.strategy.{name}", value)
    found = cheeger.analyze(nx.ring_of_cliques(8, 5), time_limit=None).communities
    assert found.modularity <= found.upper < 0.9


def test_the_demo_runs_as_text_json_and_figure(cli, tmp_path):
    assert "The edge expansion is 1/3" in cli("analyze", "--demo", "--plot", tmp_path / "a.png").out
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    answer = json.loads(cli("analyze", "--demo", "--json").out)
    assert (answer["n_vertices"], answer["constant"]["upper_fraction"]) == (44, "1/3")
    assert cli("analyze").status == 2


def test_no_part_misses_a_set_that_another_found():
    sizes = [300, 200, 60, 40, 15]
    chances = np.where(np.eye(5), 12 / np.array(sizes), 0.002).clip(max=1)
    graph = nx.Graph(nx.stochastic_block_model(sizes, chances, seed=1).edges)
    analysis = cheeger.analyze(graph, time_limit=0.2)
    for part, leak in zip(
        analysis.communities.communities, analysis.leaks.conductance, strict=True
    ):
        for band in analysis.bands:
            assert not band.smallest <= len(part) <= band.largest or band.conductance <= leak + 1e-9
        if len(part) < len(graph):
            assert analysis.constant.upper <= cheeger.set_expansion(graph, part)
    for band in analysis.bands:
        assert analysis.constant.upper <= cheeger.set_expansion(graph, band.tightest)


def test_the_communities_of_a_connected_graph_are_drawn_joined():
    graph = cheeger.as_graph(nx.path_graph(100))
    community = np.argsort(np.argsort(np.arange(100) % 2, kind="stable")).astype(np.int32)
    shown, ties = community_ties(graph, community, np.arange(100) == 0)
    assert len(shown) < 50
    assert nx.is_connected(nx.from_numpy_array(ties))


def test_the_command_writes_the_membership(cli, tmp_path):
    (tmp_path / "graph.txt").write_text("a b\nb c\nc a\nc d\nx y\n")
    run = cli("analyze", tmp_path / "graph.txt", "-o", tmp_path / "members.csv")
    rows = list(csv.DictReader((tmp_path / "members.csv").read_text().splitlines()))
    assert [row["vertex"] for row in rows if "outside" in row["side"]] == ["x", "y"]
    assert rows[4]["community"] == rows[5]["community"] != rows[0]["community"]
    assert re.search("Its edges? (is|are) [a-d]–[a-d]", run.out)
