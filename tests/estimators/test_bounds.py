import math

import networkx as nx
import numpy as np
import pytest
from hypothesis import given

import cheeger
from tests import strategies
from tests.oracles import expansion as oracle


def test_the_formulas_on_the_petersen_graph():
    expected = (1, math.sqrt(12), 5 / 3, math.sqrt(8))
    assert cheeger.classical_bounds(nx.petersen_graph())[:4] == pytest.approx(expected)
    assert cheeger.classical_bounds(eigenvalues=[3, 1], n=10)[:4] == pytest.approx(expected)


def test_the_brackets_of_the_average_bound_are_not_floors():
    assert cheeger.classical_bounds(nx.complete_graph(6)).average == pytest.approx(3)
    assert cheeger.classical_bounds(nx.complete_graph(7)).average == pytest.approx(4)


def test_every_graph_on_up_to_six_vertices():
    for graph in nx.graph_atlas_g()[2:209]:
        bounds = cheeger.classical_bounds(graph)
        assert bounds.lower <= oracle.constant(graph) <= bounds.upper


@given(strategies.graphs(max_size=7) | strategies.graphs(max_size=5, weights=[strategies.HUGE]))
def test_bounds_hold_with_weights_and_loops(graph):
    bounds, result = cheeger.classical_bounds(graph), cheeger.estimate(graph)
    assert bounds.lower <= result.bounds[0] <= oracle.constant(graph) <= result.bounds[1]
    low, high = result.interval
    assert bounds.lower <= low <= result.value <= high <= bounds.upper
    assert cheeger.verify(graph, result)


def test_no_true_spectrum_is_refused_even_if_cut_short_or_rounded(graphs):
    atlas = [graph for graph in nx.graph_atlas_g()[3:] if graph.size() and nx.is_regular(graph)]
    others = [nx.hypercube_graph(4), nx.complete_bipartite_graph(6, 6), nx.cycle_graph(40)]
    spectra = [np.linalg.eigvalsh(nx.to_numpy_array(graph))[::-1] for graph in atlas + others]
    truths = [cheeger.constant(graph).upper for graph in atlas + others]
    truths += graphs["constant"][:40].tolist()
    for spectrum, truth in zip(spectra + list(graphs["spectrum"][:40]), truths, strict=True):
        n = len(spectrum)
        for count in {2, max(2, n // 2), max(2, n - 1), n}:
            cheeger.classical_bounds(eigenvalues=spectrum[:count].round(2), n=n)
            bounds = cheeger.classical_bounds(eigenvalues=spectrum[:count], n=n)
            assert bounds.lower <= truth <= bounds.upper


@pytest.mark.parametrize(
    ("eigenvalues", "n", "message"),
    [
        ([3, 2], 11, "must be even"),
        ([3.4, 2], 10, "the largest is the degree"),
        ([10, 2], 10, "the largest is the degree"),
        ([0, 0], 10, "the largest is the degree"),
        ([3, 2, -3.5], 10, "lie from -3 to 3"),
        ([8, 5], 12, "lie from -4 to 2"),
        ([4, -0.2], 10, "only in a complete graph"),
        ([3, 3, 3], 10, "each component"),
        ([3, 0.5], 100, "squares"),
        ([3, 1, 1, 1, 1, 1, -2, -2, -2, -1], 10, "sum to 0"),
        ([3, 1, 1, 1, 1, 1, 1, -1, -1, -3, -3, -1], 12, "squares|cubes"),
        ([3], 10, "largest 2 to 10"),
        ([2, 0, 0, 0, -2], 4, "largest 2 to 4"),
        ([3, math.nan], 10, "finite"),
        ([3, 1j], 10, "real"),
        ("3 1", 10, "list of numbers"),
        (3, 10, "list of numbers"),
        ([3, 1], 10.5, "whole number"),
        ([3, 2.8], 10**30, "at most"),
    ],
)
def test_impossible_spectra(eigenvalues, n, message):
    with pytest.raises(cheeger.InputError, match=message):
        cheeger.estimate_from_spectrum(eigenvalues, n)


def test_it_takes_a_graph_or_a_spectrum():
    with pytest.raises(cheeger.InputError, match="either"):
        cheeger.classical_bounds()
    with pytest.raises(cheeger.InputError, match="either"):
        cheeger.classical_bounds(nx.path_graph(3), eigenvalues=[3, 1], n=10)
