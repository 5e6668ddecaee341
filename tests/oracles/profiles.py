"""Size profiles by trying every set, in fractions."""

from fractions import Fraction

from hypothesis import strategies as st

from tests import strategies
from tests.oracles import expansion as oracle

ANY_WEIGHTS = [
    strategies.UNIT,
    strategies.INTEGERS,
    strategies.REALS,
    strategies.NEAR_TIES,
    strategies.HUGE,
    st.fractions(Fraction(1, 7), 3, max_denominator=7),
    st.floats(-60, 0).map(lambda exponent: 10.0**exponent),
    st.floats(-300, 149).map(lambda exponent: 10.0**exponent),
    st.sampled_from([5e-324, 1.5e-323, 1e-310, 1e-300, 1.0, 1e150]),
    st.sampled_from([5e-324, 1.5e-323, 3.5e-323]),
]


def value(graph, side, measure, terminals):
    cost = oracle.cost(graph, side, measure)
    if measure == "cut":
        return cost
    lighter = min(
        oracle.mass(graph, part, measure, terminals) for part in (side, set(graph) - side)
    )
    return cost / lighter if lighter else Fraction(0)


def least_by_size(graph, measure, terminals):
    counted, least = set(terminals or graph), {}
    for side in oracle.subsets(list(graph)):
        if 1 <= (size := len(side & counted)) <= len(counted) // 2:
            found = value(graph, side, measure, terminals)
            least[size] = min(least.get(size, found), found)
    return least
