from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.expansion import strategy
from cheeger.expansion.questions import Question
from cheeger.linalg import locality
from cheeger.proofs.renumbering import renumbering


@given(
    st.sampled_from([1, 0.1, Fraction(1, 3), 10**30]),
    st.sampled_from(["edge", "conductance", "masses"]),
    st.integers(0, 999),
)
def test_every_set_keeps_its_value_and_its_names(unit, measure, seed):
    random = np.random.default_rng(seed)
    graph = nx.compose(nx.gnm_random_graph(8, 9, seed), nx.path_graph(8))
    graph.add_edge(3, 3)
    nx.set_edge_attributes(
        graph, {e: unit * int(random.integers(1, 9)) for e in graph.edges}, "weight"
    )
    masses = dict(enumerate(range(8))) if measure == "masses" else None
    question = Question.of("edge" if masses else measure, range(1, 7), masses=masses)
    problem, order = question.pose(cheeger.as_graph(graph)), random.permutation(8).astype(np.int32)
    local = renumbering(problem, order)
    for side in random.random((8, 8)) < 0.4:
        assert local.value(side[order]) == problem.value(side)
        assert set(local.graph.labels_of(side[order])) == set(problem.graph.labels_of(side))


@pytest.mark.parametrize(
    ("ask", "truth"), [(cheeger.constant, Fraction(1, 100)), (cheeger.bisection, 2)]
)
def test_a_shuffled_mesh_is_proved_in_a_local_order(ask, truth, monkeypatch, tmp_path):
    monkeypatch.setattr(strategy, "_PAST_CACHE", 0)
    monkeypatch.setattr(locality, "_SMALLEST", 0)
    monkeypatch.setattr(locality, "_NEAR", 16)
    mesh = nx.grid_2d_graph(2, 200)
    names = np.random.default_rng(0).permutation(400).tolist()
    mesh = nx.relabel_nodes(mesh, dict(zip(mesh, names, strict=True)))
    cheeger.save(ask(mesh, time_limit=None), tmp_path / "result.json")
    result = cheeger.load(tmp_path / "result.json")
    assert (result.lower, result.upper, result.certificate.kind) == (truth, truth, "renumbered")
    assert cheeger.verify(mesh, result)
    order = result.certificate.order
    for false in (order + 1, order[1:], np.minimum(order, 398)):
        forged = replace(result, certificate=replace(result.certificate, order=false))
        assert cheeger.verify(mesh, forged).valid is False
