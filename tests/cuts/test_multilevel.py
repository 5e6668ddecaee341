import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import as_graph
from cheeger.core.run import Run
from cheeger.cuts.contraction import contract
from cheeger.cuts.moves import improve_by_moves
from cheeger.cuts.multilevel import multilevel_cut
from cheeger.cuts.sweep import cut_ratio
from cheeger.cuts.whiskers import best_whisker
from tests.oracles.cuts import all_cuts, some_masses, weight_leaving
from tests.strategies import INTEGERS, REALS, UNIT, graphs


@given(graphs(), st.integers(0, 99))
def test_contraction_keeps_every_cut_between_groups(graph, seed):
    csr = as_graph(graph).csr
    group = np.random.default_rng(seed).integers(0, 4, len(graph), np.int32)
    merged = contract(csr, group, 4)
    for side, cut in zip(*all_cuts(merged), strict=True):
        assert cut == pytest.approx(weight_leaving(csr, side[group]), 1e-12)
    assert len(merged.indices) <= 12


@given(graphs(weights=[UNIT, INTEGERS, REALS], connected=True), st.integers(0, 99))
def test_moves_never_worsen_a_cut_and_know_its_ratio(graph, seed):
    csr, masses = as_graph(graph).csr, some_masses(len(graph), seed)
    start = np.random.default_rng(seed).random(len(graph)) < 0.5
    start[:2] = True, False
    side, (_, ratio) = improve_by_moves(csr, masses, start)
    assert ratio == pytest.approx(cut_ratio(csr, masses, side))
    assert ratio <= cut_ratio(csr, masses, start) * (1 + 1e-12)


@given(graphs(weights=[UNIT, INTEGERS], connected=True), st.integers(0, 99))
def test_the_best_whisker_is_as_good_as_every_bridge(graph, seed):
    csr, masses = as_graph(graph).csr, some_masses(len(graph), seed)
    found = cut_ratio(csr, masses, best_whisker(csr, masses, seed % len(graph)))
    assert found < np.inf
    for u, v in nx.bridges(graph):
        piece = nx.node_connected_component(nx.restricted_view(graph, [], [(u, v)]), u)
        assert found <= cut_ratio(csr, masses, np.isin(np.arange(len(graph)), list(piece)))


def test_multilevel_cuts_a_grid_straight_across():
    csr, masses = as_graph(nx.grid_2d_graph(20, 50)).csr, np.ones(1000)
    random = np.random.default_rng(0)
    sides = [multilevel_cut(csr, masses, random) for _ in range(3)]
    assert min(cut_ratio(csr, masses, side) for side in sides) == 20 / 500
    assert multilevel_cut(csr, masses, random, run=Run(0)) is None


def test_least_mass_passes_over_a_whisker_and_a_start_is_kept():
    graph = nx.circular_ladder_graph(100)
    nx.add_path(graph, [0, *range(200, 260)])
    csr, masses, random = as_graph(graph).csr, np.ones(260), np.random.default_rng(0)
    sides = [multilevel_cut(csr, masses, random, least_mass=125) for _ in range(5)]
    balanced = min(sides, key=lambda side: weight_leaving(csr, side))
    assert weight_leaving(csr, balanced) == 4
    assert 125 <= balanced.sum() <= 135
    kept = multilevel_cut(csr, masses, random, parents=[np.arange(260) >= 200])
    assert cut_ratio(csr, masses, kept) == 1 / 60
