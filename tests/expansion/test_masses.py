"""Constants by the user's own masses."""

from fractions import Fraction

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from tests import strategies
from tests.oracles import expansion as oracle

LOADS = {0: 7, 1: 2, 3: 4, 5: 1}  # on a path of six, 1/7 at the first edge


def stored(result, folder):
    cheeger.save(result, folder / "result.json")
    return cheeger.load(folder / "result.json")


@settings(max_examples=30)
@given(strategies.loaded_problems(), st.sampled_from(["edge", "vertex"]))
def test_the_constant_is_that_of_brute_force(tmp_path_factory, problem, measure):
    graph, terminals, masses = problem
    counted = {v: m for v, m in masses.items() if m and (terminals is None or v in terminals)}
    truth = oracle.constant(graph, measure, counted)
    result = cheeger.constant(graph, measure, terminals, masses=masses, time_limit=None)
    assert result.exact
    assert result.lower <= truth <= result.upper
    value = cheeger.set_expansion(graph, result.cut, measure, terminals, masses=masses)
    assert value == pytest.approx(float(truth), rel=1e-9)
    assert cheeger.verify(graph, stored(result, tmp_path_factory.mktemp("masses"))).valid
    for factor in (Fraction(99, 100), Fraction(101, 100)):
        decision = cheeger.at_least(graph, truth * factor, measure, terminals, masses=masses)
        assert decision.holds == (factor < 1 or truth == 0)


@settings(max_examples=30)
@given(strategies.graphs(), st.sampled_from(["edge", "conductance", "vertex"]))
def test_masses_of_one_are_no_masses(graph, measure):
    plain = cheeger.constant(graph, measure)
    assert cheeger.constant(graph, measure, masses=[1] * len(graph)).to_dict() == plain.to_dict()


@settings(max_examples=30)
@given(
    strategies.loaded_problems([strategies.INTEGERS, st.sampled_from([24, 48])], max_size=7),
    st.sampled_from(["cut", "edge", "vertex"]),
    st.sampled_from([0, None]),
)
def test_a_profile_has_every_mass_that_a_set_can_have(tmp_path_factory, problem, measure, limit):
    graph, terminals, masses = problem
    counted = {v: m for v, m in masses.items() if terminals is None or v in terminals}
    truth = {}
    for side in oracle.subsets(list(graph)):
        if 0 < 2 * (size := oracle.mass(graph, side, measure, counted)) <= sum(counted.values()):
            value = oracle.cost(graph, side, measure) / (1 if measure == "cut" else size)
            truth[size] = min(value, truth.get(size, value))
    profile = cheeger.size_profile(graph, measure, terminals, masses=masses, time_limit=limit)
    assert list(profile.sizes) == sorted(truth)
    assert profile.exact or limit == 0
    for entry in profile:
        assert entry.lower <= truth[entry.size] <= entry.upper
        assert oracle.mass(graph, entry.cut, measure, counted) == entry.size
    assert cheeger.verify(graph, stored(profile, tmp_path_factory.mktemp("masses"))).valid


@pytest.mark.parametrize(
    ("masses", "message"), [([0.5, 1, 2], "must be whole"), ([1, 10**9, 5], "coarser unit")]
)
def test_a_profile_refuses_masses_that_give_no_list_of_sizes(masses, message):
    with pytest.raises(cheeger.InputError, match=message):
        cheeger.size_profile(nx.path_graph(3), masses=masses)


def test_every_form_of_masses_gives_one_answer(tmp_path):
    path = nx.Graph([(v, v + 1) for v in (4, 2, 0, 3, 1)])
    nx.set_node_attributes(path, LOADS, "load")
    by_position = [LOADS.get(v, 0) for v in path]
    cases = [(path, m) for m in (LOADS, pd.Series(LOADS), by_position, np.array(by_position))]
    cases += [(path, "load"), (cheeger.as_graph(path), "load")]
    cases.append((igraph.Graph.from_networkx(path, vertex_attr_hashable="name"), "load"))
    for ending, write in {
        "gml": nx.write_gml,
        "graphml": nx.write_graphml,
        "gexf": nx.write_gexf,
    }.items():
        write(path, tmp_path / f"path.{ending}")
        cases.append((tmp_path / f"path.{ending}", "load"))
    (tmp_path / "path.graph").write_text("6 5 010\n7 2\n2 1 3\n0 2 4\n4 3 5\n0 4 6\n1 5\n")
    (tmp_path / "path.json").write_text(
        '{"nodes": [{"id": 0, "load": 7}, {"id": 1, "load": 7.0}], '
        '"links": [{"source": 0, "target": 1}]}'
    )
    cases += [(tmp_path / "path.graph", "weight"), (tmp_path / "path.json", "load")]
    for graph, masses in cases:
        assert cheeger.constant(graph, masses=masses).upper == Fraction(1, 7), (graph, masses)


def test_the_result_names_its_masses_and_is_checked_with_them(tmp_path):
    path = nx.path_graph(6)
    result = stored(cheeger.constant(path, masses=LOADS), tmp_path)
    assert result.masses == LOADS
    assert "by the masses {0: 7, 1: 2, 3: 4, 5: 1} is 1/7" in result.statement()
    assert "a mass of 7 out of 14" in str(result)
    text = (tmp_path / "result.json").read_text()
    edited = text.replace(" ", "").replace("\n", "").replace("[7,2,4,1]", "[7,2,3,1]")
    (tmp_path / "result.json").write_text(edited)
    assert cheeger.verify(path, cheeger.load(tmp_path / "result.json")).valid is False


@pytest.mark.parametrize(
    ("masses", "message"),
    [
        ({0: 1, 1: -2}, "vertex 1 is negative"),
        ({0: 1, 1: 2, 2: None}, "vertex 2 is missing"),
        (pd.Series([1, None, 2], dtype="Int64"), "vertex 1 is missing"),
        (np.ma.array([1, 2, 3], mask=[0, 0, 1]), "vertex 2 is missing"),
        ([1, "many", 2], "vertex 1 is missing, or is no number"),
        ([1, np.inf, 2], "vertex 1 is neither 0 nor"),
        ([1, Fraction(1, 10**400), 2], "vertex 1 is neither 0 nor"),
        ({0: 1, 9: 2}, "no vertex 9"),
        ([1, 2], "each of 3 vertices"),
        (np.ones((3, 2)), "one number for each"),
        ({0: 5}, "mass on both sides"),
        ({}, "mass on both sides"),
        ("load", "no attribute 'load'"),
    ],
)
def test_bad_masses_are_named(masses, message):
    with pytest.raises(cheeger.InputError, match=message):
        cheeger.constant(nx.path_graph(3), masses=masses)


def test_conductance_has_masses_of_its_own():
    with pytest.raises(cheeger.InputError, match="use the measure 'edge'"):
        cheeger.constant(nx.path_graph(6), "conductance", masses=LOADS)
