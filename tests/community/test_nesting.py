from dataclasses import replace
from itertools import pairwise

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from tests.community.test_objectives import questions
from tests.oracles import community as oracle


@given(questions(max_size=20), st.sampled_from([None, [3, 0, 0.5], [1]]))
def test_levels_nest_and_have_their_stated_quality(question, resolutions):
    graph, terms = question
    del terms["resolution"]
    found = cheeger.hierarchy(graph, resolutions, **terms)
    for coarse, fine in pairwise(found.levels):
        assert all(any(part <= big for big in coarse.communities) for part in fine.communities)
        assert coarse.resolution < fine.resolution
        assert resolutions or coarse.n_communities < fine.n_communities
    for level in found.levels:
        value = oracle.quality(graph, level.communities, level.resolution, **terms)
        assert level.quality == pytest.approx(value)
    assert len(found.levels) == len(resolutions or found.levels)
    assert cheeger.verify(graph, found)


def test_planted_levels_are_recovered_stored_and_drawn(tmp_path):
    graph = nx.caveman_graph(16, 8)
    for u, v in nx.complete_graph(128).edges:
        if u % 8 == v % 8 and u // 32 == v // 32 and u % 2:
            graph.add_edge(u, v)
    found = cheeger.hierarchy(graph)
    assert [level.assignment.tolist() for level in found.levels] == [
        [v // size for v in graph] for size in (32, 8)
    ]
    cheeger.save(found, tmp_path / "levels.json")
    assert cheeger.verify(graph, tmp_path / "levels.json")
    assert not cheeger.verify(graph, replace(found, levels=found.levels[::-1]))
    assert [len(row.get_paths()) for row in found.plot().collections] == [4, 16]


def test_levels_nest_even_without_time():
    graph = nx.les_miserables_graph()
    found = cheeger.hierarchy(graph, time_limit=0)
    assert cheeger.verify(graph, found)


@pytest.mark.parametrize("resolutions", [[], 2, [1, -1], ["x"]])
def test_bad_resolutions_are_refused(resolutions):
    with pytest.raises(cheeger.InputError, match="resolution"):
        cheeger.hierarchy(nx.path_graph(3), resolutions)
