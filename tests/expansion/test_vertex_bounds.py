from dataclasses import replace
from fractions import Fraction
from itertools import islice

import networkx as nx
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.core.run import Run
from cheeger.expansion.approximation.separators import VertexApproximation
from cheeger.expansion.approximation.spectral import find_spectral
from cheeger.expansion.approximation.vertex_routing import route_through_vertices
from cheeger.expansion.exact import tree_of
from cheeger.expansion.questions import Question
from cheeger.expansion.search.tree import ThresholdSearch
from cheeger.proofs.exhaustive import confirms
from cheeger.proofs.packing import pack
from cheeger.proofs.vertex_expansion import WEIGHT_TYPE, FromEdges, reweighted
from tests.expansion.checking import checked
from tests.oracles import expansion as oracle
from tests.strategies import loaded_problems, problems


def opened(graph, terminals=None, masses=None):
    return Question.of("vertex", terminals, None, masses).interval(cheeger.as_graph(graph), Run())


def routed(interval, rounds):
    list(islice(route_through_vertices(interval), rounds))
    return interval


@settings(max_examples=40)
@given(problems(max_size=8, connected=True) | loaded_problems(max_size=8, connected=True))
def test_no_bound_passes_the_vertex_expansion(case):
    graph, terminals, *masses = case
    counted = (
        {v: m for v, m in masses[0].items() if m and v in (terminals or graph)}
        if masses
        else terminals
    )
    interval = opened(graph, masses=counted) if masses else opened(graph, terminals)
    problem, truth = interval.problem, oracle.constant(graph, "vertex", counted)
    assert routed(interval, 2).lower == checked(interval.certificate, problem) <= truth
    for weights in (None, interval.certificate.weights):
        edges = reweighted(problem, weights)
        spectral = find_spectral(edges.csr, edges.masses, Run())[0]
        assert checked(FromEdges(spectral, weights), problem) <= truth


@pytest.mark.parametrize(
    ("graph", "bound"),
    [
        (nx.petersen_graph(), Fraction(4, 5)),
        (nx.hoffman_singleton_graph(), Fraction(19, 25)),
        (nx.kneser_graph(9, 4), Fraction(34, 63)),
    ],
)
def test_the_spectrum_bounds_both_cuts_at_a_separator(graph, bound):
    interval = opened(graph)
    VertexApproximation(interval).start()
    assert interval.lower == checked(interval.certificate, interval.problem) == bound


@settings(max_examples=25)
@given(st.integers(9, 14), st.sampled_from([0.2, 0.35, 0.6, 0.9]), st.integers(0, 999))
def test_growing_only_the_smaller_side_loses_no_set(n, density, seed):
    graph = nx.compose(nx.gnp_random_graph(n, density, seed), nx.path_graph(n))
    problem, ratios = opened(graph).problem, oracle.all_ratios(graph, "vertex")
    counts = (np.arange(2**n)[:, None] >> np.arange(n) & 1).sum(axis=1)
    for size in (None, n // 2, n // 2 - 1, 2):
        least = ratios[counts == size].min() if size else ratios.min()
        truth = Fraction(least).limit_denominator(n)
        for bound in (truth, truth + Fraction(1, 1000)):
            met = ThresholdSearch(tree_of(problem, bound), bound, size).run(Run())
            assert any(problem.value(side) < bound for side in met) == (bound > truth)
            assert confirms(problem, {size: bound}, Run()) == (bound == truth)


@settings(max_examples=25)
@given(st.integers(0, 8), st.sampled_from([(1,), (0, 1), (1, 2, 7)]), st.integers(0, 999))
def test_packing_long_paths_loses_no_set(chords, choices, seed):
    graph = nx.compose(nx.gnm_random_graph(16, chords, seed), nx.cycle_graph(16))
    masses = np.append([1, 1], np.random.default_rng(seed).choice(choices, 14))
    sets = np.arange(2**16)[:, None] >> np.arange(16) & 1
    neighbours = ((sets @ nx.to_numpy_array(graph, range(16)) > 0) & (sets == 0)).sum(axis=1)
    light = (sets @ masses > 0) & (2 * sets @ masses <= masses.sum())
    truth = Fraction((neighbours[light] / (sets @ masses)[light]).min()).limit_denominator(99)
    problem = opened(graph, masses=dict(enumerate(masses.tolist()))).problem
    for bound in (truth, truth + Fraction(1, 10_000)):
        met = ThresholdSearch(tree_of(problem, bound), bound).run(Run())
        assert any(problem.value(side) < bound for side in met) == (bound > truth)
        assert confirms(problem, {None: bound}, Run()) == (bound == truth)


def test_routing_through_vertices_proves_a_grid():
    interval = routed(opened(nx.grid_2d_graph(6, 20)), 6)
    assert interval.lower == Fraction(6, 60)


def test_weights_must_be_positive_and_cover_every_edge():
    interval = routed(opened(nx.cycle_graph(6)), 1)
    for weights in ([1] * 5, [1] * 7, [0, 1, 1, 1, 1, 1]):
        forged = replace(interval.certificate, weights=pack(np.array(weights, WEIGHT_TYPE)))
        with pytest.raises(cheeger.InputError):
            checked(forged, interval.problem)
