from dataclasses import replace
from itertools import islice

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.core.records import from_record, to_record
from cheeger.core.run import Run
from cheeger.expansion.branching import branch_and_bound
from cheeger.expansion.interval import Interval
from cheeger.proofs.expansion import pose
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.semidefinite import LEAF, Dual, Semidefinite
from tests.expansion.checking import checked
from tests.oracles import expansion as oracle
from tests.strategies import problems


def relax(graph, steps, measure="edge", terminals=None):
    problem = pose(cheeger.as_graph(graph), measure, terminals)
    interval = Interval(problem, problem.best_vertex(), Run())
    for _ in islice(branch_and_bound(interval), steps):
        if interval.settled:
            break
    return interval


def corrupted(dual, random):
    name = random.choice(["level", "pairs", "sizes", "triangles", "anchors"])
    values = getattr(dual, name)
    noise = random.choice([1e-9, 1e-3, 1.0, 1e300, np.nan]) * random.normal(size=np.shape(values))
    return replace(dual, **{name: values * random.choice([1, -1, 0]) + noise})


@settings(max_examples=30)
@given(
    case=problems(max_size=7, connected=True),
    measure=st.sampled_from(["edge", "conductance"]),
    seed=st.integers(0, 99),
)
def test_no_certificate_found_or_corrupted_exceeds_the_constant(case, measure, seed):
    graph, terminals = case
    interval, random = relax(graph, 12, measure, terminals), np.random.default_rng(seed)
    truth, found = oracle.constant(graph, measure, terminals), interval.certificate
    assert interval.lower == checked(found, interval.problem) <= truth
    for _ in range(8):
        duals = tuple(corrupted(dual, random) for dual in found.duals)
        assert checked(replace(found, duals=duals), interval.problem) <= truth


def test_underflow_hides_no_shortfall():
    graph = nx.Graph()
    graph.add_weighted_edges_from([(0, 0, 1e-300), (1, 1, 1e-300), (0, 1, 1e-320)])
    truth, none, one = oracle.constant(graph, "conductance", None), np.zeros(0), np.zeros(1)
    dual = Dual(1.0001 * float(truth), none, one, none.astype(np.int32), none, one)
    forged = Semidefinite(np.array([0, 1, LEAF, LEAF, LEAF], np.int32), (dual, dual))
    assert 0 < checked(forged, pose(cheeger.as_graph(graph), "conductance")) <= truth


def test_it_proves_the_constant_of_the_karate_club():
    interval = relax(nx.Graph(nx.karate_club_graph().edges), 10)
    assert interval.lower == interval.upper == pytest.approx(10 / 17)


def test_branching_closes_what_the_root_leaves_open():
    graph = nx.random_regular_graph(7, 22, seed=2)
    interval = relax(graph, 400)
    certificate = from_record(LowerBound, to_record(interval.certificate))
    assert len(certificate.tree) > 1
    assert checked(certificate, interval.problem) == cheeger.constant(graph).upper
    with pytest.raises(cheeger.InputError, match="without a bound"):
        checked(replace(certificate, duals=certificate.duals[1:]), interval.problem)
