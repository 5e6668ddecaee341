from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.proofs.second_moment import SecondMoment
from tests.expansion.checking import checked
from tests.expansion.test_bisection import posed
from tests.expansion.test_certificates import problem_on
from tests.oracles import bisections
from tests.oracles import expansion as oracle


def honest(graph):
    values = np.linalg.eigvalsh(nx.laplacian_matrix(graph).toarray())
    return SecondMoment(values[1], values[-1])


@st.composite
def connected(draw):
    n, seed = 2 * draw(st.integers(2, 5)), draw(st.integers(0, 999))
    graph = nx.random_regular_graph(draw(st.integers(2, n - 1)), n, seed)
    if draw(st.booleans()) or not nx.is_connected(graph):
        nx.add_path(graph, range(n + draw(st.integers(0, 1))))
    looped = draw(st.sampled_from([(), (), (0,), tuple(graph)]))
    graph.add_edges_from((v, v) for v in looped)
    weights = np.random.default_rng(seed).choice(draw(st.sampled_from([[1], [3], [1, 2]])), 99)
    nx.set_edge_attributes(graph, dict(zip(graph.edges, weights.tolist(), strict=False)), "weight")
    return graph


@given(connected(), st.sampled_from([1, 1, 0.5, 1.3, -1]), st.sampled_from([1, 1, 0.6, 3, -1]))
def test_no_estimates_give_a_bound_past_the_truth(graph, second, largest):
    true = honest(graph)
    certificate = SecondMoment(true.second * second, true.largest * largest)
    for measure in ("edge", "conductance"):
        assert checked(certificate, problem_on(graph, measure)) <= oracle.constant(graph, measure)
    for imbalance in (0, 0.3):
        problem = posed(graph, imbalance)
        least = bisections.minimum(graph, Fraction(str(imbalance)))
        assert checked(certificate, problem) * problem.least_mass <= least


def test_a_disconnected_graph_gets_no_bound():
    graph = nx.disjoint_union(nx.complete_graph(4), nx.complete_graph(4))
    for problem in (problem_on(graph), posed(graph)):
        assert checked(SecondMoment(4.0, 4.0), problem) == 0


def test_it_proves_what_the_second_eigenvalue_cannot(tmp_path):
    graph = nx.hoffman_singleton_graph()
    assert checked(honest(graph), problem_on(graph)) == Fraction(13, 5)
    cheeger.save(cheeger.bisection(graph), tmp_path / "result.json")
    result = cheeger.load(tmp_path / "result.json")
    assert (result.lower, result.certificate.kind) == (65, "second-moment")
    assert cheeger.verify(graph, result)


@pytest.mark.parametrize(("weight", "terminals"), [(0.5, None), (1, [0, 1])])
def test_it_needs_whole_weights_and_equal_masses(weight, terminals):
    graph = nx.petersen_graph()
    nx.set_edge_attributes(graph, weight, "weight")
    assert checked(SecondMoment(1.0, 5.0), problem_on(graph, "edge", terminals)) == 0
