import json
from dataclasses import replace
from fractions import Fraction
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import cheeger
from cheeger.community.bounds import dual_ascent, strategy
from cheeger.community.bounds.branch_and_cut import Case, as_proof
from cheeger.community.bounds.dual_ascent import Ascent, SemidefiniteAscent
from cheeger.core.run import Run
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.hints import HINTS
from cheeger.proofs.leakage import SpectralProof
from cheeger.proofs.modularity import ModularityProblem
from cheeger.proofs.modularity_blocks import ModularityCertificate, Reduction, condensed
from cheeger.proofs.modularity_linear import LinearProof, Multipliers, limits, rows_of
from cheeger.proofs.modularity_semidefinite import SemidefiniteProof
from tests.community.problems import LIMITS, RESOLUTIONS, problems
from tests.oracles import community as oracle
from tests.strategies import HUGE, INTEGERS, UNIT, graphs


@given(graphs(max_size=7) | graphs(max_size=6, weights=[HUGE]), RESOLUTIONS, LIMITS)
def test_the_optimum_lies_between_the_partition_and_the_bound(graph, resolution, most):
    found = cheeger.communities(graph, "fast", resolution, max_communities=most, bound=True)
    best = oracle.best_modularity(graph, resolution, most)
    assert oracle.modularity(graph, found.communities, resolution) <= best <= found.upper
    assert found.upper - found.modularity < 1e-7
    assert found.n_communities <= (most or len(graph))
    if found.exact:
        assert oracle.modularity(graph, found.communities, resolution) == best
    assert cheeger.verify(graph, found)


@given(problems(graphs(max_size=7, weights=[UNIT, INTEGERS])))
def test_branching_finds_and_proves_the_optimum_from_a_poor_start(posed):
    (problem, best), run = posed, Run(threads=1)
    assume(problem.graph.degrees.any())
    start = np.zeros(problem.graph.n_vertices, np.int32)
    certificate, bound, community = strategy.prove(problem, start, run.random(), run)
    assert bound.value == problem.exact_value(community) == best
    assert certificate.check(problem, HINTS, run) == bound


@given(problems(graphs(min_size=4, max_size=7, connected=True)), st.integers(0, 99))
def test_each_proof_is_sound_however_poor_or_forged(posed, seed):
    (problem, best), rng = posed, np.random.default_rng(seed)
    if not problem.graph.degrees.any():
        assert ModularityCertificate(np.zeros(1), ()).check(problem, HINTS, Run()).value >= best
        return
    reduction = Reduction(problem)
    anchor = rng.integers(2, size=len(reduction.volumes), dtype=np.int32)
    assert ModularityCertificate(anchor, ()).check(problem, HINTS, Run()).value >= best
    block = reduction.block(number := int(reduction.sizes.argmax()), anchor)
    if (n := block.size) < 3:
        return
    stars = np.array([rng.permutation(n) for _ in range(4)], np.int32)
    stars[0, 0] = -1
    forged = Multipliers(np.arange(4, dtype=np.int32), rng.normal(0, 0.02, 4))
    masses = block.volumes + (block.volumes == 0)
    semidefinite, case, root = SemidefiniteAscent(block), Case(), Case()
    with patch.object(dual_ascent, "_MOST_ROUNDS", 3):
        semidefinite.tighten(case, Run(), lambda: None)
        Ascent(block).tighten(root, Run(), lambda: None)
    proofs = [
        SpectralProof(lowest_eigenpairs(block.csr, 1, masses, run=Run()).values[0]),
        SpectralProof(5.0),
        SpectralProof(rng.uniform(0, 2), randomised=True),
        semidefinite.proof(case),
        SemidefiniteProof(np.zeros(n), np.zeros(n * (n - 1) // 2), stars, forged.weights),
        SemidefiniteProof(rng.normal(0, 0.1, n), rng.normal(0, 0.1, n * (n - 1) // 2)),
        as_proof(root, nudged=False),
        LinearProof(stars, np.array([0, -1, -1]), (forged, forged)),
        LinearProof(stars, np.array([0, 0, -1, -1, -1]), (forged,) * 3, nudged=True),
    ]
    for proof in proofs:
        certificate = ModularityCertificate(anchor, ((number, proof),))
        assert certificate.check(problem, HINTS, Run()).value >= best


@pytest.mark.parametrize("most", [0, 1, 2, 3])
def test_every_star_is_valid_and_tight(most):
    stars = np.full((9, 6), -1, np.int32)
    for row, leaves in enumerate([1, 2, 3, 4, 5, 2, 3, 4, 5]):
        stars[row, : leaves + 1] = [0 if row < 5 else -1, *range(1, leaves + 1)]
    sides = []
    for parts in oracle.partitions(list(range(6))):
        if len(parts) <= (most or 6):
            names = np.array([next(i for i, p in enumerate(parts) if v in p) for v in range(6)])
            sides.append(rows_of(stars, 6) @ condensed(np.equal.outer(names, names)))
    assert np.array_equal(np.max(sides, axis=0), limits(stars, most))


@pytest.mark.parametrize(
    ("graph", "options", "optimum"),
    [
        (nx.karate_club_graph(), {"weight": None}, 0.419790),
        (nx.karate_club_graph(), {"weight": None, "max_communities": 2}, 0.371795),
        (nx.les_miserables_graph(), {"weight": None}, 0.560008),
        (nx.complete_graph(60), {}, 0),
        (nx.caveman_graph(500, 4), {}, 1 - 1 / 500),
    ],
)
def test_known_optima_are_proved(graph, options, optimum):
    found = cheeger.communities(graph, bound=True, time_limit=None, **options)
    assert found.exact
    assert found.modularity == pytest.approx(optimum, abs=1e-6)


def test_real_weights_can_be_proved_optimal():
    graph, rng = nx.karate_club_graph(), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: rng.uniform(1, 2) for edge in graph.edges}, "weight")
    found = cheeger.communities(graph, bound=True, time_limit=None)
    assert found.exact
    assert cheeger.verify(graph, found)


def test_a_bound_verifies_where_the_eigenvalues_round_differently(monkeypatch):
    graph, rng = nx.gnp_random_graph(35, 0.5, seed=1), np.random.default_rng(0)
    nx.set_edge_attributes(graph, {edge: rng.uniform(1, 2) for edge in graph.edges}, "weight")
    monkeypatch.setattr(dual_ascent, "_MOST_ROUNDS", 20)
    for stage in ("_ascent", "_branching"):
        monkeypatch.setattr(strategy._BlockSearch, stage, lambda self: None)
    found = cheeger.communities(graph, "fast", bound=True)
    assert isinstance(found.certificate.proofs[0][1], SemidefiniteProof)
    eigenvalues = np.linalg.eigvalsh
    monkeypatch.setattr(np.linalg, "eigvalsh", lambda matrix: eigenvalues(matrix) - 1e-16)
    assert cheeger.verify(graph, found)


def test_huge_weights_that_lose_their_fractional_company_stay_exact():
    graph = nx.Graph()
    graph.add_weighted_edges_from([(0, 1, 1e30), (1, 2, 1e29), (2, 3, 1e30), (4, 5, 0.5)])
    found = cheeger.communities(cheeger.as_graph(graph).largest_component(), bound=True)
    assert found.exact
    assert found.modularity == pytest.approx(20 / 21 - 1 / 2)


@pytest.mark.parametrize(
    ("name", "optimum"), [("dolphins", 0.528519), ("polbooks", 0.527237), ("football", 0.604570)]
)
def test_published_optima_are_proved(data, name, optimum):
    found = cheeger.communities(data / "graphs" / f"{name}.txt.gz", bound=True, weight=None)
    assert (found.exact, round(found.modularity, 6)) == (True, optimum)


def test_the_weighted_barbell(data):
    found = cheeger.communities(data / "cases" / "weighted-barbell.txt", bound=True)
    assert found.exact
    assert found.modularity == pytest.approx(Fraction(29, 62))


def test_the_ascent_can_branch_to_the_optimum(monkeypatch):
    graph = nx.wheel_graph(10)
    by_simplex = cheeger.communities(graph, bound=True, time_limit=None)
    for name in ("_TINY", "_ALWAYS_SIMPLEX", "_LARGEST_SIMPLEX"):
        monkeypatch.setattr(strategy, name, 0)
    monkeypatch.setattr(strategy, "_GENERATIONS", 1)
    monkeypatch.setattr(strategy, "_NARROW", 1)
    monkeypatch.setattr(strategy, "_VERY_NARROW", 1)
    found = cheeger.communities(graph, "fast", bound=True, time_limit=None)
    assert len(found.certificate.proofs[0][1].leaves) > 1
    assert (found.exact, found.upper) == (True, by_simplex.upper)
    assert cheeger.verify(graph, found)


def test_stars_and_the_semidefinite_matrix_beat_either_alone():
    problem, run = ModularityProblem(cheeger.as_graph(nx.gnp_random_graph(40, 0.4, seed=1))), Run()
    block = Reduction(problem).block(0, np.zeros(40, np.int32))
    ascent, case, linear = SemidefiniteAscent(block), Case(), Case()
    ascent.tighten(case, run, lambda: None)
    Ascent(block).tighten(linear, run, lambda: None)
    proof = ascent.proof(case)
    excess = proof.check(block, HINTS, run).value
    assert excess == pytest.approx(case.excess)
    assert excess < min(linear.excess, replace(proof, stars=None).check(block, HINTS, run).value)


def test_the_least_of_a_blocks_proofs_counts(petersen):
    graph, found = petersen
    proofs = (*found.certificate.proofs, (0, SpectralProof(0.1)))
    assert cheeger.verify(
        graph, replace(found, certificate=replace(found.certificate, proofs=proofs))
    )


def test_a_case_in_a_block_with_no_pair_is_refused():
    problem, none = ModularityProblem(cheeger.as_graph(nx.path_graph(2))), np.empty(0, np.int32)
    proof = LinearProof(none, np.array([0, -1, -1]), (Multipliers(none, np.empty(0)),) * 2)
    with pytest.raises(cheeger.InputError, match="pair that its block lacks"):
        ModularityCertificate(np.zeros(1, np.int32), ((0, proof),)).check(problem, HINTS, Run())


@pytest.fixture(scope="module")
def petersen():
    return nx.petersen_graph(), cheeger.communities(nx.petersen_graph(), bound=True)


def test_a_stored_result_verifies_until_it_is_altered(petersen, tmp_path):
    graph, found = petersen
    path = tmp_path / "found.json"
    cheeger.save(found, path)
    assert cheeger.verify(graph, path)
    assert cheeger.load(path).membership == found.membership
    stored = json.loads(path.read_text())
    for change in (
        {"modularity": 0.9, "upper": 0.9},
        {"upper": found.upper - 1e-9, "exact": False},
        {"communities": [list(range(10))]},
        {"communities": [list(range(9))]},
        {"max_communities": 1},
        {"certificate": None},
        {"certificate": stored["certificate"] | {"proofs": []}},
    ):
        path.write_text(json.dumps(stored | change))
        assert not cheeger.verify(graph, path), change


@pytest.mark.parametrize(
    "change",
    [
        {"splits": np.array([3, -1])},
        {"splits": np.array([-1, -1])},
        {"splits": np.array([99, -1, -1])},
        {"stars": np.array([[0, 1, 1]], np.int32)},
        {"stars": np.array([[0, 1, 10]], np.int32)},
        {"stars": np.array([[0]], np.int32)},
        {"leaves": ()},
        {"splits": np.array([-1]), "leaves": (Multipliers(np.array([-1]), np.ones(1)),)},
        {"splits": np.array([-1]), "leaves": (Multipliers(np.array([0]), np.array([np.nan])),)},
    ],
)
def test_a_damaged_tree_is_rejected(petersen, change):
    graph, found = petersen
    ((number, proof),) = found.certificate.proofs
    certificate = replace(found.certificate, proofs=((number, replace(proof, **change)),))
    assert not cheeger.verify(graph, replace(found, certificate=certificate))
