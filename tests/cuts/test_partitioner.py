import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import as_graph, read
from cheeger.core.run import Run
from cheeger.cuts.annealing import anneal
from cheeger.cuts.evolution import Population
from cheeger.cuts.flow_cutter import improve_in_corridor
from cheeger.cuts.moves import ScoredCut, improve_by_moves, score_of
from cheeger.cuts.subset_sum import mend_balance, most_even_split
from tests.oracles.cuts import some_masses, weight_leaving
from tests.strategies import INTEGERS, REALS, UNIT, graphs


def scored(csr, masses, side, least):
    weight = float(weight_leaving(csr, side))
    return ScoredCut(side, score_of(weight, masses[side].sum(), masses[~side].sum(), least))


def bred(graph, births):
    n = graph.n_vertices
    population = Population(graph.csr, np.ones(n), n // 2, np.random.default_rng(0))
    for _ in range(births):
        population.breed(Run())
    assert population.best.sum() in (n // 2, n - n // 2)
    return weight_leaving(graph.csr, population.best)


@given(
    graphs(max_size=14, weights=[UNIT, INTEGERS, REALS]),
    st.integers(0, 99),
    st.sampled_from([0, 0.3, 0.5]),
)
def test_moves_and_flows_never_worsen_a_cut_and_know_its_score(graph, seed, share):
    csr, masses = as_graph(graph).csr, some_masses(len(graph), seed)
    side, least = np.random.default_rng(seed).random(len(graph)) < 0.5, share * masses.sum()
    side[:2] = True, False
    start = scored(csr, masses, side, least)
    for cut in (
        improve_by_moves(csr, masses, side, least),
        improve_in_corridor(csr, masses, start, least, 0.7, None),
    ):
        assert cut.score == pytest.approx(scored(csr, masses, cut.side, least).score, abs=1e-9)
        assert cut.score <= start.score or cut.score == pytest.approx(start.score)


@pytest.mark.parametrize("least", [0.0, 600.0])
def test_flows_straighten_a_slanted_cut(least):
    graph = as_graph(nx.grid_2d_graph(20, 60))
    side = np.array([2 * column < 50 + row for row, column in graph.canonical_labels])
    start = scored(graph.csr, np.ones(1200), side, least)
    cut = improve_in_corridor(graph.csr, np.ones(1200), start, least, 0.4, None)
    assert (weight_leaving(graph.csr, cut.side), cut.side.sum()) == (20, 600)


def test_annealing_finds_a_planted_cut():
    graph = as_graph(nx.planted_partition_graph(2, 100, 0.12, 0.02, seed=0))
    planted, random = np.arange(200) < 100, np.random.default_rng(0)
    side = anneal(graph.csr, np.ones(200), np.arange(200) % 2 == 0, 100.0, random, None)
    assert weight_leaving(graph.csr, side) <= weight_leaving(graph.csr, planted)
    assert abs(side.sum() - 100) <= 3


@given(st.lists(st.integers(1, 50) | st.integers(1, 2**70), min_size=2, max_size=10))
def test_the_most_even_split_of_few_numbers(numbers):
    sums = {0}
    for number in numbers:
        sums |= {each + number for each in sums}
    found = sum(np.array(numbers, object)[most_even_split(numbers)])
    assert abs(2 * found - sum(numbers)) == min(abs(2 * each - sum(numbers)) for each in sums)


def test_many_numbers_split_evenly_and_a_near_miss_is_mended():
    masses = np.random.default_rng(0).integers(1, 10**4, 300)
    side, half = most_even_split(masses.tolist()), masses.sum() // 2
    assert masses[side].sum() in (half, masses.sum() - half)
    side[0] ^= True
    side = mend_balance(as_graph(nx.cycle_graph(300)).csr, masses * 1.0, side, half)
    assert masses[side].sum() in (half, masses.sum() - half)


@pytest.mark.parametrize(("name", "published"), [("uk", 19), ("add32", 11), ("data", 189)])
def test_published_bisections_are_met(data, name, published):
    assert bred(read(data / "meshes" / f"{name}.graph.gz"), 80) == published


def test_a_population_cuts_a_torus_straight():
    assert bred(as_graph(nx.grid_graph([8, 8, 14], periodic=True)), 8) == 128
