import signal

import networkx as nx
import numpy as np
import pytest

import cheeger
from cheeger.core.run import Run
from cheeger.expansion.profiles.finding import find_profile


@pytest.mark.parametrize("size", [120, 300])
def test_the_spectral_bound_comes_before_any_long_search(size):
    graph, turns = nx.random_regular_graph(4, size, seed=0), []

    def stop_at_the_spectrum(state):
        turns.append(state.stage)
        if state.stage == "the spectral gap" and turns.count(state.stage) == 1:
            signal.raise_signal(signal.SIGINT)

    result = cheeger.constant(graph, time_limit=None, progress=stop_at_the_spectrum)
    assert turns.count("exhaustive search") < 15
    values, vectors = np.linalg.eigh(nx.laplacian_matrix(graph, range(size)).toarray())
    order = vectors[:, 1].argsort().tolist()
    sweep = min(nx.edge_expansion(graph, order[:k]) for k in range(1, size))
    assert values[1] / 2 <= result.lower <= result.upper <= sweep + 1e-12


def test_a_profile_goes_on_while_that_pays(monkeypatch):
    for name, value in [("MAX_VERTICES", 0), ("_SMALL", 0), ("_FIRST_PASSES", 60)]:
        monkeypatch.setattr(f"cheeger.expansion.profiles.finding.{name}", value)
    monkeypatch.setattr("cheeger.expansion.profiles.finding._MOST_RESTARTS", 4)
    graph = cheeger.as_graph(nx.grid_2d_graph(6, 10))
    once, more = (
        find_profile(graph, "cut", None, Run())[0],
        cheeger.size_profile(graph, time_limit=None),
    )
    assert (more.upper <= once.upper).all()
    assert (more.lower >= once.lower).all()
    assert more.lower.sum() > once.lower.sum()
    assert cheeger.verify(graph, more).valid
