import io
import math
from dataclasses import replace
from fractions import Fraction
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.core.run import Run
from cheeger.expansion.strategy import narrow
from cheeger.expansion.strengthening import planner
from cheeger.expansion.strengthening.trials import Trials
from cheeger.linalg.hints import HINTS
from cheeger.proofs.augmentation import Augmentation
from cheeger.proofs.covering import LEAF, Covering, RowDuals, WeakCut
from cheeger.proofs.expansion import pose
from cheeger.proofs.spectral import Spectral
from tests.oracles import strengthening as oracle
from tests.oracles.expansion import constant
from tests.strategies import INTEGERS, UNIT, graphs

PRICES = {
    "counts": lambda random: 1,
    "whole": lambda random: random.randint(0, 9),
    "cents": lambda random: random.randint(1, 999) / 100,
    "real": lambda random: random.random() * 1000,
}


@st.composite
def requests(draw, most_pairs=99, **sizes):
    """A graph, the prices of the pairs that may be used, and the arguments that say so."""
    graph = draw(graphs(weights=[UNIT, UNIT, INTEGERS], **sizes))
    random, double = draw(st.randoms(use_true_random=True)), draw(st.booleans())
    pairs = list(combinations(graph, 2))
    pairs = random.sample(pairs, min(most_pairs, random.randint(len(pairs) // 2, len(pairs))))
    price = PRICES[draw(st.sampled_from(list(PRICES)))]
    costs = {pair: price(random) for pair in pairs}
    degrees = {v: random.randint(2, 5) for v in graph if random.random() < 0.5}
    options = {"costs": costs, "double": double, "max_degree": degrees, "time_limit": None}
    return (
        graph,
        {pair: c for pair, c in costs.items() if double or not graph.has_edge(*pair)},
        options,
    )


def assert_sound(graph, result, costs, degrees, optimum, measure="edge", masses=None):
    assert set(result.added) <= set(costs)
    assert result.added in oracle.plans(graph, result.added, degrees)
    assert result.cost == pytest.approx(sum(map(costs.get, result.added)))
    truth = constant(oracle.with_edges(graph, result.added), measure, masses)
    assert result.after.lower == truth == result.after.upper
    assert result.least_cost <= optimum + 1e-9
    assert cheeger.verify(graph, result)


@settings(max_examples=25)
@given(
    requests(min_size=3, max_size=8),
    st.integers(1, 12),
    st.none() | st.integers(0, 6),
    st.booleans(),
)
def test_the_optimum_of_an_integer_program_is_found_and_proved(asked, sixths, most, loaded):
    (graph, costs, options), target = asked, Fraction(sixths, 6)
    masses = {v: (v * sixths) % 3 if v > 1 else 2 for v in graph} if loaded else None
    result = cheeger.strengthen(graph, target, most, masses=masses, **options)
    limits = options["max_degree"], math.inf if most is None else most, masses
    optimum = oracle.least_cost(graph, target, costs, *limits)
    assert_sound(graph, result, costs, options["max_degree"], optimum, masses=masses)
    assert result.reached is result.optimal is (optimum < math.inf) is not result.falls_short
    if result.reached:
        assert result.cost == pytest.approx(optimum)
    else:
        assert cheeger.set_expansion(graph, result.obstacle.cut, masses=masses) < target


@settings(max_examples=15)
@given(
    requests(6, min_size=3, max_size=6),
    st.integers(1, 8),
    st.sampled_from(["vertex", "conductance"]),
    st.booleans(),
)
def test_other_measures_are_bounded_by_trying_every_plan(asked, eighths, measure, some):
    (graph, costs, options), target = asked, Fraction(eighths, 8)
    terminals = list(graph)[1:] if some else None
    result = cheeger.strengthen(graph, target, measure=measure, terminals=terminals, **options)
    optimum = oracle.least_cost_of_any_measure(
        graph, target, costs, options["max_degree"], measure, terminals
    )
    assert_sound(graph, result, costs, options["max_degree"], optimum, measure, terminals)
    assert result.reached is (optimum < math.inf)
    assert not result.reached or result.cost >= optimum - 1e-9


@settings(max_examples=15)
@given(requests(7, min_size=3, max_size=6), st.floats(0, 0.7))
def test_a_budget_raises_the_constant_most_and_spends_no_more_than_that_takes(asked, share):
    graph, costs, options = asked
    budget, degrees = round(share * sum(costs.values()), 2) + 0.001, options["max_degree"]
    result = cheeger.strengthen(graph, budget=budget, **options)
    plans = (p for p in oracle.plans(graph, costs, degrees) if sum(map(costs.get, p)) <= budget)
    assert result.after.upper == max(constant(oracle.with_edges(graph, plan)) for plan in plans)
    optimum = oracle.least_cost(graph, result.after.upper, costs, degrees)
    assert_sound(graph, result, costs, degrees, optimum)
    assert (result.reached, result.optimal, result.cost) == (None, True, pytest.approx(optimum))


@settings(max_examples=12)
@given(st.integers(4, 7), st.integers(0, 2**32))
def test_a_check_matrix_gets_the_fewest_rows_of_weight_two(tmp_path_factory, n, seed):
    matrix = (np.random.default_rng(seed).random((n, n)) < 0.35).astype(int)
    checks = cheeger.CheckMatrix(matrix)
    result = cheeger.strengthen(checks, 1, double=True, time_limit=None)
    assert (result.graph.toarray() == np.vstack([matrix, result.added_rows])).all()
    assert [tuple(np.flatnonzero(row)) for row in result.added_rows] == list(result.added)
    assert float(result.after.upper) == oracle.check_constant(result.graph.toarray()) >= 1
    rows = [np.isin(range(n), pair) for pair in combinations(range(n), 2)]
    if 0 < result.cost <= 3:
        for fewer in combinations(rows, len(result.added) - 1):
            assert oracle.check_constant(np.vstack([matrix, *fewer])) < 1
    assert result.optimal
    cheeger.save(result, path := tmp_path_factory.mktemp("checks") / "plan.json")
    assert cheeger.verify(checks, path)
    assert (cheeger.load(path).graph.toarray() == result.graph.toarray()).all()


@settings(max_examples=30)
@given(requests(min_size=3, max_size=6), st.integers(0, 2**32))
def test_no_certificate_passes_the_optimum(asked, seed):
    (graph, costs, options), random = asked, np.random.default_rng(seed)
    result = cheeger.strengthen(graph, 1, **options)
    task = Augmentation(pose(cheeger.as_graph(graph), "edge"), Fraction(1), result.limits)
    cuts = tuple(WeakCut(*random.integers(0, task.n, (2, 2), np.int32)) for _ in range(4))
    rows = np.arange(task.n + 5, dtype=np.int32)
    duals = tuple(RowDuals(rows, random.normal(size=len(rows)) * (rows > task.n) * 5) for _ in "ab")
    tree = np.array(
        [[random.integers(len(task.pairs) + task.n), 0], [LEAF, 0], [LEAF, 1]], np.int32
    )
    bound = Covering(cuts, tree, duals).check((task, Fraction(1)), HINTS, Run()).value
    optimum = oracle.least_cost(graph, 1, costs, options["max_degree"])
    assert bound * (task.unit or 1) <= optimum + 1e-9


@pytest.mark.parametrize(
    ("limits", "name", "needs", "possible"),
    [
        ({"allowed": [(0, 2), (5, 7), (0, 7)], "max_degree": 9, "budget": 9}, "pairs", 3, 1),
        ({"max_degree": 2, "max_edges": 9}, "max_degree", 3, 1),
        ({"max_degree": 9, "max_edges": 2, "budget": 9}, "max_edges", 3, 2),
        ({"costs": dict.fromkeys(combinations(range(8), 2), 0.1), "budget": 0.2}, "budget", 3, 2),
    ],
)
def test_the_limit_that_rules_out_a_target_is_named_with_a_cut(limits, name, needs, possible):
    graph = nx.path_graph(8)
    result = cheeger.strengthen(graph, 1, **limits)
    obstacle = result.obstacle
    assert (obstacle.limit, obstacle.needs, obstacle.possible) == (name, needs, possible)
    assert (result.reached, result.falls_short) == (False, True)
    assert result.after.upper >= 0.5
    assert "falls short" in str(result)
    assert cheeger.verify(graph, result)
    assert not cheeger.verify(graph, replace(result, obstacle=replace(obstacle, possible=0)))


def test_a_target_beyond_the_complete_graph_gives_that():
    result = cheeger.strengthen(nx.path_graph(6), 100)
    assert (result.after.upper, result.least_cost, result.obstacle.needs) == (3, math.inf, None)


def test_running_out_of_time_is_not_falling_short():
    result = cheeger.strengthen(nx.path_graph(30), 1, max_edges=1, time_limit=0)
    assert (result.reached, result.timed_out, result.falls_short) == (False, True, False)
    assert cheeger.verify(nx.path_graph(30), result)


def test_prices_add_as_the_decimals_that_they_were_written_as():
    costs = {(0, 1): 0.1, (1, 2): 0.2}
    result = cheeger.strengthen(nx.empty_graph(3), 1, costs=costs, budget=0.3)
    assert (result.reached, result.cost, result.least_cost) == (True, 0.3, 0.3)


@pytest.mark.parametrize(
    "costs",
    [
        lambda: {(3, 0): 2.5, (0, 3): 2.5, (0, 2): 9, (1, 1): 0},
        lambda: iter([(0, 3, 2.5), (0, 2, 9)]),
        lambda: pd.Series({(0, 3): 2.5, (0, 2): 9}),
        lambda: pd.DataFrame({"km": [2.5, 9], "source": [0, 0], "target": [3, 2]}),
        lambda: pd.DataFrame({"a": [0, 0], "b": [3, 2], "km": [2.5, 9]}).set_index(["a", "b"]),
        lambda: pl.DataFrame({"a": [0, 0], "b": [3, 2], "km": [9, 1], "Price": [2.5, 9]}),
        lambda: io.StringIO("from;to;km\r\n0;3;2,5\r\n0;2;9\r\n"),
        lambda: io.StringIO("0 3 2.5\n0 2 9\n"),
    ],
)
def test_prices_come_in_any_form(costs):
    result = cheeger.strengthen(nx.path_graph(4), 1, costs=costs())
    assert (result.added, result.cost, result.optimal) == (((0, 3),), 2.5, True)


def test_allowed_pairs_choose_among_the_priced_and_joined_ones_get_a_notice():
    costs = {(0, 3): 1, (0, 2): 2, (1, 3): 3, (1, 2): 0}
    result = cheeger.strengthen(nx.path_graph(4), 1, allowed=[(1, 3), (1, 2)], costs=costs)
    assert (result.added, result.cost) == (((1, 3),), 3)
    assert "1 priced pair with an edge already" in result.notices[0]


def test_components_are_joined_with_real_weights_and_terminals():
    graph = nx.disjoint_union_all([nx.complete_graph(4)] * 3)
    result = cheeger.strengthen(graph, 0.1, new_weight=0.25, terminals=range(0, 12, 2))
    assert (result.reached, len(result.added)) == (True, 2)
    assert result.after.upper == 0.125


def test_a_component_with_no_terminal_is_no_cut():
    graph = nx.disjoint_union(nx.path_graph(4), nx.path_graph(2))
    result = cheeger.strengthen(graph, max_edges=1, terminals=range(4))
    assert (len(result.added), result.after.upper) == (1, 1)


def test_masses_may_be_an_attribute():
    graph = nx.path_graph(6)
    nx.set_node_attributes(graph, dict(enumerate([3, 0, 1, 1, 0, 3])), "load")
    result = cheeger.strengthen(graph, "1/2", masses="load")
    assert (result.added, result.optimal) in [(((u, v),), True) for u, v in nx.non_edges(graph)]
    assert cheeger.verify(graph, result)


def test_a_probable_bound_does_not_displace_the_proof_of_the_target(monkeypatch):
    def narrow_by_chance(interval, *arguments, **options):
        if interval.threshold is None:  # as in a large expander, where λ₂ = 2 is tested at random
            assert interval.offer_certificate(Spectral(1.99, proved=False))
        else:
            narrow(interval, *arguments, **options)

    monkeypatch.setattr("cheeger.expansion.strengthening.trials.narrow", narrow_by_chance)
    graph = nx.petersen_graph()
    result = cheeger.strengthen(graph, "1/2")
    assert (result.added, result.reached) == ((), True)
    assert cheeger.verify(graph, result)


def test_extreme_numbers_end_with_an_honest_answer():
    graph = nx.Graph([(0, 1, {"weight": 1.5}), (1, 2, {"weight": 1e17})])
    rounded = cheeger.strengthen(graph, 2**53 + 2, new_weight=2**53 + 1, time_limit=None)
    assert (rounded.added, rounded.reached) == (((0, 2),), False)
    assert cheeger.strengthen(graph, "1e300").added == ((0, 2),)
    assert cheeger.strengthen(graph, "-1e300").reached
    with pytest.raises(cheeger.InputError, match="beyond the range"):
        cheeger.strengthen(graph, "1e400")
    huge = cheeger.strengthen(nx.empty_graph(2), 10**19 + 1, new_weight=10**19 + 1)
    assert (huge.after.lower, huge.reached) == (10**19 + 1, True)


def test_a_target_that_is_met_exactly_needs_no_edge():
    result = cheeger.strengthen(nx.path_graph(6), "1/3", new_weight=0.5)
    assert (result.added, result.reached, result.optimal) == ((), True, True)


def test_verify_catches_each_changed_claim(tmp_path):
    graph = nx.cycle_graph(10)
    result = cheeger.strengthen(graph, 0.8, max_degree=3)
    cheeger.save(result, tmp_path / "result.json")
    assert cheeger.verify(graph, tmp_path / "result.json")
    for change in (
        {"added": result.added[1:]},
        {"target": Fraction(5)},
        {"target": Fraction(1, 2)},
        {"cost": 1.0},
        {"least_cost": result.least_cost + 1},
        {"certificate": None},
        {"limits": replace(result.limits, max_edges=1)},
    ):
        assert not cheeger.verify(graph, replace(result, **change))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": None}, "give a target"),
        ({"max_edges": -1}, "max_edges"),
        ({"budget": -1}, "budget"),
        ({"new_weight": 0}, "new_weight"),
        ({"allowed": [1, 2]}, "pairs of vertices"),
        ({"max_degree": 2.5}, "whole number"),
        ({"max_degree": {0: -1}}, "whole number"),
        ({"max_degree": {9: 1}}, "no vertex 9"),
        ({"costs": {(0, 2): 1, (2, 0): 2}}, "0–2 has two different prices"),
        ({"costs": {(0, 2): -1}}, "at least 0"),
        ({"costs": {(0, 2): math.nan}}, "finite price"),
        ({"costs": {(0, 2): "7"}}, "must be a number"),
        ({"costs": [(0, 2)]}, "mapping from pairs"),
        ({"costs": nx.path_graph(4)}, "mapping from pairs"),
        ({"costs": {(0, 2): 1}, "allowed": [(0, 3)]}, "no price"),
        ({"costs": pd.DataFrame([[0, 2, 1, 1]], columns=list("abcd"))}, "several columns"),
    ],
)
def test_bad_arguments_are_refused(options, cause):
    with pytest.raises(cheeger.InputError, match=cause):
        cheeger.strengthen(nx.path_graph(4), **{"target": 1} | options)


@pytest.fixture
def one_round(monkeypatch):
    """End a search after its first round, and state the constant with no more narrowing."""
    conclude = Trials.conclude
    monkeypatch.setattr(planner, "_efforts", lambda *_: [1])
    monkeypatch.setattr(Trials, "conclude", lambda *given: conclude(*given[:-1], Run(0)))


def greedy_count(graph, target):
    laplacian, count = nx.laplacian_matrix(graph).toarray().astype(float), 0
    while (spectrum := np.linalg.eigh(laplacian))[0][1] < 2 * target:
        gaps = np.subtract.outer(spectrum[1][:, 1], spectrum[1][:, 1]) * (laplacian == 0)
        ends = np.unravel_index(gaps.argmax(), gaps.shape)
        laplacian[np.ix_(ends, ends)] += [[1, -1], [-1, 1]]
        count += 1
    return count


@pytest.mark.usefixtures("one_round")
@pytest.mark.parametrize(
    ("graph", "target"), [(nx.random_regular_graph(3, 80, 1), 1), (nx.caveman_graph(14, 10), 0.05)]
)
def test_the_first_round_proves_no_more_edges_than_the_spectral_greedy(graph, target):
    result = cheeger.strengthen(graph, target, time_limit=None)
    assert result.reached
    assert 0 < result.least_cost <= result.cost <= greedy_count(graph, target)
    assert cheeger.verify(graph, result)


@pytest.mark.usefixtures("one_round")
def test_a_graph_too_large_for_local_search_keeps_to_its_limits():
    graph = nx.disjoint_union_all([nx.random_regular_graph(6, 210, seed) for seed in range(3)])
    result = cheeger.strengthen(graph, "1/20", max_degree=7, time_limit=None)
    assert result.reached
    assert max(degree for _, degree in result.graph.to_networkx().degree) == 7
    assert 11 <= result.least_cost <= result.cost
    assert cheeger.verify(graph, result)


@pytest.mark.parametrize(("name", "rows"), [("bb144_w12", 4), ("bb144_w20", 5)])
def test_the_operators_of_real_codes_get_their_optimum(data, name, rows):
    result = cheeger.strengthen(
        cheeger.CheckMatrix(data / "codes" / f"{name}.txt"), 1, time_limit=None
    )
    assert (result.cost, result.least_cost) == (rows, rows)
