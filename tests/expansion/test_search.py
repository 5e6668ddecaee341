"""The exhaustive search on its own, with no heuristic start to hide a fault in its pruning."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.core.run import Run
from cheeger.expansion.exact import tree_of
from cheeger.expansion.search import subtrees
from cheeger.expansion.search.fincke_pohst import FinckePohstTree
from cheeger.expansion.search.tree import ThresholdSearch
from cheeger.proofs.expansion import pose
from tests.oracles import expansion as oracle
from tests.oracles.profiles import ANY_WEIGHTS
from tests.strategies import graphs, problems


@pytest.mark.parametrize("measure", ["edge", "conductance"])
@given(case=problems(min_size=8, max_size=14, connected=True), tables=st.integers(0, 300))
def test_a_search_meets_every_cut_below_its_bound(measure, case, tables):
    graph, terminals = case
    problem = pose(cheeger.as_graph(graph), measure, terminals)
    ratios = oracle.all_ratios(graph, measure, terminals)
    bound = np.sort(ratios)[20] * (1 + 1e-7)
    tree, run = tree_of(problem, Fraction(bound)), Run()
    tree.prepare(tables, run)
    search, met = ThresholdSearch(tree, Fraction(bound)), set()
    while not search.finished and len(met) < 200:
        met |= {int(side @ 2 ** np.arange(len(side))) for side in search.advance(7, run)}
    met |= {len(ratios) - 1 - code for code in met}
    assert not search.finished or met >= set(np.flatnonzero(ratios < bound * (1 - 1e-9)))


def finds_a_set_below(bound, problem, tree=tree_of):
    sides = ThresholdSearch(tree(problem, bound), bound).run(Run())
    values = (problem.value(problem.lighter_side(side)) for side in sides)
    return any(value is not None and value < bound for value in values)


@pytest.mark.parametrize("measure", ["edge", "conductance", "vertex"])
@given(case=problems(max_size=8, connected=True, weights=ANY_WEIGHTS))
def test_a_search_finds_the_constant_from_a_hair_above(measure, case):
    graph, terminals = case
    problem = pose(cheeger.as_graph(graph), measure, terminals)
    truth = oracle.constant(graph, measure, terminals)
    assert finds_a_set_below(truth * (1 + Fraction(1, 10**40)), problem)


@pytest.mark.parametrize("measure", ["edge", "conductance", "vertex"])
@pytest.mark.parametrize("density", [0.2, 0.4, 0.8])
def test_work_shared_among_many_small_tasks(monkeypatch, measure, density):
    monkeypatch.setattr(subtrees, "TASK_WORK", 30)
    monkeypatch.setattr("cheeger.expansion.search.suffixes.TASK_WORK", 30)
    graph = nx.compose(nx.gnp_random_graph(17, density, seed=5), nx.cycle_graph(17))
    problem = pose(cheeger.as_graph(graph), measure)
    truth = Fraction(oracle.all_ratios(graph, measure).min()).limit_denominator(1000)
    assert not finds_a_set_below(truth, problem)
    assert finds_a_set_below(truth + Fraction(1, 10**6), problem)


@given(graphs(min_size=7, max_size=12, connected=True))
def test_the_ellipsoid_holds_every_cut_below_its_bound(graph):
    problem, ratios = pose(cheeger.as_graph(graph), "edge"), oracle.all_ratios(graph)
    bound = np.sort(ratios)[20] * (1 + 1e-7)
    search, met = ThresholdSearch(FinckePohstTree(problem, Fraction(bound)), Fraction(bound)), set()
    while not search.finished:
        sides = search.advance(3, Run())
        met |= {int(side @ 2 ** np.arange(len(side))) for side in sides}
    met |= {len(ratios) - 1 - code for code in met}
    assert met >= set(np.flatnonzero(ratios < bound * (1 - 1e-9)))


@pytest.mark.parametrize("measure", ["edge", "conductance"])
@pytest.mark.parametrize(
    "graph",
    [
        nx.petersen_graph(),
        nx.complete_graph(7),
        nx.kneser_graph(6, 2),
        nx.wheel_graph(8),
        nx.path_graph(2),
    ],
)
def test_the_search_near_the_eigenspace_is_sharp(graph, measure):
    graph = nx.convert_node_labels_to_integers(graph)
    problem = pose(cheeger.as_graph(graph), measure)
    tree = FinckePohstTree if FinckePohstTree.suits(problem) else tree_of
    truth = Fraction(oracle.all_ratios(graph, measure).min()).limit_denominator(1000)
    assert not finds_a_set_below(truth, problem, tree)
    assert finds_a_set_below(truth + Fraction(1, 10**9), problem, tree)


def test_a_rooks_graph_has_the_constant_of_lindseys_theorem(monkeypatch):
    monkeypatch.setattr("cheeger.expansion.strategy._FAIR_WORK", 200_000)
    graph = nx.cartesian_product(nx.complete_graph(7), nx.complete_graph(7))
    result = cheeger.constant(graph, time_limit=None)
    assert result.lower == result.upper == 4
    assert cheeger.verify(graph, result)
