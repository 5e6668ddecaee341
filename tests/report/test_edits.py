"""Edit any field of any stored kind: the verdict fails, or what the result claims is still true."""

import json
import math
from fractions import Fraction
from functools import cache
from itertools import pairwise

import networkx as nx
import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import cheeger
from tests.oracles import bisections, clustering, community, demands, expansion, sparsifiers

GRAPH = nx.wheel_graph(6)
GRAPH.add_edges_from([(5, 6), (6, 1), (2, 4)])
nx.set_edge_attributes(GRAPH, {(u, v): 1 + (3 * u + v) % 4 for u, v in GRAPH.edges}, "weight")
PLAIN = nx.Graph(list(GRAPH.edges))
WORDS = ["edge", "conductance", "vertex", "cut", "spectral", "proved", "probable", "high", "low"]


def used(result):
    """The graph that a result says it is about. One that does not say may be about either."""
    return {True: [GRAPH], False: [PLAIN], None: [GRAPH, PLAIN]}[getattr(result, "weighted", None)]


@cache
def constant(graph, measure="edge", terminals=None):
    return expansion.constant(graph, measure, terminals)


def true_constant(result, graph):
    asked = result.measure, dict(result.masses) if result.masses else result.terminals
    least = (expansion.constant if result.masses else constant)(graph, *asked)
    value = expansion.ratio(graph, set(result.cut), *asked)
    holds = getattr(result, "holds", None)
    return (
        result.lower <= least <= value <= result.upper
        and result.boundary == expansion.cost(graph, result.cut, result.measure)
        and (holds is None or holds == (least >= result.threshold))
    )


@cache
def least_by_size(graph, measure, terminals):
    least = {}
    for side in expansion.subsets(list(graph)):
        value, size = expansion.cost(graph, side, measure), len(side & set(terminals or graph))
        if size and measure == "conductance":
            rest = set(graph) - side
            value /= min(expansion.mass(graph, s, measure, terminals) for s in (side, rest)) or 1
        elif size and measure != "cut":
            value /= size
        least[size] = min(value, least.get(size, value))
    return least


def true_profile(result, graph):
    least = least_by_size(graph, result.measure, result.terminals)
    bounds = enumerate(zip(result.lower, result.upper, strict=True), 1)
    return all(low * (1 - 1e-9) <= least[size] <= high * (1 + 1e-9) for size, (low, high) in bounds)


def true_bisection(result, graph):
    asked = result.imbalance, result.terminals
    least, weight = bisections.minimum(graph, *asked), expansion.cut(graph, result.cut)
    fits = bisections.balanced(graph, result.cut, *asked) and result.sizes[0] == len(result.cut)
    return fits and result.lower <= least <= weight == result.upper


def true_after_failures(result, graph):
    asked, left = (result.measure, result.terminals), expansion.without(graph, result.failed)
    least = expansion.constant_after(graph, result.failures, *asked)
    value = expansion.ratio(left, set(result.cut), *asked)
    return len(result.failed) <= result.failures and result.lower <= least <= value <= result.upper


def true_traffic(result, graph):
    pairs = (result.demands.to_networkx() if result.demands else nx.complete_graph(graph)).edges
    asked = {(u, v): demand for u, v, demand in pairs(data="weight", default=1)}
    fits, value = demands.throughput(graph, asked), demands.ratio(graph, asked, result.cut)
    carried = result.throughput - 1e-9 <= fits <= result.most_throughput + 1e-9
    return carried and result.lower <= demands.sparsest(graph, asked) <= value <= result.upper


def true_plan(result, graph):
    stronger = graph.copy()
    for u, v in result.added:
        had = stronger.get_edge_data(u, v, {"weight": 0}).get("weight", 1)
        stronger.add_edge(u, v, weight=had + result.new_weight)
    reached = not result.reached or constant(stronger) >= (result.target or 0)
    return reached and result.after.measure == "edge" and true_constant(result.after, stronger)


@cache
def best_modularity(graph, resolution, most):
    return community.best_modularity(graph, resolution, most)


def true_partition(result, graph):
    value = community.modularity(graph, result.communities, result.resolution)
    best = best_modularity(graph, result.resolution, result.max_communities)
    upper = math.inf if result.upper is None else result.upper
    return math.isclose(value, result.modularity, abs_tol=1e-12) and best <= upper + 1e-12


def true_hierarchy(result, graph):
    nested = all(
        any(part <= whole for whole in coarse.communities)
        for coarse, fine in pairwise(result.levels)
        for part in fine.communities
    )
    return nested and all(true_partition(level, *used(level)) for level in result.levels)


def true_gap(result, _):
    (graph,) = used(result.partition)
    best = best_modularity(graph, 1, None)
    above, below = best > result.epsilon, best < 1 - result.epsilon
    verdict = {"high": above, "low": below, "between": above and below}.get(result.verdict, True)
    return verdict and result.lower - 1e-12 <= best <= result.upper + 1e-12


def true_set(result, graph):
    least = community.least_conductance(graph, result.max_size, result.around or ())
    value = community.conductance(graph, set(result.vertices))
    fits = len(result.vertices) <= result.max_size and set(result.around or ()) <= result.vertices
    return fits and math.isclose(value, result.conductance) and (result.lower or 0) <= least


def true_sparsifier(result, graph):
    error = sparsifiers.cut_error if result.kind == "cut" else sparsifiers.spectral_error
    full, sparse = nx.to_numpy_array(graph, range(7)), result.graph.to_networkx()
    worst = sparsifiers.worst_error(
        full, nx.to_numpy_array(sparse, range(7)), result.faults, result.fault_type, error
    )
    return worst <= result.epsilon + 1e-9 and result.full_edges == graph.size()


def true_analysis(result, graph):
    asked = result.constant.measure, result.profile.measure, result.profile.terminals
    return (
        asked == ("edge", "conductance", None)
        and true_constant(result.constant, *used(result.constant))
        and true_profile(result.profile, graph)
        and true_partition(result.communities, *used(result.communities))
        and true_sparsifier(result.sparsifier, graph)
    )


def true_estimate(result, graph):
    return result.bounds[0] <= constant(graph) <= result.bounds[1]


def eigenvalues(graph, normalized):
    return (nx.normalized_laplacian_spectrum if normalized else nx.laplacian_spectrum)(graph)[1:]


def true_fiedler(result, graph):
    return result.lower <= eigenvalues(graph, result.normalized)[0] <= result.upper * (1 + 1e-12)


def true_spectrum(result, graph):
    values = eigenvalues(graph, result.normalized)[: len(result.values)]
    return np.allclose(result.values, values, 1e-4)


def true_eigenpair(result, graph):
    vector = dict(zip(result.vertices, result.vector, strict=True))
    x = np.array([vector[v] for v in graph])
    quotient = clustering.quotient(graph, x, result.p, result.normalized)
    ratio = clustering.cut_ratio(graph, set(result.cut), result.normalized)
    return result.lower <= quotient <= result.upper * (1 + 1e-6) and math.isclose(
        ratio, result.cut_ratio
    )


def true_smoothing(result, graph):
    again = cheeger.smooth(graph, dict(observations(result)), result.strength, tol=1e-12)
    exact = dict(zip(again.vertices, again.values, strict=True))
    found = dict(zip(result.vertices, result.values, strict=True))
    distance = math.hypot(*(found[v] - exact[v] for v, _ in observations(result)))
    return result.bound is None or distance <= result.bound + 1e-9


def observations(result):
    return [(v, y) for v, y in zip(result.vertices, result.observed, strict=True) if y == y]


def true_minimum_cut(result, graph):
    side = {v for v, name in result.labels.items() if name == result.labels[0]}
    return math.isclose(result.cut, expansion.cut(graph, side), rel_tol=result.epsilon + 1e-9)


KINDS = {
    "constant": (lambda: cheeger.constant(GRAPH), true_constant),
    "terminals": (lambda: cheeger.constant(GRAPH, "conductance", [0, 3, 6]), true_constant),
    "decision": (lambda: cheeger.at_least(GRAPH, 1, weight=None), true_constant),
    "profile": (lambda: cheeger.size_profile(GRAPH, "edge"), true_profile),
    "bisection": (lambda: cheeger.bisection(GRAPH, 0.25), true_bisection),
    "masses": (lambda: cheeger.constant(GRAPH, masses=[3, 0, 1, 5, 2, 2, 4]), true_constant),
    "failures": (lambda: cheeger.constant(GRAPH, failures=1), true_after_failures),
    "sparsest cut": (lambda: cheeger.sparsest_cut(GRAPH, {(0, 6): 2, (2, 5): 3}), true_traffic),
    "strengthened": (lambda: cheeger.strengthen(GRAPH, max_edges=2), true_plan),
    "communities": (lambda: cheeger.communities(GRAPH, bound=True), true_partition),
    "hierarchy": (lambda: cheeger.hierarchy(GRAPH, [1, 2]), true_hierarchy),
    "gap": (lambda: cheeger.modularity_gap(GRAPH), true_gap),
    "small set": (lambda: cheeger.small_set(GRAPH, 2, around=[6]), true_set),
    "sparsifier": (lambda: cheeger.sparsify(GRAPH, edges=11), true_sparsifier),
    "analysis": (lambda: cheeger.analyze(GRAPH), true_analysis),
    "estimate": (lambda: cheeger.estimate(GRAPH), true_estimate),
    "fiedler": (lambda: cheeger.fiedler(GRAPH, bound=True), true_fiedler),
    "spectrum": (lambda: cheeger.spectrum(GRAPH, 2), true_spectrum),
    "p-eigenpair": (lambda: cheeger.p_eigenpair(GRAPH, 1.5), true_eigenpair),
    "smoothed": (lambda: cheeger.smooth(GRAPH, {0: 1.0, 3: 2.0, 6: 9.0}, 1.0), true_smoothing),
    "minimum cut": (
        lambda: cheeger.propagate(GRAPH, {0: "a", 6: "b"}, method="mincut"),
        true_minimum_cut,
    ),
}


def places(value, path=()):
    """Yield the path of every field, and of the first and last item of every list."""
    if isinstance(value, dict):
        inner = list(value)
    else:
        inner = sorted({0, len(value) - 1}) if value and isinstance(value, list) else []
    for key in inner:
        yield (*path, key)
        yield from places(value[key], (*path, key))


def edits(value, step):
    """Yield other values that a forger might try."""
    yield None
    if isinstance(value, bool):
        yield not value
    elif isinstance(value, int):
        yield from (value + 1, value - 1)
    elif isinstance(value, float):
        yield from (value * (1 + step) + step, value * (1 - step))
    elif isinstance(value, list):
        yield from (value[1:], value[::-1], value + value[:1])
    elif value in WORDS:
        yield from set(WORDS) - {value}
    elif isinstance(value, str) and value.replace("/", "").isdigit():
        yield from (str(Fraction(value) * Fraction(1 + change)) for change in (step, -step))
    elif value is None:
        yield from ([0, 1, 6], 2)


def edited(record, path, value):
    if not path:
        return value
    copy = record.copy()
    copy[path[0]] = edited(record[path[0]], path[1:], value)
    return copy


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=2, phases=[Phase.generate])
@given(step=st.floats(0.01, 0.9))
def test_no_edit_makes_a_false_claim_valid(kind, step, tmp_path_factory):
    (ask, is_true), path = KINDS[kind], tmp_path_factory.mktemp("edit") / "result.json"
    cheeger.save(ask(), path)
    graph, record, verdicts = cheeger.as_graph(GRAPH), json.loads(path.read_text()), []
    for place in [("format",), *places(record)]:
        value = record
        for key in place:
            value = value[key]
        for other in edits(value, step) if verdicts else [value]:
            path.write_text(json.dumps(edited(record, place, other)))
            try:
                result = cheeger.load(path)  # which drops the fields that only restate others
                verdicts.append(cheeger.verify(graph, result, time_limit=5).valid)
            except cheeger.CheegerError:
                continue
            if verdicts[-1]:
                assert any(is_true(result, each) for each in used(result)), (place, other)
    assert verdicts[0] is True
    assert False in verdicts
