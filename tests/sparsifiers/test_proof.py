import networkx as nx
import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.sparsifiers.dense import dense_gauge
from cheeger.sparsifiers.edges import EdgeList, Piece, Sample
from cheeger.sparsifiers.goal import Faults
from cheeger.sparsifiers.pencil import Network, Pencil
from cheeger.sparsifiers.proof import Prover, ever_less_error
from cheeger.sparsifiers.sketch import Sketch, SketchedGauge
from tests.oracles import sparsifiers as oracle
from tests.strategies import graphs


def edges_of(graph):
    edges = EdgeList.of(cheeger.as_graph(graph))
    return Piece.whole(edges).take(np.ones(edges.size, bool)).edges


def matrix_of(edges):
    matrix = np.zeros((edges.n, edges.n))
    matrix[edges.low, edges.high] = edges.weights
    return matrix + matrix.T


def perturbed(edges, seed, dropped=0.1):
    rng = np.random.default_rng(seed)
    return Sample(edges, rng.uniform(0.8, 1.4, edges.size) * (rng.random(edges.size) > dropped))


def errors(sample, faults):
    proved = min(ever_less_error(Prover(sample, np.random.default_rng(0)), faults, 0.0))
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
    assert Prover(Sample(edges, ratios), np.random.default_rng(0)).strain(0.5, Faults()) > 1


@pytest.mark.parametrize("steps", [2, 12, 40])
def test_lanczos_encloses_the_ratios_whenever_it_is_asked(steps):
    rng, sample = np.random.default_rng(0), perturbed(edges_of(oracle.blobs(120, 2)), 0, 0.7)
    forms = (oracle.laplacian(matrix_of(part))[1:, 1:] for part in (sample.kept(), sample.edges))
    true = scipy.linalg.eigvalsh(*forms)
    pencil = Pencil(sample.edges, Network(sample.kept(), 1e-10), rng, careful=True)
    pencil.advance(steps)
    (least, greatest), seen = pencil.enclosure(1e-15), pencil.seen()
    assert least <= true[0] <= seen[0] + 1e-9
    assert seen[1] - 1e-9 <= true[-1] <= greatest
    assert steps < 40 or greatest / least < 1.05 * true[-1] / true[0]


@pytest.mark.parametrize("factored", [True, False])
def test_each_cost_is_at_least_the_share_that_the_fault_takes(factored):
    edges = edges_of(oracle.blobs(135, 3))
    sketch = Sketch(Network(edges, 1e-10), edges, 64, 1e-15, np.random.default_rng(0))
    gauge = dense_gauge(edges) if factored else SketchedGauge(edges, sketch, 1.0)
    matrix = matrix_of(edges)
    inverse = np.linalg.pinv(oracle.laplacian(matrix))

    def share(form):
        return np.linalg.eigvals(inverse @ form).real.max()

    u, v = edges.low, edges.high
    leverage = edges.weights * (inverse[u, u] + inverse[v, v] - 2 * inverse[u, v])
    assert (leverage <= gauge.edge_costs()).all()
    assert (gauge.edge_costs() <= leverage * (1.001 if factored else 5)).all()
    shares = [share(np.diag(row) - np.outer(row, row) / row.sum()) for row in matrix[:20]]
    assert (shares <= gauge.vertex_costs()[:20]).all()
    lost = np.argsort(-leverage)[:40]
    joint = gauge.joint_cost(lost, 15, gauge.joint_cost(lost[:15], 0, 0.0))
    assert joint == pytest.approx(gauge.joint_cost(lost, 0, 0.0))
    assert share(oracle.laplacian(matrix_of(edges.only(lost)))) <= joint


def test_a_form_that_is_negative_by_a_hair_is_refused():
    triangle = edges_of(nx.complete_graph(3))
    assert dense_gauge(triangle.weighing(np.array([1, 1, -0.5 + 1e-9]))) is not None
    assert dense_gauge(triangle.weighing(np.array([1, 1, np.nextafter(-0.5, -1)]))) is None
