import math
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import coo_array

from cheeger.core.assemble import assemble, canonical_order
from cheeger.core.errors import InputError
from cheeger.core.text import label_key
from tests.oracles.io import edges_of, merged
from tests.strategies import HUGE

ENDS = st.integers(0, 4)
ROWS = st.lists(st.tuples(ENDS, ENDS, st.integers(0, 3)), max_size=12) | st.lists(
    st.tuples(ENDS, ENDS, HUGE), max_size=8
)


def build(rows, weighted=True, **options):
    sources, targets, weights = zip(*rows, strict=True) if rows else ((), (), ())
    return assemble(range(5), sources, targets, list(weights) if weighted else None, **options)


@given(ROWS, st.booleans(), st.booleans(), st.sampled_from([None, None, "sum", "max"]))
def test_rows_merge_by_the_rules(rows, weighted, multigraph, parallel):
    graph = build(rows, weighted, multigraph=multigraph, parallel=parallel)
    assert edges_of(graph) == merged(rows, weighted, multigraph, parallel)
    assert graph.n_vertices == 5


def test_one_unequal_pair_makes_the_whole_input_directed():
    graph = build([(0, 1, 2), (1, 0, 2), (1, 2, 2), (2, 1, 11)])
    assert edges_of(graph) == {("0", "1"): 4, ("1", "2"): 13}
    assert "edge (1, 2) weighs 2 one way and 11 the other" in graph.notices[0]


@given(ROWS, ROWS, st.booleans(), st.randoms())
def test_the_edges_of_a_mixed_graph_add_to_its_arcs(arcs, edges, weighted, random):
    rows = [(row, False) for row in arcs] + [(row, True) for row in edges]
    random.shuffle(rows)
    marks = np.array([mark for _, mark in rows], bool)
    expected = Counter(merged(arcs, weighted)) + Counter(merged(edges, weighted, multigraph=True))
    assert edges_of(build([row for row, _ in rows], weighted, multigraph=marks)) == expected


@given(st.lists(st.tuples(ENDS, ENDS, st.fractions(0, 3, max_denominator=7)), max_size=8))
def test_fractions_stay_exact(rows):
    graph, expected = build(rows), merged(rows)
    assert edges_of(graph) == expected
    assert graph.denominator == math.lcm(*(weight.denominator for weight in expected.values()))
    rounded = build([(int(u), int(v), float(weight)) for (u, v), weight in expected.items()])
    assert graph.fingerprint == rounded.fingerprint


@pytest.mark.parametrize("other", [0.1, Fraction(1, 10**151)])
def test_fractions_that_cannot_stay_exact_get_a_notice(other):
    graph = build([(0, 1, Fraction(1, 3)), (1, 2, other)])
    assert edges_of(graph) == {("0", "1"): 1 / 3, ("1", "2"): float(other)}
    assert "Rounded the fractions" in graph.notices[0]


def test_directions_that_agree_to_rounding_count_once():
    rows = [(0, 1, 0.1), (1, 0, float(np.float32(0.1)))]
    assert edges_of(build(rows)) == {("0", "1"): pytest.approx(0.1)}
    assert len(build(rows).notices) == 1
    assert build(rows, mirrored=True).notices == ()


def test_real_repeats_add_alike_in_any_order():
    rows = [(0, 1, 0.1), (0, 1, 0.2), (0, 1, 0.3), (0, 1, 1e-17)]
    assert len({build(list(order)).fingerprint for order in permutations(rows)}) == 1


def test_once_refuses_different_weights():
    assert edges_of(build([(0, 1, 2), (1, 0, 2), (0, 1, 2)], parallel="once")) == {("0", "1"): 2}
    with pytest.raises(InputError, match=r"edge \(2, 3\) is listed with different weights"):
        build([(0, 1, 1), (2, 3, 2), (3, 2, 3)], parallel="once")


def test_min_weight_applies_to_merged_edges():
    graph = build([(0, 1, 2), (0, 1, 2), (1, 2, 3)], min_weight=4)
    assert edges_of(graph) == {("0", "1"): 4}
    assert "Left out 1 edge lighter than 4." in graph.notices


@pytest.mark.parametrize("weight", [np.nan, np.inf, 1e151, 10**400, "x", None, [1, 2]])
def test_a_bad_weight_is_refused_with_its_edge(weight):
    with pytest.raises(InputError, match=r"edge \(2, 3\).*--unweighted"):
        assemble(range(5), [0, 2], [1, 3], np.array([1, weight], object))


@given(
    st.lists(st.integers(0, 200), unique=True)
    | st.lists(st.integers(-20, 20), unique=True)
    | st.lists(st.text(max_size=3), unique=True)
    | st.lists(st.integers(0, 12) | st.text("01", max_size=2) | st.tuples(ENDS), unique=True)
)
def test_canonical_order_is_that_of_label_key(labels):
    assert [labels[at] for at in canonical_order(labels)] == sorted(labels, key=label_key)


def test_a_million_weighted_rows_agree_with_scipy():
    random = np.random.default_rng(0)
    n, size = 3000, 1_100_000
    sources, targets = random.integers(n, size=(2, size))
    weights = random.integers(1, 9, size)
    arcs = coo_array((weights, (sources, targets)), shape=(n, n)).tocsr()
    expected = arcs + arcs.T
    expected.setdiag(arcs.diagonal())
    assert (assemble(range(n), sources, targets, weights).to_scipy() != expected).nnz == 0


@pytest.mark.parametrize("weight", [Fraction(1, 10**400), Fraction(-1, 10**400), Decimal("1e-400")])
def test_a_weight_that_would_round_to_zero_is_refused(weight):
    with pytest.raises(InputError, match=r"edge \(1, 2\).*too close to 0"):
        assemble(range(3), [0, 1], [1, 2], [0, weight])
