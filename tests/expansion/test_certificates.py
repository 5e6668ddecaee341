"""No certificate, whether found, random or corrupted, checks out above the true constant."""

import json
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import as_graph, constant, verify
from cheeger.core.adjacency import induced, to_pairs
from cheeger.core.errors import InputError
from cheeger.core.records import from_record, to_record
from cheeger.core.run import Run
from cheeger.expansion.approximation.cores import Core
from cheeger.expansion.approximation.draining import find_drain
from cheeger.expansion.approximation.routing import Router, route_all_pairs
from cheeger.expansion.approximation.spectral import find_spectral
from cheeger.expansion.interval import Interval
from cheeger.linalg.hints import HINTS
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.draining import Draining
from cheeger.proofs.exhaustive import Exhaustive
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.measures import Measure
from cheeger.proofs.packing import pack, unpack
from cheeger.proofs.routing import Routing
from cheeger.proofs.spectral import Spectral
from cheeger.proofs.staged_routing import StagedRouting
from cheeger.proofs.vertex_expansion import FromEdges, reweighted
from tests.expansion.checking import checked
from tests.oracles import expansion as oracle
from tests.strategies import (
    HUGE,
    INTEGERS,
    NEAR_TIES,
    REALS,
    TWELVE_DECADES,
    UNIT,
    graphs,
    problems,
)

EXTREME = st.floats(-320, 149).map(lambda exponent: 10.0**exponent)
WEIGHTS = [UNIT, INTEGERS, REALS, TWELVE_DECADES, NEAR_TIES, HUGE]
REPEATED_EIGENVALUES = st.sampled_from(
    [nx.complete_graph(6), nx.complete_graph(7), nx.cycle_graph(4), nx.cubical_graph()]
)


def problem_on(graph, measure="edge", terminals=None):
    counted = np.isin(np.arange(len(graph)), list(terminals or graph))
    return ExpansionProblem(as_graph(graph), Measure(measure), counted)


@st.composite
def cases(draw, weights=WEIGHTS):
    """A problem, its constant and a random generator."""
    graph = draw(graphs(max_size=7, weights=weights, connected=True) | REPEATED_EIGENVALUES)
    measure = draw(st.sampled_from(["edge", "conductance"]))
    terminals = draw(st.none() | st.sets(st.sampled_from(list(graph)), min_size=2))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    truth = oracle.constant(graph, measure, terminals)
    return problem_on(graph, measure, terminals), truth, random


def proves(certificate, problem):
    with suppress(InputError):
        return checked(certificate, problem)
    return 0


def spectral(csr, masses):
    return find_spectral(csr, masses, Run())[0]


def routed(csr, masses, random):
    router = Router(csr, masses, random)
    router.advance(32, Run())
    return router.certificate


def drained(problem, vertices, rate, intake=np.inf):
    interval = Interval(problem, problem.best_vertex(), Run())
    return find_drain(interval, Core(np.array(vertices, np.int32), rate, 0.0, intake))


def random_core(problem, random):
    csr, core = problem.csr, {int(random.integers(len(problem.masses)))}
    for _ in range(random.integers(len(problem.masses))):
        v = random.choice(sorted(core))
        core.add(int(random.choice(csr.indices[csr.indptr[v] : csr.indptr[v + 1]])))
    return np.array(sorted(core), np.int32)


def random_numbers(random, size):
    odd = [0, 1, -1, 5e-324, 1e-300, 1e300, 1.7e308, np.inf, np.nan]
    return np.where(random.random(size) < 0.2, random.choice(odd, size), random.random(size))


@given(cases())
def test_spectral(case):
    problem, truth, random = case
    found = spectral(problem.csr, problem.masses)
    for factor in (1, 1 + 1e-11, 1 + 1e-6, 1.5, 30, *random_numbers(random, 3).tolist()):
        for proved in (True, False):
            assert proves(Spectral(found.estimate * factor, proved), problem) <= truth


def test_a_randomised_test_is_never_called_a_proof(monkeypatch):
    problem = problem_on(nx.random_regular_graph(6, 200, seed=1))
    monkeypatch.setattr("cheeger.proofs.second_eigenvalue.LARGEST_DENSE", 0)
    found, bound = find_spectral(problem.csr, problem.masses, Run())
    assert found.guarantee == FromEdges(found).guarantee == "probable"
    assert Draining("", "", found).guarantee == "probable"
    assert checked(found, problem) >= bound.half > 0
    assert checked(replace(found, proved=True), problem) == 0


@given(cases([*WEIGHTS, EXTREME]))
def test_routing(case):
    problem, truth, random = case
    csr, n = problem.csr, len(problem.masses)
    for found in (
        routed(csr, problem.masses, random),
        route_all_pairs(csr, problem.masses, Run(), passes=9)
        or routed(csr, problem.masses, random),
    ):
        assert proves(found, problem) <= truth
        for scale in (1e-320, 1e300, random_numbers(random, len(found.amounts))):
            with np.errstate(all="ignore"):
                amounts = found.amounts * scale
            assert proves(replace(found, amounts=amounts), problem) <= truth
    for _ in range(20):
        marks = pack(np.packbits(random.random(n + len(csr.indices)) < 0.3))
        assert proves(StagedRouting((marks,), np.ones(1), np.zeros(1, np.int32)), problem) <= truth
        places = random.integers(0, np.diff(csr.indptr) + 1, n).astype(np.uint8)
        assert proves(Routing((pack(places),), np.ones(1)), problem) <= truth


@given(cases([*WEIGHTS, EXTREME]))
def test_draining(case):
    problem, truth, random = case
    core, weights = random_core(problem, random), to_pairs(problem.csr)[2]
    drain = drained(problem, core, 2 * float(truth), random.choice([0.2, np.inf]))
    inners = [None, Spectral(float(truth)), Spectral(30 * float(truth))]
    if len(core) > 1:
        inners.append(routed(induced(problem.csr, core), np.ones(len(core)), random))
    found = np.zeros(len(weights))
    if drain is not None:
        found = unpack(drain.certificate.flows, np.float64, len(weights))
    mask = np.isin(np.arange(len(problem.masses)), core)
    with np.errstate(all="ignore"):
        flows = [found, np.sign(found) * weights, found * random_numbers(random, len(found))]
    for inner in inners:
        for flow in [*flows, found * (1 + 1e-11), random.uniform(-1, 1, len(found)) * weights]:
            for marked in (mask, mask ^ (random.random(len(mask)) < 0.2)):
                assert proves(Draining(pack(marked), pack(flow), inner), problem) <= truth


@given(graphs(max_size=7, weights=WEIGHTS[:-1], connected=True), st.integers(0, 99))
def test_size_bounds_hold_for_every_set(graph, seed):
    csr, random = as_graph(graph).csr, np.random.default_rng(seed)
    masses = random.integers(0, 3, len(graph)) + (np.arange(len(graph)) < 2.0) * 1.0
    routings = [route_all_pairs(csr, masses, Run(), passes=16), routed(csr, masses, random)]
    for certificate in [*routings, spectral(csr, masses)]:
        bound = certificate.by_size(csr, masses, HINTS, Run())
        assert bound.half > 0 or isinstance(certificate, Spectral)
        for side in oracle.subsets(list(graph)):
            mass = int(masses[list(side)].sum())
            share = Fraction(mass, int(masses.sum()))
            assert share > 0.5 or oracle.cut(graph, side) >= bound.ratio(share) * mass


@given(cases([*WEIGHTS, EXTREME]))
def test_exhaustive_and_connectivity(case):
    problem, truth, _ = case
    assert 0 < checked(Connectivity(), problem) <= truth
    assert checked(Exhaustive(truth), problem) == truth
    for bound in (truth * (1 + Fraction(1, 10**30)), 2 * truth, Fraction(10**400), -truth):
        assert checked(Exhaustive(bound), problem) == 0


def test_the_search_tells_subnormal_volumes_apart():
    graph = nx.Graph()
    graph.add_weighted_edges_from([(0, 1, 3e-323), (1, 2, 2e-323), (2, 3, 1.0)])
    problem = problem_on(graph, "conductance")
    assert checked(Exhaustive(Fraction(1, 4)), problem) == Fraction(1, 4)
    assert checked(Exhaustive(Fraction(101, 400)), problem) == 0


def edge_certificates(problem, random):
    drain = drained(problem, [0], 1e300)
    found = [routed(problem.csr, problem.masses, random), *([drain.certificate] if drain else [])]
    return [*found, spectral(problem.csr, problem.masses), Connectivity()]


@given(problems(max_size=7, connected=True), st.integers(0, 99))
def test_vertex_expansion_takes_an_edge_certificate_only_through_its_own_weights(case, seed):
    graph, terminals = case
    problem, random = problem_on(graph, "vertex", terminals), np.random.default_rng(seed)
    truth = oracle.constant(graph, "vertex", terminals)
    for certificate in edge_certificates(reweighted(problem), random):
        assert 0 < proves(FromEdges(certificate), problem) <= truth
        assert checked(FromEdges(certificate), problem_on(graph)) == 0
    for certificate in edge_certificates(problem, random):
        assert proves(certificate, problem) <= truth


def test_a_result_cannot_borrow_the_certificate_of_another_measure():
    graph = nx.complete_graph(8)
    forged = replace(constant(graph, "vertex"), lower=Fraction(4), certificate=Spectral(8.0))
    assert verify(graph, forged).headline() == "not valid (lower bound)"


def test_an_isolated_vertex_leaves_no_conductance_to_prove():
    graph = nx.complete_graph(6)
    certificates = edge_certificates(problem_on(graph, "conductance"), np.random.default_rng(0))
    graph.add_node(6)
    assert constant(graph, "conductance").upper == 0
    assert not any(checked(found, problem_on(graph, "conductance")) for found in certificates)


@pytest.mark.parametrize(
    ("graph", "expected"),
    [
        (nx.complete_graph(7), 4),  # no set has exactly half of the vertices
        (nx.convert_node_labels_to_integers(nx.hypercube_graph(5)), 1),  # cuts round up
        (nx.petersen_graph(), 1),
        (nx.hoffman_singleton_graph(), Fraction(63, 25)),  # 62.5, and odd
        (nx.cycle_graph(8), Fraction(1, 2)),  # 1.17, and even
    ],
)
def test_spectral_bounds_round_up_size_by_size(graph, expected):
    problem = problem_on(graph)
    assert checked(spectral(problem.csr, problem.masses), problem) == expected


def test_routing_between_all_pairs_has_the_known_bound():
    csr = as_graph(nx.path_graph(6)).csr
    bound = route_all_pairs(csr, np.ones(6), Run()).by_size(csr, np.ones(6), HINTS, Run())
    assert list(map(float, bound)) == pytest.approx([1 / 3, 1 / 3])  # cut >= s(6 - s) / 9
    assert route_all_pairs(csr, np.ones(6), run=Run(0)) is None
    with pytest.raises(InputError, match="connected"):
        route_all_pairs(as_graph(nx.Graph([(0, 1), (2, 3)])).csr, np.ones(4), Run())


def test_a_stranded_majority_lowers_the_rate_only():
    problem = problem_on(nx.Graph(nx.karate_club_graph().edges))
    bound = checked(drained(problem, [33], 1.0).certificate, problem)
    assert bound == problem.sharpen(Fraction(17, 33)) < Fraction(10, 17)


def test_draining_is_accurate_past_a_busy_vertex():
    graph = nx.star_graph(20_000)
    graph.add_edge(0, 20_001, weight=0.1)
    problem = problem_on(graph)
    bound = checked(drained(problem, [20_001], 1.0).certificate, problem)
    assert 1 - 1e-9 < bound / (Fraction(0.1) / 20_001) <= 1


def test_certificates_survive_storage():
    problem = problem_on(nx.wheel_graph(9))
    inner = routed(induced(problem.csr, np.arange(3)), np.ones(3), np.random.default_rng(0))
    for certificate in (
        spectral(problem.csr, problem.masses),
        route_all_pairs(problem.csr, problem.masses, Run(), passes=9),
        replace(drained(problem, [0, 1, 2], 1.0).certificate, inner=inner),
    ):
        stored = from_record(LowerBound, json.loads(json.dumps(to_record(certificate))))
        assert checked(stored, problem) == checked(certificate, problem) > 0


def tree(*places):
    return (pack(np.array(places, np.uint8)),)


@pytest.mark.parametrize(
    ("certificate", "message"),
    [
        (Routing(tree(0, 1, 0), np.ones(1)), "spanning tree"),
        (Routing(tree(1, 1, 0), np.ones(1)), "spanning tree"),
        (Routing(tree(0, 3, 1), np.ones(1)), "spanning tree"),
        (Routing(tree(0, 1), np.ones(1)), "do not fit"),
        (Routing(tree(0, 1, 1), np.ones(2)), "more amounts"),
        (Routing(tree(0, 1, 1), -np.ones(1)), "0 or more"),
        (Routing(("not base 64",), np.ones(1)), "damaged"),
        (Routing((pack(np.zeros(2**21, np.uint8)),), np.ones(1)), "damaged"),
        (Draining(*tree(1, 0, 0), pack(np.array([-2.0, -1]))), "overfills"),
        (Draining(*tree(1, 1, 0), pack(np.array([-1.0, -1]))), "inside its core"),
        (Draining(*tree(1, 0, 0), pack(np.ones(1))), "does not fit"),
    ],
)
def test_damage_is_named(certificate, message):
    with pytest.raises(InputError, match=message):
        checked(certificate, problem_on(nx.path_graph(3)))


def test_amounts_whose_sum_overflows_prove_nothing_false():
    graph = nx.Graph([(0, 1, {"weight": 1e140}), (1, 2, {"weight": 1e140})])
    problem = ExpansionProblem(as_graph(graph), Measure.CONDUCTANCE, np.ones(3, np.bool_))
    for amounts in (np.full(3, 1e308), np.array([np.inf, 1, 1])):
        assert proves(Routing(tree(*[1, 0, 1] * 3), amounts), problem) <= 1
