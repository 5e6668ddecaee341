import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import cheeger
from cheeger.community.partitions import pose_modularity
from cheeger.community.stability import rewired
from cheeger.core.directions import arcs_of
from cheeger.core.run import Run
from tests.community.test_objectives import questions


@pytest.mark.parametrize(
    "graph",
    [
        nx.gnm_random_graph(400, 1000, seed=1),
        nx.gnm_random_graph(300, 1500, seed=2, directed=True),
        nx.barabasi_albert_graph(400, 3, seed=3),
        nx.complete_graph(20),
    ],
)
def test_a_random_graph_shows_no_structure(graph):
    found = cheeger.communities(graph, stability=True, time_limit=None)
    assert found.structured is False
    assert found.null_modularity == pytest.approx(found.modularity, abs=0.02)
    assert "no structure" in str(found)
    assert str(found).count("(measured)") == 2


def test_planted_communities_are_sure_and_a_vertex_between_them_is_not(tmp_path):
    graph = nx.empty_graph([16, *range(16)])
    graph.add_edges_from([*nx.caveman_graph(2, 8).edges, (16, 0), (16, 8)])
    one, three = (cheeger.communities(graph, stability=True, threads=t) for t in (1, 3))
    cheeger.save(three, tmp_path / "found.json")
    stored = cheeger.load(tmp_path / "found.json")
    assert one.to_dict() == stored.to_dict()
    assert (one.structured, one.confidence[1:].tolist()) == (True, [1] * 16)
    assert one.confidence[0] < 0.9
    assert {"confidence", "null_modularity"} < set(one.to_dict()["measured"])
    assert cheeger.verify(graph, stored)


def test_nothing_is_measured_without_time():
    found = cheeger.communities(nx.karate_club_graph(), stability=True, time_limit=0)
    assert (found.confidence, found.structured, found.timed_out) == (None, None, True)


@given(questions(max_size=12))
def test_rewiring_keeps_degrees_directions_and_sides(question):
    graph, side = cheeger.as_graph(question[0]), question[1]["bipartite"]
    problem = pose_modularity(graph, directed=None, bipartite=side)
    other = rewired(problem, np.random.default_rng(0), Run())
    for old, new in zip(arcs_of(graph)[:2], arcs_of(other)[:2], strict=True):
        assert sorted(old) == sorted(new)
    assert pose_modularity(other, directed=None, bipartite=side).directed == problem.directed
