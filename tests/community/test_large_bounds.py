"""The bounds that list no pairs: flows to hubs, and the eigenvalue bound of low rank."""

from dataclasses import replace
from itertools import islice
from unittest.mock import patch

import networkx as nx
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import cheeger
from cheeger.community.bounds import hubs, low_rank, strategy
from cheeger.community.bounds.race import Attempt, race
from cheeger.core.run import Run
from cheeger.linalg.hints import HINTS
from cheeger.proofs.modularity import ModularityProblem
from cheeger.proofs.modularity_blocks import ModularityCertificate, Reduction
from cheeger.proofs.modularity_hubs import HubNetwork, HubProof
from cheeger.proofs.modularity_low_rank import LowRankProof
from cheeger.proofs.packing import pack
from tests.community.problems import problems
from tests.strategies import graphs


@given(problems(graphs(min_size=4, max_size=7, connected=True)), st.integers(0, 99))
def test_both_are_sound_whether_found_or_forged(posed, seed):
    (problem, best), rng, run = posed, np.random.default_rng(seed), Run(threads=1)
    assume(problem.graph.degrees.any())
    reduction = Reduction(problem)
    anchor = reduction.within_blocks(rng.integers(2, size=len(reduction.volumes), dtype=np.int32))
    block = reduction.block(number := int(reduction.sizes.argmax()), anchor)
    assume((n := block.size) > 1)
    orders = tuple(pack(rng.permutation(n)[: rng.integers(n + 1)].astype(np.uint8)) for _ in "abc")
    lengths = rng.integers(3000, size=len(block.csr.indices) // 2, dtype=np.uint16)
    directions = pack(rng.integers(-9, 9, (n, 2), dtype=np.int16))
    proofs = [
        HubProof(orders, rng.uniform(0, 1, 3), pack(lengths), rng.uniform(1, 10)),
        LowRankProof(directions, rng.uniform(0.01, 2 / n, n)),
    ]
    if 1e-12 < block.resolution * block.shares.sum() ** 2 < 1e12:
        with patch.object(hubs, "_ROUNDS", 6):
            proofs += [one.proof() for one in islice(hubs.gather_at_hubs(block, rng, run), 2)]
        for attempt in islice(low_rank.raise_rank(block, rng, run), 1):
            proofs += [found := attempt.proof(), replace(found, diagonal=0.9 * found.diagonal)]
    for proof in proofs:
        certificate = ModularityCertificate(anchor, ((number, proof),))
        assert certificate.check(problem, HINTS, run).value >= best


@pytest.fixture(scope="module")
def ring():
    """Twelve cliques in a ring, which are the best partition."""
    reduction = Reduction(ModularityProblem(graph := cheeger.as_graph(nx.ring_of_cliques(12, 6))))
    return reduction.block(0, np.array(graph.canonical_labels, np.int32) // 6)


@pytest.fixture(scope="module")
def flows(ring):
    return list(islice(hubs.gather_at_hubs(ring, np.random.default_rng(0), Run()), 3))[-1]


def test_flows_nearly_prove_the_optimum_of_a_ring_of_cliques(ring, flows):
    excess = flows.proof().check(ring, HINTS, Run()).value
    assert 0 <= excess < 0.01
    assert excess == pytest.approx(flows.excess, abs=1e-3)


def test_what_the_vertices_send_reaches_the_hub(ring):
    network, n = HubNetwork(ring), ring.size
    affinities = np.random.default_rng(0).uniform(0.1, 1, len(network.capacities))
    hops = cheeger.core.adjacency.hops_from(ring.csr, 7)
    order = hops.argsort().astype(np.int32)
    shrinking = (np.arange(n) != 7) * 1.0
    gathered = network.gather([order], np.ones(1), affinities, 5.0, shrinking, Run())
    at_hub = network.edge_of_entry[ring.csr.indptr[7] : ring.csr.indptr[8]]
    assert gathered.loads[at_hub].sum() == pytest.approx(gathered.totals[0, 0])
    assert gathered.totals[0, 0] == pytest.approx(gathered.lengths @ shrinking)


@pytest.mark.parametrize(
    "change",
    [
        {"orders": (pack(np.array([0, 1, 0], np.uint8)),), "weights": np.ones(1)},
        {"orders": (pack(np.array([0, 200], np.uint8)),), "weights": np.ones(1)},
        {"orders": (pack(np.array([0], np.uint8)),), "weights": np.array([-1.0])},
        {"orders": (pack(np.array([0], np.uint8)),), "weights": np.array([np.nan])},
        {"orders": ("damaged",), "weights": np.ones(1)},
        {"orders": ()},
        {"lengths": pack(np.zeros(3, np.uint16))},
        {"sharpness": 0.0},
    ],
)
def test_damaged_flows_are_refused(ring, flows, change):
    with pytest.raises(cheeger.InputError):
        replace(flows.proof(), **change).check(ring, HINTS, Run())


@pytest.mark.parametrize(
    ("numbers", "diagonal"),
    [(0, np.ones(72)), (71, np.ones(72)), (72, np.ones(3)), (72, np.zeros(72))],
)
def test_damaged_directions_are_refused(ring, numbers, diagonal):
    with pytest.raises(cheeger.InputError):
        LowRankProof(pack(np.ones(numbers, np.int16)), diagonal).check(ring, HINTS, Run())


@pytest.mark.parametrize(
    ("graph", "largest_dense", "kind", "gap"),
    [
        (nx.random_partition_graph([40] * 4, 0.4, 0.15, seed=1), 0, LowRankProof, 0.05),
        (nx.ring_of_cliques(15, 5), 0, HubProof, 0.02),
        (nx.ring_of_cliques(15, 5), 100, None, 1e-6),
    ],
)
def test_a_large_block_gets_the_proof_that_suits_it(
    monkeypatch, tmp_path, graph, largest_dense, kind, gap
):
    monkeypatch.setattr(strategy, "LARGEST_DENSE", largest_dense)
    monkeypatch.setattr(strategy, "_LARGEST_SEMIDEFINITE", 0)
    monkeypatch.setattr(low_rank, "MOST_RANK", 16)
    found, alone = (
        cheeger.communities(graph, "fast", bound=True, time_limit=None, threads=threads)
        for threads in (2, 1)
    )
    assert kind in (None, type(found.certificate.proofs[0][1]))
    assert found.modularity <= found.upper == alone.upper < found.modularity + gap
    cheeger.save(found, tmp_path / "found.json")
    assert cheeger.verify(graph, tmp_path / "found.json")
    lower = replace(found, upper=found.upper - 1e-6)
    assert not cheeger.verify(graph, lower)


def test_a_large_block_may_have_no_edge(monkeypatch):
    monkeypatch.setattr(strategy, "LARGEST_DENSE", 0)
    monkeypatch.setattr(strategy, "_LARGEST_SEMIDEFINITE", 0)
    graph = nx.Graph((2 * v, 2 * v + 1) for v in range(40))
    found = cheeger.communities(graph, "fast", max_communities=3, bound=True, time_limit=None)
    assert found.modularity <= found.upper < 0.67
    assert cheeger.verify(graph, found)


def test_the_race_waits_for_a_slow_starter_and_gives_up_a_hopeless_one():
    def method(*excesses):
        return iter([Attempt(excess, None) for excess in excesses])

    quick, slow = method(0.3, 0.29, 0.289), method(0.9, 0.7, 0.5, 0.35, 0.25, 0.2)
    hopeless = method(0.9, 0.89, 0.88, 0.87, 0.0)
    assert list(race(dict.fromkeys([quick, slow, hopeless], 1.5), 1.0, 0.0))[-1].excess == 0.2
