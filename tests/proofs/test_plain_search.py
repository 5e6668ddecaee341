"""The plain search that confirms exhaustive claims, beside brute force and a faulty tuned one."""

import os
import subprocess
import sys
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.core.errors import OutOfTimeError
from cheeger.core.run import Run
from cheeger.expansion import exact
from cheeger.expansion.interval import Interval
from cheeger.expansion.profiles import finding
from cheeger.expansion.results import conclude
from cheeger.expansion.search.edges import EdgeTree
from cheeger.expansion.search.fincke_pohst import FinckePohstTree
from cheeger.expansion.search.vertices import VertexTree
from cheeger.proofs.exhaustive import confirms
from cheeger.proofs.expansion import pose
from cheeger.proofs.search import frontier, russian_doll
from tests.oracles import expansion as oracle
from tests.oracles.profiles import ANY_WEIGHTS, least_by_size
from tests.strategies import graphs, problems

A_HAIR = 1 + Fraction(1, 10**700)
MEASURES = ["edge", "conductance", "vertex"]


def assert_sharp(problem, truth, size=None, near=False, threads=1):
    assert confirms(problem, {size: truth}, Run(threads=threads), near)
    assert not confirms(problem, {size: truth * A_HAIR}, Run(threads=threads), near)


@pytest.mark.parametrize("measure", MEASURES)
@given(case=problems(max_size=7, connected=True, weights=ANY_WEIGHTS), near=st.booleans())
def test_it_confirms_the_constant_and_nothing_above(measure, case, near):
    graph, terminals = case
    problem = pose(cheeger.as_graph(graph), measure, terminals)
    assert_sharp(problem, oracle.constant(graph, measure, terminals), near=near)


@given(case=problems(max_size=7, weights=ANY_WEIGHTS), measure=st.sampled_from(MEASURES))
def test_it_confirms_the_least_ratio_at_each_size_and_nothing_above(case, measure):
    graph, terminals = case
    problem = pose(cheeger.as_graph(graph), measure, terminals)
    for size, truth in least_by_size(graph, measure, terminals).items():
        if truth:
            assert_sharp(problem, truth, size)
        else:
            assert not confirms(problem, {size: Fraction(1, 10**700)}, Run())


@given(graphs(min_size=10, max_size=13, connected=True), st.sampled_from(MEASURES), st.booleans())
def test_it_is_sharp_where_bounds_prune(graph, measure, near):
    problem, ratios = pose(cheeger.as_graph(graph), measure), oracle.all_ratios(graph, measure)
    least = Fraction(ratios.min())
    assert confirms(problem, {None: least * (1 - Fraction(1, 10**12))}, Run(), near)
    assert not confirms(problem, {None: least * (1 + Fraction(1, 10**12))}, Run(), near)


@pytest.mark.parametrize("measure", MEASURES)
@pytest.mark.parametrize(("density", "near"), [(0.2, False), (0.4, True), (0.8, False)])
def test_short_turns_on_several_threads_lose_no_node(monkeypatch, measure, density, near):
    monkeypatch.setattr(frontier, "TURN", 640)
    monkeypatch.setattr(russian_doll, "TURN", 640)
    graph = nx.compose(nx.gnp_random_graph(14, density, seed=5), nx.cycle_graph(14))
    truth = Fraction(oracle.all_ratios(graph, measure).min()).limit_denominator(1000)
    assert_sharp(pose(cheeger.as_graph(graph), measure), truth, near=near, threads=3)


@pytest.mark.parametrize("near", [False, True])
@pytest.mark.parametrize(
    ("graph", "truth"),
    [
        (nx.path_graph(2), 1),
        (nx.complete_graph(41), 21),
        (nx.hypercube_graph(5), 1),
        (nx.cartesian_product(nx.complete_graph(5), nx.complete_graph(5)), 3),
    ],
)
def test_graphs_with_many_equal_cuts(graph, truth, near):
    assert_sharp(pose(cheeger.as_graph(graph), "edge"), Fraction(truth), near=near)


@pytest.mark.parametrize("weight", [1, 1e-9])
def test_a_claim_far_above_every_cut_is_refuted_near_the_eigenspace(weight):
    problem = pose(cheeger.as_graph(nx.to_numpy_array(nx.cycle_graph(9)) * weight), "edge")
    assert not any(confirms(problem, {None: Fraction(10**e)}, Run(), True) for e in (8, 17, 23))


def test_it_reports_and_stops_when_interrupted():
    problem = pose(cheeger.as_graph(nx.random_regular_graph(10, 200, seed=1)), "edge")
    heard = []
    run = Run(progress=lambda progress: (len(heard) < 3 and not heard.append(0)) or run.interrupt())
    with pytest.raises(OutOfTimeError):
        confirms(problem, {None: Fraction(2)}, run)


@pytest.mark.parametrize(
    ("tree", "measure"),
    [
        (EdgeTree, "edge"),
        (EdgeTree, "conductance"),
        (VertexTree, "vertex"),
        (FinckePohstTree, "edge"),
    ],
)
def test_a_tuned_search_that_prunes_too_much_is_caught(monkeypatch, tree, measure):
    graph = cheeger.as_graph(nx.petersen_graph())
    problem, task = pose(graph, measure), tree.task
    truth = oracle.constant(nx.petersen_graph(), measure)
    monkeypatch.setattr(exact, "tabu_search", lambda problem, *_: problem.best_vertex())
    monkeypatch.setattr(tree, "task", lambda self, bound, size: task(self, bound / 8, size))
    interval = Interval(problem, problem.best_vertex(), Run())
    search = exact.ExactSearch(interval)
    (search.run_near_eigenspace if tree is FinckePohstTree else search.run)(10**6)
    result = conclude(graph, interval)
    assert result.exact
    assert result.lower > truth
    assert cheeger.verify(graph, result).valid is False


def test_a_profile_from_a_search_that_prunes_too_much_is_caught(monkeypatch):
    graph, task = nx.random_regular_graph(5, 24, seed=1), EdgeTree.task
    truth = cheeger.size_profile(graph)
    monkeypatch.setattr(EdgeTree, "task", lambda self, bound, size: task(self, bound / 8, size))
    monkeypatch.setattr(finding._ProfileSearch, "_grow_from", lambda self, side: None)
    profile = cheeger.size_profile(graph)
    assert profile.exact
    assert np.any(profile.lower > truth.upper)
    assert cheeger.verify(graph, profile).valid is False


def test_it_runs_uncompiled_and_without_the_tuned_search():
    script = """
import sys, warnings
from fractions import Fraction
from cheeger.core.assemble import assemble
from cheeger.core.run import Run
from cheeger.proofs.exhaustive import confirms
from cheeger.proofs.expansion import pose
warnings.simplefilter("error")
ring = assemble(range(8), range(8), [*range(1, 8), 0], [1.5] * 8)
for measure, truth in ("edge", "3/4"), ("conductance", "1/4"), ("vertex", "1/2"):
    for near in False, True:
        assert confirms(pose(ring, measure), {None: Fraction(truth)}, Run(), near)
        assert not confirms(pose(ring, measure), {None: Fraction(truth) * 2}, Run(), near)
assert not any(name.startswith("cheeger.expansion") for name in sys.modules)
"""
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0
