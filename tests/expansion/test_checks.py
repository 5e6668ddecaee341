"""The constant of a check matrix, against brute force."""

import json
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.core.checks import CheckRows
from cheeger.core.run import Run
from cheeger.expansion.exact import tree_of
from cheeger.expansion.questions import Question
from cheeger.expansion.search import edges
from cheeger.expansion.search.arrangement import arrange
from cheeger.expansion.search.tree import ThresholdSearch
from cheeger.expansion.search.two_ways import TwoWayTree
from cheeger.proofs.exhaustive import Exhaustive, confirms
from cheeger.proofs.packing import pack
from cheeger.proofs.vertex_expansion import WEIGHT_TYPE, FromEdges
from tests.expansion.checking import checked
from tests.oracles import checks as oracle

HAIR = Fraction(1, 10**30)


def random_matrix(random, n, m, weights):
    matrix = np.zeros((m, n), int)
    for row in matrix:
        row[random.permutation(n)[: random.choice(weights)]] = 1
    return matrix


@st.composite
def cases(draw, sizes=(2, 12)):
    """Draw a matrix, and the options of a question about it."""
    random, n = np.random.default_rng(draw(st.integers(0, 2**32))), draw(st.integers(*sizes))
    weights = draw(st.sampled_from([[2], [2, 2, 4], [4, 6], [3], [0, 1, 2, 2, 3, 4, 5], [1, 2]]))
    matrix = random_matrix(random, n, draw(st.sampled_from([n - 1, n + 2, 2 * n, 3 * n])), weights)
    options = {}
    if draw(st.booleans()):
        options["terminals"] = random.permutation(n)[: random.integers(2, n + 1)].tolist()
    kind = draw(st.sampled_from(["plain", "plain", "conductance", "small", "large", "real"]))
    if kind == "conductance":
        options["measure"] = kind
    elif kind != "plain":
        options["masses"] = random.integers(1, 4 if kind == "small" else 10**5, n)
        options["masses"] = options["masses"] / 7 if kind == "real" else options["masses"]
    return matrix, options


def ring_with_checks(n, seed):
    """Return a ring of n columns, with n/4 chords and n/10 rows of weight 4."""
    random = np.random.default_rng(seed)
    ring = np.eye(n, dtype=int) + np.roll(np.eye(n, dtype=int), 1, axis=1)
    chords, heavy = random_matrix(random, n, n // 4, [2]), random_matrix(random, n, n // 10, [4])
    return np.vstack([ring, chords, heavy])


@given(cases())
def test_the_constant_is_that_of_brute_force(case):
    matrix, options = case
    checks, truth = cheeger.CheckMatrix(matrix), oracle.constant(matrix, **options)
    result = cheeger.constant(checks, time_limit=None, **options)
    assert result.exact
    assert result.lower <= truth <= result.upper
    assert result.rows == tuple(np.flatnonzero(matrix[:, list(result.cut)].sum(axis=1) % 2))
    assert cheeger.set_expansion(checks, result.cut, **options) == pytest.approx(truth)
    assert cheeger.verify(checks, result)
    assert cheeger.at_least(checks, truth, **options).holds
    assert cheeger.at_least(checks, truth + HAIR, **options).holds is False


@given(cases((5, 14)), st.booleans(), st.integers(0, 2000))
def test_both_searches_are_sharp_with_no_cut_to_start_from(case, skipping, tables):
    matrix, options = case
    if (truth := oracle.constant(matrix, **options)) == 0:
        return
    problem, run = Question.of(**options).pose(cheeger.CheckMatrix(matrix).graph), Run()
    assert confirms(problem, {None: truth}, run)
    assert not confirms(problem, {None: truth + HAIR}, run)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(edges, "_SKIPPING_FROM", 0)
        tree = tree_of(problem, truth + HAIR, any_will_do=skipping)
    tree.prepare(tables, run)
    search, values = ThresholdSearch(tree, truth + HAIR), set()
    while not search.finished and truth not in values:
        values |= {problem.value(problem.lighter_side(side)) for side in search.advance(9, run)}
    assert truth in values


@given(st.integers(0, 2**32), st.integers(6, 14), st.sampled_from([[2], [2, 4], [1, 2, 3]]))
def test_both_searches_are_sharp_from_the_two_ends_of_any_order(seed, n, weights):
    random = np.random.default_rng(seed)
    matrix = np.vstack([ring_with_checks(n, seed), random_matrix(random, n, n // 3, weights)])
    options = {"masses": random.integers(1, 10 ** random.integers(1, 6), n)} if seed % 2 else {}
    problem, run = Question.of(**options).pose(cheeger.CheckMatrix(matrix).graph), Run()
    truth, order = oracle.constant(matrix, **options), random.permutation(n).astype(np.int32)
    assert confirms(problem, {None: truth}, run, order=order.tolist())
    assert not confirms(problem, {None: truth + HAIR}, run, order=order.tolist())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(edges, "_SKIPPING_FROM", 0)
        sides = ThresholdSearch(TwoWayTree(problem, truth + HAIR, order), truth + HAIR).run(run)
    assert truth in {problem.value(problem.lighter_side(side)) for side in sides}


def test_annealing_unties_a_shuffled_path():
    place = np.random.default_rng(0).permutation(12)
    rows = CheckRows.of([2] * 11, np.sort(np.column_stack([place[:-1], place[1:]])).ravel())
    assert arrange(12, rows, np.ones(11), Run()).tolist() in (list(place), list(place[::-1]))


@pytest.mark.parametrize("seed", range(6))
def test_skipping_dominated_sets_changes_no_constant(monkeypatch, seed):
    checks = cheeger.CheckMatrix(ring_with_checks(50, seed)[: None if seed % 2 else -5])
    monkeypatch.setattr(
        "cheeger.expansion.exact.tabu_search", lambda posed, *_: posed.best_vertex()
    )
    monkeypatch.setattr("cheeger.expansion.exact._SHRINKING_FROM", 0 if seed < 4 else 10**6)
    monkeypatch.setattr(edges, "_HUB", 10)
    monkeypatch.setattr(edges, "_SKIPPING_FROM", 0)
    result = cheeger.constant(checks, time_limit=None)
    assert len(result.certificate.order) == (50 if seed < 4 else 0)
    assert cheeger.verify(checks, result)
    monkeypatch.setattr(edges, "_SKIPPING_DEGREE", 0)
    assert cheeger.constant(checks, time_limit=None).upper == result.upper


@pytest.mark.parametrize("measure", ["edge", "conductance", "vertex"])
@pytest.mark.parametrize("terminals", [None, [0, 3, 4, 9]])
def test_rows_of_weight_two_are_the_edges_of_a_graph(measure, terminals):
    graph = nx.MultiGraph(nx.petersen_graph())
    graph.add_edges_from([(0, 1), (0, 1), (3, 8), *([(10, 11)] if terminals else [])])
    checks = cheeger.CheckMatrix(nx.incidence_matrix(graph).T)
    ours, theirs = (cheeger.constant(source, measure, terminals) for source in (checks, graph))
    assert (ours.lower, ours.upper, ours.cut) == (theirs.lower, theirs.upper, theirs.cut)
    assert cheeger.verify(checks, ours)


def test_a_heavy_row_is_not_its_pairs():
    path = [[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1]]
    assert cheeger.constant(cheeger.CheckMatrix([*path, [1, 0, 0, 1], [0, 1, 1, 0]])).upper == 1
    result = cheeger.constant(cheeger.CheckMatrix([*path, [1, 1, 1, 1]]))
    assert (result.upper, result.rows, result.weighted) == (Fraction(1, 2), (1,), False)
    assert "boundary Cheeger constant mod 2 is 1/2" in str(result)
    assert "violates 1 check (rows 1) with 2 columns" in str(result)
    assert "boundary Cheeger constant" in result.plot().get_xlabel()


def test_with_an_odd_row_a_set_has_its_own_boundary():
    checks = cheeger.CheckMatrix([[1, 1, 1], [1, 0, 0]])
    assert [cheeger.set_expansion(checks, side) for side in ([0], [1], [1, 2])] == [2, 1, 0]
    assert cheeger.constant(checks).upper == 1  # the null vector is the heavier side


def test_a_second_null_vector_is_found_at_any_size():
    block = ring_with_checks(1100, 0)
    matrix = np.block([[block, 0 * block], [0 * block, block], [np.ones((1, 2200), int)]])
    result = cheeger.constant(cheeger.CheckMatrix(matrix), time_limit=None)
    assert (result.upper, result.rows, len(result.cut)) == (0, (), 1100)


@pytest.mark.parametrize("dropped", [0, 300])
def test_a_matrix_too_large_to_search_gets_an_interval(monkeypatch, dropped):
    monkeypatch.setattr("cheeger.expansion.strategy.MAX_EXHAUSTIVE", 200)
    matrix = ring_with_checks(300, 1)
    extra = random_matrix(np.random.default_rng(0), 300, 2 * dropped, [4])
    checks = cheeger.CheckMatrix(np.vstack([matrix[dropped:], extra]))
    result = cheeger.constant(checks)
    assert 0 < result.lower <= result.upper
    assert result.certificate.kind == "null-space" or not dropped
    assert cheeger.verify(checks, result)


def test_a_stored_result_is_about_its_matrix_alone(tmp_path):
    matrix = ring_with_checks(20, 3)
    checks, file = cheeger.CheckMatrix(matrix), tmp_path / "result.json"
    result = cheeger.constant(checks)
    cheeger.save(result, file)
    assert cheeger.verify(checks, file)
    assert json.loads(file.read_text())["rows"] == list(cheeger.load(file).rows)
    assert not cheeger.verify(cheeger.CheckMatrix(matrix[:-1]), file)
    for rows in (None, result.rows[1:]):
        assert not cheeger.verify(checks, replace(result, rows=rows))


def test_what_needs_a_graph_refuses_a_matrix():
    checks = cheeger.CheckMatrix([[1, 1, 1, 1], [1, 1, 0, 0]])
    for function in (cheeger.communities, cheeger.fiedler, cheeger.size_profile):
        with pytest.raises(cheeger.InputError, match="a check matrix is no graph"):
            function(checks)
    with pytest.raises(cheeger.InputError, match="vertex expansion is for graphs"):
        cheeger.constant(checks, "vertex")


def test_the_constants_of_real_codes(data):
    for line in (data / "codes" / "codes.tsv").read_text().splitlines()[1:]:
        name, _, columns, _, value = line.split("\t")[:5]
        if int(columns) <= 100:
            result = cheeger.constant(cheeger.CheckMatrix(data / "codes" / f"{name}.txt"))
            assert result.lower == result.upper == Fraction(value)


def test_new_weights_count_on_a_matrix_whose_rows_are_all_edges():
    graph = nx.barbell_graph(4, 0)
    matrix = cheeger.CheckMatrix([[int(v in edge) for v in graph] for edge in graph.edges] * 9)
    problem = Question.of("vertex").pose(matrix.graph)
    certificate = FromEdges(Exhaustive(Fraction(9, 4)), pack(np.ones(13, WEIGHT_TYPE)))
    assert checked(certificate, problem) <= Fraction(1, 4)
    with pytest.raises(cheeger.InputError, match="not of a check matrix"):
        cheeger.constant(matrix, failures=1)
