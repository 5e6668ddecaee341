"""Constants after the worst edges have failed."""

from dataclasses import replace
from fractions import Fraction
from random import Random

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.proofs.exhaustive import Exhaustive
from tests import strategies
from tests.oracles import expansion as oracle

WEIGHTS = [strategies.UNIT, strategies.INTEGERS, strategies.REALS, strategies.TWELVE_DECADES]
WEIGHTS += [strategies.HUGE, st.fractions(1, 9, max_denominator=7)]


@st.composite
def questions(draw):
    """Graphs dense enough to survive, with the arguments of `constant` and of the oracle."""
    graph, terminals, masses = draw(strategies.loaded_problems(min_size=3, max_size=5))
    weight = draw(st.sampled_from(WEIGHTS))
    pairs = [*graph.edges, *(pair for pair in nx.non_edges(graph) if draw(st.integers(0, 3)))]
    graph.add_weighted_edges_from((u, v, draw(weight)) for u, v in pairs)
    measure = draw(st.sampled_from(["edge", "conductance", "vertex"]))
    asked = {"measure": measure, "terminals": terminals, "failures": draw(st.integers(1, 2))}
    if measure == "conductance" or draw(st.booleans()):
        return graph, asked, terminals
    counted = {v: m for v, m in masses.items() if m and (terminals is None or v in terminals)}
    return graph, asked | {"masses": masses}, counted


@settings(max_examples=25)
@given(questions())
def test_the_constant_is_that_of_brute_force(tmp_path_factory, question):
    graph, asked, counted = question
    truth = oracle.constant_after(graph, asked["failures"], asked["measure"], counted)
    result = cheeger.constant(graph, **asked, time_limit=None)
    assert result.exact
    assert result.lower <= truth <= result.upper
    assert len(result.failed) <= asked["failures"]
    left = oracle.without(graph, result.failed)
    assert oracle.constant(left, asked["measure"], counted) <= result.upper
    cheeger.save(result, file := tmp_path_factory.mktemp("failures") / "result.json")
    assert cheeger.verify(graph, file).valid
    above = truth * Fraction(1001, 1000) + Fraction(1, 10**40)
    assert not cheeger.at_least(graph, above, **asked, time_limit=None)
    forged = replace(result, lower=above, certificate=Exhaustive(above))
    assert not cheeger.verify(graph, forged).valid


@settings(max_examples=15)
@given(questions())
def test_the_bound_that_scales_is_sound(question):
    graph, asked, counted = question
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("cheeger.expansion.failures._SMALL", 0)
        patch.setattr("cheeger.expansion.failures.MAX_VERTICES", 0)
        result = cheeger.constant(graph, **asked, time_limit=None)
    truth = oracle.constant_after(graph, asked["failures"], asked["measure"], counted)
    assert result.lower <= truth <= result.upper
    assert (result.lower > 0) == (truth > 0) == (result.upper > 0)
    assert cheeger.verify(graph, result).valid


@settings(max_examples=10)
@given(st.integers(0, 10**6), st.integers(1, 3), st.sampled_from([1, 9, 10**6, 0.3]))
def test_each_cut_loses_its_heaviest_edges(seed, failures, heaviest):
    graph, random = nx.random_regular_graph(5, 10, seed), Random(seed)
    nx.set_edge_attributes(graph, {e: random.choice([1, heaviest]) for e in graph.edges}, "weight")
    masses = {v: random.choice([2, 3, heaviest]) for v in graph}

    def kept(side):
        edges = nx.edge_boundary(graph, side, data="weight")
        return sum(sorted(Fraction(weight) for *_, weight in edges)[:-failures])

    sizes = ((side, oracle.mass(graph, side, "edge", masses)) for side in oracle.subsets(range(10)))
    half = oracle.mass(graph, graph, "edge", masses) / 2
    truth = min(kept(side) / mass for side, mass in sizes if mass <= half)
    result = cheeger.constant(graph, masses=masses, failures=failures, time_limit=None)
    assert result.exact
    assert result.lower <= truth <= result.upper
    above = truth * Fraction(1001, 1000)
    assert not cheeger.verify(
        graph, replace(result, lower=above, certificate=Exhaustive(above))
    ).valid


def test_a_hypercube_loses_its_failures_from_a_bisection():
    cube = nx.hypercube_graph(8)
    result = cheeger.constant(cube, failures=3, time_limit=None)
    assert (result.lower, result.upper, len(result.failed)) == (Fraction(125, 128),) * 2 + (3,)
    assert cheeger.verify(cube, result).valid


def test_a_bound_on_the_intact_graph_does_not_verify():
    graph = nx.petersen_graph()
    intact, result = cheeger.constant(graph, time_limit=0), cheeger.constant(graph, failures=1)
    assert (result.upper, "after the worst failure" in result.statement()) == (Fraction(4, 5), True)
    assert intact.lower > 0
    forged = replace(result, lower=intact.lower, certificate=intact.certificate)
    assert not cheeger.verify(graph, forged).valid


@pytest.mark.parametrize("failures", [2, 10**30])
def test_enough_failures_disconnect_a_graph(failures):
    result = cheeger.constant(nx.cycle_graph(6), failures=failures)
    assert (result.upper, result.exact, len(result.failed)) == (0, True, 2)
    assert "can disconnect the graph" in str(result)


@pytest.mark.parametrize("failures", [-1, 1.5, "two"])
def test_a_bad_number_of_failures_is_named(failures):
    with pytest.raises(cheeger.InputError, match="number of failures"):
        cheeger.constant(nx.cycle_graph(6), failures=failures)


def test_the_command_names_the_edges_that_fail(cli, tmp_path):
    (ring := tmp_path / "ring.txt").write_text("a b 9\nb c 2\nc d 3\nd a 9\n")
    assert cli("constant", ring, "--failures", 1).out.splitlines()[:2] == [
        "The weighted edge expansion after the worst failure is 1, proved by edge connectivity.",
        "The edge that fails is a–d.",
    ]
