"""Contracting the edges that a routing leaves room on."""

from fractions import Fraction

import networkx as nx
import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.core.run import Run
from cheeger.expansion.approximation.routing import Router
from cheeger.expansion.contraction import narrow_contracted
from cheeger.expansion.questions import Question
from cheeger.expansion.results import conclude
from cheeger.expansion.strategy import narrow
from cheeger.linalg.hints import HINTS
from cheeger.proofs.contraction import Contracted, contraction, quotient
from cheeger.proofs.exhaustive import Exhaustive
from tests import strategies
from tests.expansion.checking import checked
from tests.oracles import expansion as oracle


def routed(problem, trees):
    router = Router(problem.csr, problem.masses, np.random.default_rng(0))
    router.advance(trees, Run())
    return router.certificate


@settings(max_examples=30)
@given(
    strategies.loaded_problems(max_size=8, connected=True),
    st.sampled_from(["edge", "conductance"]),
    st.sampled_from([Fraction(1001, 1000), Fraction(11, 10), Fraction(3, 2)]),
)
def test_no_cut_below_the_bound_is_lost(asked, measure, factor):
    graph, terminals, masses = asked
    masses, counted = (masses, masses) if measure == "edge" and not terminals else (None, terminals)
    counted = {v: m for v, m in masses.items() if m} if masses else counted
    problem = Question.of(measure, terminals, None, masses).pose(cheeger.as_graph(graph))
    truth, routing = oracle.constant(graph, measure, counted), routed(problem, 64)
    group = contraction(problem, routing, bound := truth * factor, HINTS, Run())
    for side in oracle.subsets(list(graph)):
        if (oracle.ratio(graph, side, measure, counted) or bound) < bound:
            assert set(group[list(side)]).isdisjoint(np.delete(group, list(side)))
    assert quotient(problem, group).total_mass == problem.total_mass
    for claim in (truth, bound):
        assert checked(Contracted(routing, bound, Exhaustive(claim)), problem) <= truth


def test_a_ring_of_cliques_is_proved_on_what_is_left(tmp_path):
    graph = cheeger.as_graph(nx.ring_of_cliques(9, 6))
    interval = Question().interval(graph, Run())
    interval.offer_certificate(routed(interval.problem, 64))
    interval.offer_cut(np.arange(54) < 24)
    narrow_contracted(interval, narrow)
    result = conclude(graph, interval)
    assert (result.lower, result.upper) == (Fraction(2, 24), Fraction(2, 24))
    assert isinstance(result.certificate, Contracted)
    cheeger.save(result, tmp_path / "result.json")
    assert cheeger.verify(graph, tmp_path / "result.json").valid
