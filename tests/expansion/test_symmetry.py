from dataclasses import replace
from fractions import Fraction
from itertools import islice, permutations, product
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.core.records import from_record, to_record
from cheeger.core.run import Run
from cheeger.cuts.symmetry import find_automorphisms, twin_groups
from cheeger.expansion.branching import branch_and_bound
from cheeger.expansion.exact import tree_of
from cheeger.expansion.interval import Interval
from cheeger.expansion.questions import Question
from cheeger.expansion.search.fincke_pohst import FinckePohstTree
from cheeger.expansion.search.tree import ThresholdSearch
from cheeger.expansion.strategy import narrow
from cheeger.expansion.twins import narrow_merged
from cheeger.proofs.bisection import BisectionProblem
from cheeger.proofs.exhaustive import Exhaustive, NearEigenspace
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.search.leaders import Leaders, _products
from cheeger.proofs.semidefinite import LEAF
from cheeger.proofs.symmetry import is_automorphism
from cheeger.proofs.twins import Merged, may_merge
from tests.expansion.checking import checked
from tests.oracles import expansion as oracle

SHAPES = [
    *(nx.cycle_graph(n) for n in (5, 6, 8)),
    nx.complete_bipartite_graph(3, 4),
    nx.cubical_graph(),
    nx.octahedral_graph(),
    nx.petersen_graph(),
    nx.circulant_graph(9, [1, 3]),
    nx.balanced_tree(2, 2),
    nx.barbell_graph(3, 1),
    nx.wheel_graph(7),
]


@st.composite
def symmetric_problems(draw, shapes=SHAPES, measures=("edge", "conductance", "vertex")):
    """A graph whose weights and masses are alike along one automorphism, but for a few."""
    graph, measure = draw(st.sampled_from(shapes)).copy(), draw(st.sampled_from(measures))
    shift = draw(st.sampled_from(list(islice(nx.vf2pp_all_isomorphisms(graph, graph), 30))))

    def along(items, move, values):
        chosen = {}
        for item in items:
            value = draw(st.sampled_from(values))
            while item not in chosen:
                chosen[item], item = value, move(item)
        if draw(st.integers(0, 4)) == 0:
            chosen[item] = values[-1]
        return chosen

    weights = draw(st.sampled_from([[1], [1, 2, 3], [0.1, 0.7], [2**60, 2**60 + 1]]))
    edges = along(map(frozenset, graph.edges), lambda e: frozenset(map(shift.get, e)), weights)
    graph.add_weighted_edges_from((*edge, weight) for edge, weight in edges.items())
    values = draw(st.sampled_from([[1], [1, 0], [1, 0] if measure == "conductance" else [0, 2, 5]]))
    masses = {v: mass for v, mass in along(graph, shift.get, values).items() if mass}
    assume(len(masses) > 1)
    counted = set(masses) if measure == "conductance" else masses
    question = Question.of(
        measure, *((counted,) if measure == "conductance" else (None, None, masses))
    )
    return question.pose(cheeger.as_graph(graph)), oracle.constant(graph, measure, counted)


def posed(graph, *arguments):
    return Question.of(*arguments).pose(cheeger.as_graph(graph))


def sifting_at_every_node():
    return patch("cheeger.expansion.search.tree._SIFTING_WORK", 1), patch(
        "cheeger.proofs.search.frontier._SIFTING_TURN", 1
    )


@pytest.mark.parametrize(
    ("graph", "order"),
    [
        (nx.petersen_graph(), 120),
        (nx.hypercube_graph(5), 3840),
        (nx.paley_graph(29).to_undirected(), 406),
        (nx.complete_bipartite_graph(3, 4), 144),
        (nx.disjoint_union(nx.cycle_graph(3), nx.cycle_graph(6)), 72),
        (nx.frucht_graph(), 1),
        (nx.random_regular_graph(3, 60, seed=3), 1),
    ],
)
def test_it_finds_the_whole_group(graph, order):
    found = find_automorphisms(posed(graph), Run())
    assert (len(_products(np.array(found, np.int32))) if found else 1) == order


@settings(max_examples=10)
@given(symmetric_problems(shapes=[shape for shape in SHAPES if len(shape) <= 6]))
def test_the_group_is_all_that_keeps_every_value(case):
    problem, n = case[0], len(case[0].counted)
    every = [p for p in permutations(range(n)) if is_automorphism(problem, np.array(p))]
    sides = np.array(list(product([False, True], repeat=n)))[::9]
    for images in every:
        assert all(problem.value(side) == problem.value(side[list(images)]) for side in sides)
    found = find_automorphisms(problem, Run())
    assert set(found) <= set(every)
    if problem.graph.big is None:  # it tells weights apart by their floats
        assert (len(_products(np.array(found, np.int32))) if found else 1) == len(every)


@pytest.mark.parametrize("mirrored", [False, True])
def test_each_orbit_has_one_leader_whose_subtrees_are_kept(mirrored):
    problem, order = posed(nx.cubical_graph()), np.array([3, 0, 1, 7, 2, 6, 5, 4], np.int32)
    leaders = Leaders(problem, find_automorphisms(problem, Run()), order, mirrored)
    sets = np.array(list(product([0, 1], repeat=8)), np.uint8)
    kept = sets[leaders.possible(sets)]
    assert len(kept) == (14 if mirrored else 22)  # the classes of Boolean functions of 3 variables
    for free in sets[::7] == 1:
        assert leaders.possible(np.where(free, 2, kept).astype(np.uint8)).all()


@settings(max_examples=30)
@given(symmetric_problems())
def test_every_search_among_leaders_meets_the_constant(case):
    (problem, truth), (tuned, plain) = case, sifting_at_every_node()
    symmetries, above = find_automorphisms(problem, Run()), truth * Fraction(1001, 1000)
    assume(symmetries)
    trees = [tree_of(problem, above, any_will_do=True)]
    trees += [FinckePohstTree(problem, above)] if FinckePohstTree.suits(problem) else []
    with tuned, plain:
        for tree in trees:
            tree.break_symmetry(symmetries)
            met = ThresholdSearch(tree, above).run(Run())
            assert truth in {problem.value(problem.lighter_side(side)) for side in met}
        for kind in (Exhaustive, NearEigenspace):
            assert checked(kind(truth, symmetries=symmetries), problem) == truth
            assert checked(kind(above, symmetries=symmetries), problem) == 0


@pytest.mark.parametrize("graph", SHAPES)
def test_a_bisection_is_among_the_leaders(graph):
    problem, (tuned, plain) = BisectionProblem.of(posed(graph), 0), sifting_at_every_node()
    halves = oracle.subsets(list(graph), len(graph) // 2)
    truth = min(oracle.cut(graph, side) for side in halves) / problem.least_mass
    tree, symmetries = tree_of(problem, truth + 1), find_automorphisms(problem, Run())
    tree.break_symmetry(symmetries)
    with tuned, plain:
        met = ThresholdSearch(tree, truth + 1).run(Run())
        assert truth in {problem.value(problem.lighter_side(side)) for side in met}
        assert checked(Exhaustive(truth, symmetries=symmetries), problem) == truth
        assert checked(Exhaustive(truth * Fraction(11, 10), symmetries=symmetries), problem) == 0


def relaxed(problem, steps, side=None):
    interval = Interval(problem, problem.best_vertex() if side is None else side, Run())
    for _ in islice(branch_and_bound(interval), steps):
        if interval.settled:
            break
    return interval


@settings(max_examples=10)
@given(symmetric_problems(measures=["edge", "conductance"]))
def test_branching_on_orbits_never_passes_the_constant(case):
    problem, truth = case
    interval = relaxed(problem, 25)
    assert interval.lower == checked(interval.certificate, problem) <= truth


def test_a_false_permutation_or_a_missing_branch_is_refused():
    problem = posed(nx.circulant_graph(17, [1, 2, 4, 8]))
    interval = relaxed(problem, 200)
    found = from_record(LowerBound, to_record(interval.certificate))
    assert found.symmetries[0]
    assert checked(found, problem) == interval.upper == Fraction(7, 2)
    swap, rotation = (1, 0, *range(2, 17)), (*range(1, 17), 0)
    for forged in (
        replace(found, symmetries=((swap,), *found.symmetries[1:])),
        replace(found, symmetries=((rotation,), (rotation,), *found.symmetries[2:])),
        replace(found, symmetries=()),
        replace(found, tree=found.tree[:-1]),
        replace(found, tree=np.array([99, LEAF, LEAF], np.int32)),
    ):
        with pytest.raises(cheeger.InputError):
            checked(forged, problem)


def test_the_relaxation_of_a_bisection_passes_the_constant():
    graph = nx.lollipop_graph(8, 2)
    problem = BisectionProblem.of(posed(graph), 0)
    interval = relaxed(problem, 60, np.arange(10) < 5)
    assert checked(interval.certificate, problem) * 5 == interval.upper * 5 == 15


def test_verify_tests_each_permutation_of_a_stored_proof(tmp_path):
    graph = nx.convert_node_labels_to_integers(nx.kneser_graph(8, 3))
    cheeger.save(cheeger.constant(graph, time_limit=None), tmp_path / "kneser.json")
    result = cheeger.load(tmp_path / "kneser.json")
    assert result.exact
    assert result.certificate.symmetries
    assert cheeger.verify(graph, result).valid
    for false in [(1, 0, *range(2, 56)), (0,) * 56, tuple(range(55)), (10**30, *range(1, 56))]:
        forged = replace(result.certificate, symmetries=(false,))
        assert cheeger.verify(graph, replace(result, certificate=forged)).valid is False


def test_a_cut_that_an_automorphism_keeps_meets_the_spectral_bound():
    graph = nx.paley_graph(101).to_undirected()
    result = cheeger.constant(graph, time_limit=120)
    assert (result.lower, result.upper, nx.cut_size(graph, result.cut)) == (23, 23, 1150)


def fat_tree(k):
    graph, half = nx.Graph(), range(k // 2)
    for pod, a, b in product(range(k), half, half):
        graph.add_edge(f"edge {pod} {a}", f"middle {pod} {b}")
        graph.add_edge(f"middle {pod} {a}", f"core {a} {b}")
    return graph, [v for v in graph if v.startswith("edge")]


def test_merging_proves_the_bisection_of_a_fat_tree():
    graph, switches = fat_tree(12)
    result = cheeger.bisection(graph, terminals=switches, time_limit=None)
    assert result.lower == result.upper == 12**3 // 8
    assert result.certificate.groups.max() + 1 == len(switches) + 12 + 1
    assert cheeger.verify(graph, result).valid
    groups = result.certificate.groups
    forged = replace(result.certificate, groups=np.minimum(groups, groups.max() - 1))
    assert cheeger.verify(graph, replace(result, certificate=forged)).valid is False


@settings(max_examples=30)
@given(symmetric_problems(measures=["edge", "conductance"]), st.integers(0, 99))
def test_what_may_be_merged_keeps_the_constant(case, seed):
    problem, truth = case
    interval = Interval(problem, problem.best_vertex(), Run())
    if not problem.counted.all() and narrow_merged(interval, narrow):
        assert interval.lower == checked(interval.certificate, problem) <= truth
        assert interval.upper == pytest.approx(truth, rel=1e-9) == interval.lower
    n, random = len(problem.counted), np.random.default_rng(seed)
    guess = np.where(problem.counted, np.arange(n), n + random.integers(0, 2, n))
    for groups in (twin_groups(problem), np.unique(guess, return_inverse=True)[1].astype(np.int32)):
        if may_merge(problem, groups):
            assert checked(Merged(groups, Exhaustive(truth * Fraction(101, 100))), problem) == 0
