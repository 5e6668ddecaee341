import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import as_graph
from cheeger.cuts.sweep import cut_ratio, prefix_cuts, sweep_cut
from tests.oracles.cuts import some_masses, weight_leaving
from tests.strategies import graphs


@given(graphs(), st.integers(0, 99))
def test_sweep_finds_the_best_prefix(graph, seed):
    csr, n = as_graph(graph).csr, len(graph)
    masses, scores = some_masses(n, seed), np.random.default_rng(seed).permutation(n)
    prefixes = [scores <= k for k in range(n)]
    cuts = [weight_leaving(csr, side) for side in prefixes]
    assert prefix_cuts(csr, scores.argsort().astype(np.int32)) == pytest.approx(cuts, 1e-12, 1e-20)
    best = min(
        cut / min(masses[side].sum(), masses[~side].sum())
        for side, cut in zip(prefixes, cuts, strict=True)
        if masses[side].any() and masses[~side].any()
    )
    side, ratio = sweep_cut(csr, masses, scores)
    assert ratio == pytest.approx(best, 1e-12, 1e-20)
    assert cut_ratio(csr, masses, side) == pytest.approx(best, 1e-12, 1e-20)


def test_no_prefix_has_mass_on_both_sides():
    side, ratio = sweep_cut(as_graph(nx.path_graph(3)).csr, np.eye(3)[0], np.arange(3.0))
    assert ratio == math.inf
    assert not side.any()
