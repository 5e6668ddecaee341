import os
import subprocess
import sys
from fractions import Fraction
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.core.edges import EdgeList
from cheeger.core.run import FAILURE, Run
from cheeger.linalg.hints import HINTS
from cheeger.proofs import sparsifier
from cheeger.proofs.dense_inverse import dense_costs, grounded_factor
from cheeger.proofs.faults import Faults, Sample
from cheeger.proofs.pencil import Pencil, SketchedCosts
from cheeger.proofs.sparsifier import Piece, PieceCheck
from cheeger.sparsifiers.screening import ScreenedCheck
from tests.oracles import sparsifiers as oracle
from tests.strategies import graphs


def edges_of(graph):
    edges = EdgeList.of(cheeger.as_graph(graph).csr)
    return Piece.whole(edges).take(np.ones(edges.size, bool)).edges


def matrix_of(edges):
    matrix = np.zeros((edges.n, edges.n))
    matrix[edges.low, edges.high] = edges.weights
    return matrix + matrix.T


def perturbed(edges, seed, dropped=0.1):
    rng = np.random.default_rng(seed)
    return Sample(edges, rng.uniform(0.8, 1.4, edges.size) * (rng.random(edges.size) > dropped))


def errors(sample, faults):
    test = ScreenedCheck(sample, np.random.default_rng(0), Run(), None)
    proved = min(test.ever_less_error(faults, 0.0)).value
    return oracle.worst_error(matrix_of(sample.edges), matrix_of(sample.kept()), *faults), proved


@settings(max_examples=40)
@given(
    graphs(4, 7, connected=True),
    st.integers(0, 2),
    st.sampled_from(["edge", "vertex"]),
    st.integers(0, 99),
)
def test_any_reweighting_errs_no_more_than_is_proved(graph, faults, fault_type, seed):
    true, proved = errors(perturbed(edges_of(graph), seed), Faults.checked(faults, fault_type))
    assert true <= proved + 1e-12


@pytest.mark.parametrize("faults", [(0, "edge"), (1, "edge"), (1, "vertex"), (2, "vertex")])
@pytest.mark.parametrize("seed", range(2))
def test_the_proved_error_is_near_the_true_one(faults, seed):
    sample = perturbed(edges_of(oracle.dense_graph(18, seed, 1, 0.3)), seed)
    true, proved = errors(sample, Faults.checked(*faults))
    assert true <= proved <= true * (1.04, 1.3, 2)[faults[0]]


@pytest.mark.parametrize("faults", [(0, "edge"), (1, "edge"), (1, "vertex")])
def test_the_probable_error_holds(unfactored, faults):
    sample = perturbed(edges_of(oracle.dense_graph(24, 0, 1, 0.3)), 0)
    true, proved = errors(sample, Faults.checked(*faults))
    assert true <= proved < sample.edgewise_error()


@pytest.mark.parametrize("ratio", [0.3, 3])
@pytest.mark.parametrize("gap", [10, 14, 30])
def test_a_cut_that_the_solver_cannot_see_is_not_vouched_for(unfactored, gap, ratio):
    edges = edges_of(oracle.blobs(60, gap))
    ratios = np.where(edges.low % 3 == edges.high % 3, 1.0, ratio)
    assert PieceCheck(Sample(edges, ratios), HINTS, Run()).check(0.5, Faults())[0] is None


@pytest.mark.parametrize("steps", [2, 12, 40])
def test_lanczos_encloses_the_ratios_whenever_it_is_asked(steps):
    rng, sample = np.random.default_rng(0), perturbed(edges_of(oracle.blobs(120, 2)), 0, 0.7)
    forms = (oracle.laplacian(matrix_of(part))[1:, 1:] for part in (sample.kept(), sample.edges))
    true = scipy.linalg.eigvalsh(*forms)
    pencil = Pencil(sample, rng, HINTS, Run(), rigorous=True)
    seen, (least, greatest) = pencil.advance_to(steps), pencil.enclosure(1e-15)
    assert least <= true[0] <= seen[0] + 1e-9
    assert seen[1] - 1e-9 <= true[-1] <= greatest
    assert steps < 40 or greatest / least < 1.05 * true[-1] / true[0]


@pytest.mark.parametrize("factored", [True, False])
def test_each_cost_is_at_least_the_share_that_the_fault_takes(factored):
    edges = edges_of(oracle.blobs(135, 3))
    remainders = PieceCheck(Sample(edges, np.ones(edges.size)), HINTS, Run())._remainders(128)
    sketched = SketchedCosts(edges, edges.degrees(), remainders, 1.0)
    costs = dense_costs(edges, Run()) if factored else sketched
    matrix = matrix_of(edges)
    inverse = np.linalg.pinv(oracle.laplacian(matrix))

    def share(form):
        return np.linalg.eigvals(inverse @ form).real.max()

    u, v = edges.low, edges.high
    leverage = edges.weights * (inverse[u, u] + inverse[v, v] - 2 * inverse[u, v])
    assert (leverage * (1 - 1e-12) <= costs.of_edges()).all()
    assert (costs.of_edges() <= leverage * (1.001 if factored else 5)).all()
    shares = [share(np.diag(row) - np.outer(row, row) / row.sum()) for row in matrix[:20]]
    assert (shares <= costs.of_vertices(Run())[:20]).all()
    lost = np.argsort(-leverage)[:40]
    joint = costs.of_set(lost, 15, costs.of_set(lost[:15], 0, 0.0))
    assert joint == pytest.approx(costs.of_set(lost, 0, 0.0))
    assert share(oracle.laplacian(matrix_of(edges.only(lost)))) <= joint


def test_a_form_that_is_negative_by_a_hair_is_refused():
    triangle = edges_of(nx.complete_graph(3))
    assert grounded_factor(triangle.weighing(np.array([1, 1, -0.5 + 1e-9])), Run())
    assert not grounded_factor(triangle.weighing(np.array([1, 1, np.nextafter(-0.5, -1)])), Run())


@given(st.lists(st.floats(-7, 0), min_size=2, max_size=12))
def test_a_cost_is_never_below_the_exact_resistance_on_a_cycle(exponents):
    weights = 10.0 ** np.array([0, *exponents])
    edges = edges_of(nx.cycle_graph(len(weights))).weighing(weights)
    lengths = [1 / Fraction(weight) for weight in weights]
    for cost, length in zip(dense_costs(edges, Run()).of_edges(), lengths, strict=True):
        assert 0 <= Fraction(cost) - (1 - length / sum(lengths)) < 1e-4


@pytest.mark.parametrize(
    "spoil",
    [
        lambda x: 0.5 * x,
        lambda x: x + 1e15,
        lambda x: x * np.nan,
        lambda x: 0 * x,
        lambda x: x * (np.arange(len(x)) > 0)[:, None],
    ],
)
def test_a_lying_solver_proves_nothing_false(unfactored, spoil):
    def solver(csr, shift, run):
        return lambda b, tol: spoil(HINTS.solver(csr, shift, run)(b, tol))

    edges = edges_of(nx.complete_graph(20))
    sample = Sample(edges, np.where(edges.low == 0, 2.0, 1.0))
    assert PieceCheck(sample, SimpleNamespace(solver=solver), Run()).check(0.9, Faults())[0] is None


def test_the_check_decides_claims_close_to_the_truth(unfactored):
    sample = perturbed(edges_of(oracle.blobs(150, 2)), 0, 0.5)
    true = oracle.spectral_error(matrix_of(sample.edges), matrix_of(sample.kept()))
    test = PieceCheck(sample, HINTS, Run())
    assert test.check(0.9999 * true, Faults())[0] is None
    assert test.check(1.002 * true, Faults())[0] == (1.002 * true, "probable")


def test_steps_past_the_size_of_the_space_see_no_false_ratio():
    sample = perturbed(edges_of(nx.complete_graph(12)), 0, 0.4)
    forms = (oracle.laplacian(matrix_of(part))[1:, 1:] for part in (sample.kept(), sample.edges))
    true = scipy.linalg.eigvalsh(*forms)[[0, -1]]
    for seed in range(10):
        pencil = Pencil(sample, np.random.default_rng(seed), HINTS, Run(), rigorous=True)
        assert pencil.advance_to(24) == pytest.approx(true)
        assert pencil.enclosure(1e-12) == pytest.approx(true)


@pytest.fixture
def risks(unfactored, monkeypatch):
    """The failure chance of each random event that a check has relied on, and each first draw."""
    events, draws = {}, []
    enclosure, factors = Pencil.enclosure, sparsifier.sketch_factors

    def enclosing(pencil, failure):
        if (pencil, "low") not in events:
            draws.append(pencil._alphas[0][0])
        events[pencil, "low"] = events[pencil, "high"] = failure
        return enclosure(pencil, failure)

    def sketching(columns, count, failure):
        events[object()] = failure
        return factors(columns, count, failure)

    monkeypatch.setattr(Pencil, "enclosure", enclosing)
    monkeypatch.setattr(sparsifier, "sketch_factors", sketching)
    return events, draws


@pytest.mark.parametrize("options", [{}, {"faults": 1}, {"edges": 2000, "faults": 1}])
def test_fresh_numbers_prove_the_same_answer_within_the_promised_chance(risks, options):
    (events, draws), graph, answers = risks, nx.ring_of_cliques(4, 60), set()
    for _ in range(2):
        events.clear()
        result = cheeger.sparsify(graph, time_limit=None, **options)
        answers.add((result.graph.fingerprint, result.certificate.errors, result.guarantee))
        assert len(events) >= 2 * len(result.certificate.errors) == 8
        assert sum(events.values()) < FAILURE
    assert len(answers) == 1
    assert len(set(draws)) == len(draws)


def test_all_the_proofs_of_a_dynamic_sparsifier_share_one_chance(risks, tmp_path):
    (events, draws), lives = risks, []
    for _ in range(2):
        events.clear()
        sparse = cheeger.DynamicSparsifier(nx.complete_graph(50), 0.7, time_limit=None)
        lives.append([])
        for v in range(1, 13):
            sparse.remove_edge(0, v)
            lives[-1].append((sparse.graph.fingerprint, sparse.repairs))
        sparse.rebuild()
        assert len(events) > 12
        assert sum(events.values()) < FAILURE
    assert lives[0] == lives[1]
    sparse.save(tmp_path / "state")
    for _ in range(2):
        assert cheeger.DynamicSparsifier.load(tmp_path / "state").guarantee == "probable"
    assert len(set(draws)) == len(draws)


_UNCOMPILED = """import sys, cheeger, networkx as nx
for path in sys.argv[1:]:
    assert cheeger.verify(nx.complete_graph(24), path).valid
assert not {"cheeger.sparsifiers.screening", "cheeger.sparsifiers.sampling"} & set(sys.modules)"""


def test_the_check_runs_uncompiled_and_without_the_sampler(tmp_path):
    paths = [tmp_path / f"{fault_type}.json" for fault_type in ("edge", "vertex")]
    for path in paths:
        result = cheeger.sparsify(nx.complete_graph(24), 0.8, faults=1, fault_type=path.stem)
        assert result.n_edges < result.full_edges
        cheeger.save(result, path)
    environment = os.environ | {"NUMBA_DISABLE_JIT": "1"}
    subprocess.run([sys.executable, "-c", _UNCOMPILED, *paths], env=environment, check=True)
