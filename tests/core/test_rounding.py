from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.core.rounding import as_written, decimal_text, round_down, round_up
from cheeger.proofs.expansion import pose

FRACTIONS = st.fractions(0, 10**20, max_denominator=10**25)


@given(value=FRACTIONS)
def test_rounding_goes_outward_by_at_most_one_float(value):
    assert round_down(value) <= value <= round_up(value) <= np.nextafter(round_down(value), np.inf)
    assert Fraction(decimal_text(value, "down")) <= value <= Fraction(decimal_text(value, "up"))


@pytest.mark.parametrize("typed", [0.1, "0.1", " 1/10", "1e-1", np.float32(0.1), Fraction(1, 10)])
def test_one_tenth_is_one_tenth(typed):
    assert as_written(typed, "it") == Fraction(1, 10)


@pytest.mark.parametrize("typed", ["", "x", "1/0", "1e999999999", float("inf"), None])
def test_other_text_is_refused(typed):
    with pytest.raises(cheeger.InputError, match=r"must be a number|beyond the range"):
        as_written(typed, "it")


@given(bound=st.fractions(Fraction(1, 1000), 5), n=st.integers(2, 40))
def test_a_bound_is_sharpened_to_the_next_possible_ratio(bound, n):
    problem = pose(cheeger.as_graph(nx.path_graph(n)), "edge")
    ratios = [Fraction(-(-bound * size // 1), size) for size in range(1, n // 2 + 1)]
    assert problem.sharpen(bound) == min(ratios)
