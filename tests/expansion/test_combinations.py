"""Options in combination, against brute force in fractions.

Each seed makes one small graph or check matrix and several questions about it. Every method is made
to run, and every certificate met, alone or inside another, is then checked against every question.
For a longer run, set CHEEGER_SEEDS to a range such as 100:400.
"""

import os
import random
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from itertools import combinations, islice, product
from math import ceil, inf

import networkx as nx
import numpy as np
import pytest

import cheeger
from cheeger.community.bounds import hubs, low_rank
from cheeger.community.bounds.strategy import _BlockSearch
from cheeger.community.partitions import pose_modularity
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.cuts.symmetry import find_automorphisms, twin_groups
from cheeger.expansion import contraction, exact, failures, strategy
from cheeger.expansion.bisections.finding import first_bisection
from cheeger.expansion.interval import Interval
from cheeger.expansion.questions import Question
from cheeger.expansion.search import edges, tree
from cheeger.io.objects import graph_or_checks
from cheeger.proofs.bisection import BisectionProblem
from cheeger.proofs.contraction import Contracted
from cheeger.proofs.exhaustive import Exhaustive, NearEigenspace
from cheeger.proofs.failures import AfterFailures
from cheeger.proofs.modularity_blocks import ModularityCertificate, Reduction
from cheeger.proofs.null_space import NullSpace
from cheeger.proofs.packing import pack
from cheeger.proofs.renumbering import Renumbered
from cheeger.proofs.routing import Routing
from cheeger.proofs.search import frontier
from cheeger.proofs.twins import Merged
from cheeger.proofs.vertex_expansion import WEIGHT_TYPE, FromEdges
from tests.expansion.checking import checked

SEEDS = range(*map(int, os.environ.get("CHEEGER_SEEDS", "0:6").split(":")))
NUMBERS = [[1], [1], [1, 2], [1, 2, 3, 50], [0.1, 0.9, 2.5], [Fraction(1, 3), Fraction(1, 2), 2]]
HAIR = Fraction(1, 10**7)


@dataclass
class Case:
    """A question about rows, each with its vertices and weight. A loop names its vertex twice."""

    source: object
    n: int
    rows: list
    measure: str
    terminals: list | None
    masses: dict | None
    failures: int
    imbalance: Fraction | None

    def solve(self, threshold=None, **options):
        options |= {"terminals": self.terminals, "masses": self.masses, "threads": 1}
        if self.imbalance is not None:
            return cheeger.bisection(self.source, self.imbalance, **options)
        options |= {"measure": self.measure, "failures": self.failures}
        if threshold is None:
            return cheeger.constant(self.source, **options)
        return cheeger.at_least(self.source, threshold, **options)

    @cached_property
    def problem(self):
        question = Question.of(self.measure, self.terminals, None, self.masses, self.failures)
        problem = question.pose(graph_or_checks(self.source, True))
        return problem if self.imbalance is None else BisectionProblem.of(problem, self.imbalance)

    @cached_property
    def counted(self):
        listed = range(self.n) if self.terminals is None else self.terminals
        return {v for v in listed if self.masses is None or self.masses[v]}

    @cached_property
    def truth(self):
        """The constant or the least bisection, or None if no set meets the balance."""
        sides = (set(s) for k in range(1, self.n) for s in combinations(range(self.n), k))
        splits = (side for side in sides if side & self.counted and self.counted - side)
        return min((value for side in splits for value in self._values(side)), default=None)

    @property
    def least_value(self):
        """The truth as the problem states it."""
        return self.truth / (self.problem.least_mass or 1)

    @cached_property
    def _masses(self):
        if self.measure == "conductance":
            return self._degrees(self.rows)
        return {v: Fraction(self.masses[v] if self.masses else 1) for v in self.counted}

    def _degrees(self, rows):
        return {v: sum(w * row.count(v) for row, w in rows) for v in self.counted}

    def _values(self, side):
        cut = [(row, w) for row, w in self.rows if sum(v in side for v in row) % 2]
        choices = (combinations(cut, k) for k in range(self.failures + 1))
        for failed in (failed for choice in choices for failed in choice):
            masses, kept = self._masses, [row for row in cut if row not in failed]
            if failed and self.measure == "conductance":
                masses = {v: masses[v] - lost for v, lost in self._degrees(failed).items()}
            cost, total = sum(w for _, w in kept), sum(masses.values())
            if self.measure == "vertex":
                cost = len({v for row, _ in kept for v in row} - side)
            if 2 * (mass := sum(masses[v] for v in side & self.counted)) > total:
                continue
            if self.imbalance is None:
                if mass or not cost:
                    yield Fraction(cost) / (mass or 1)
            else:
                whole = all(each.denominator == 1 for each in masses.values())
                if total - mass <= (1 + self.imbalance) * (ceil(total / 2) if whole else total / 2):
                    yield Fraction(cost)


def some_shape(rng, n):
    half, seed = n // 2, rng.randrange(2**30)
    shapes = [
        lambda: nx.cycle_graph(n),
        lambda: nx.circulant_graph(n, [1, rng.randint(2, half)]),
        lambda: nx.complete_bipartite_graph(k := rng.randint(1, half), n - k),
        lambda: nx.circular_ladder_graph(max(half, 3)),
        lambda: nx.lexicographic_product(nx.path_graph(half), nx.empty_graph(2)),
        lambda: nx.barbell_graph(max(half, 3), n % 2),
        lambda: nx.disjoint_union(nx.cycle_graph(3), nx.path_graph(n - 3)),
        lambda: nx.gnp_random_graph(n, 0.45, seed),
        lambda: nx.gnp_random_graph(n, 0.75, seed),
    ]
    return nx.convert_node_labels_to_integers(rng.choice(shapes)())


def some_numbers(rng, n, choices):
    """Numbers with a short period, which leave some symmetry, or else with none."""
    period = [rng.choice(choices) for _ in range(rng.choice([2, 3, n]))]
    return [period[i % len(period)] for i in range(n)]


def some_source(rng, n):
    """Return a graph or a check matrix, with its size and its rows."""
    graph = some_shape(rng, n)
    n, pairs = len(graph), list(graph.edges)
    if rng.random() < 0.35:
        rows = [pair for pair in pairs for _ in range(rng.choice([0, 1, 1, 1, 2, 3]))] or [(0, 1)]
        for weight in rng.choice([[], [], [4], [4, 4, 4], [3], [1, 3, 4], [3, 3, 3, 4, 4]]):
            rows.append(tuple(rng.sample(range(n), weight)))
        matrix = [[int(v in row) for v in range(n)] for row in rows]
        rows = Counter(tuple(sorted(row)) for row in rows)
        return cheeger.CheckMatrix(matrix), n, [(row, Fraction(w)) for row, w in rows.items()]
    numbers = rng.choice(NUMBERS)
    pairs += [(v, v) for v in range(0, n, rng.choice([1, 2, n])) if rng.random() < 0.2]
    weights = some_numbers(rng, len(pairs) + 1, numbers)
    graph.add_weighted_edges_from((*pair, w) for pair, w in zip(pairs, weights, strict=False))
    return graph, n, [((u, v), Fraction(w)) for u, v, w in graph.edges(data="weight")]


def some_cases(rng, largest=9):
    source, n, rows = some_source(rng, rng.randint(5, largest))
    plain, cases = all(len(row) == 2 for row, _ in rows), []
    is_graph = isinstance(source, nx.Graph)
    while len(cases) < 4:
        measure = rng.choice(["edge", "edge", "conductance", "vertex"][: 3 + plain])
        terminals = rng.choice([None, None, range(0, n, 2), range(rng.randint(2, n - 1))])
        masses = dict(enumerate(some_numbers(rng, n, [0, *rng.choice(NUMBERS[2:]) * 2])))
        masses = masses if measure != "conductance" and rng.random() < 0.5 else None
        failing, imbalance = rng.choice([0, 0, 1, 1 + (n < 8)]) * is_graph, None
        if measure == "edge" and is_graph and rng.random() < 0.5:
            failing, imbalance = 0, Fraction(rng.choice([0, 1, 3, 12]), 10)
        case = Case(source, n, rows, measure, terminals, masses, failing, imbalance)
        if len(case.counted) > 1 and case.truth is not None:
            cases.append(case)
    return cases


@pytest.fixture
def offered(monkeypatch):
    """Start at once what only long searches do, and list each problem's certificates and bounds."""
    for module, name, value in [
        (exact, "_SHRINKING_FROM", 0),
        (exact, "_LESSER_FROM", 0),
        (exact.ExactSearch, "_try_tabu", lambda *_: None),  # or no search would have a cut to find
        (edges, "_SKIPPING_FROM", 0),
        (edges, "_SKIPPING_DEGREE", 9),
        (tree, "_SIFTING_WORK", 1),
        (frontier, "_SIFTING_TURN", 1),
        (contraction, "_NEAR", 10**9),
        (contraction, "_EARLY_PASSES", 16),
        (contraction, "_MOST_WORK", 20_000),
    ]:
        monkeypatch.setattr(module, name, value)
    found, offer = [], Interval.offer_bound

    def listing(interval, certificate, bound):
        found.append((interval.problem, certificate, bound.value))
        return offer(interval, certificate, bound)

    monkeypatch.setattr(Interval, "offer_bound", listing)
    return found


def run_each_method(case):
    """Give each method an interval of its own, and a goal that is just too high for a proof."""
    problem = case.problem

    def opened(threshold=None):
        side = first_bisection(problem) if problem.least_mass else strategy.first_cut(problem)
        return Interval(problem, side, Run(threads=1), threshold)

    for search in exact.ExactSearch.run, exact.ExactSearch.run_near_eigenspace:
        interval = opened(case.least_value + HAIR)
        if not (interval.settled or case.truth == 0):
            search(exact.ExactSearch(interval), 10**7)
    if (interval := opened()).settled or case.truth == 0:
        return
    if case.failures:
        failures._bound_intact(interval, failures._connectivity(interval), interval.run)
        return
    approximation = strategy._approximation_for(interval)
    approximation.start()
    approximation.run(1)
    contraction.narrow_contracted(interval, strategy.narrow)
    interval = opened()
    for method in strategy._other_bounds(interval, strategy._approximation_for(interval)):
        list(islice(method, 3))


def forgeries(rng, case, met):
    """Yield searches that claim too much, and any certificate inside each kind that holds one."""
    problem, n = case.problem, case.problem.graph.n_vertices
    high, order = case.least_value + HAIR, tuple(rng.sample(range(n), n))
    symmetries = find_automorphisms(problem, Run())
    for kind in Exhaustive, NearEigenspace:
        yield from (kind(high), kind(high, order), kind(high, order, symmetries))
    yield from (replace(each, bound=high) for each in met if isinstance(each, Exhaustive))
    yield NullSpace()
    routings = [certificate for certificate in met if isinstance(certificate, Routing)]
    ones = pack(np.ones(problem.graph.n_edges, WEIGHT_TYPE))
    claims = [Exhaustive(high * factor) for factor in (1, Fraction(5, 4), 2, 4)]
    for inner in claims + rng.sample(met, min(len(met), 4)):
        cap = rng.choice([2**-6, 0.5, 1.0, 2.0, 64.0])
        yield AfterFailures(cap, inner, rng.choice([cap, 2**-6]))
        yield from (FromEdges(inner), FromEdges(inner, ones), Merged(twin_groups(problem), inner))
        yield AfterFailures(cap, FromEdges(inner, ones), cap)
        yield Renumbered(np.array(order, np.int32), inner)
        if routings:
            yield Contracted(rng.choice(routings), high, inner)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_method_or_certificate_passes_the_constant(seed, offered, monkeypatch):
    rng = random.Random(seed)
    cases = some_cases(rng)
    for case in cases:
        monkeypatch.setattr(exact, "_LONG_ORBIT", rng.choice([0, 99]))
        result = case.solve(time_limit=None)
        assert result.exact, case
        assert result.lower <= case.truth <= result.upper, case
        assert cheeger.verify(case.source, result), case
        assert not cheeger.verify(case.source, replace(result, lower=case.truth + HAIR)), case
        if case.imbalance is None:
            assert not case.solve(case.truth + HAIR, start=result, time_limit=None), case
        before = len(offered)
        run_each_method(case)
        for problem, certificate, bound in offered[before:]:
            assert problem is not case.problem or bound <= case.least_value, (case, certificate)

    of_each_kind = {(id(p), type(certificate)): certificate for p, certificate, _ in offered}
    met = list(of_each_kind.values())
    for case in cases:
        for certificate in [*met, *forgeries(rng, case, met)]:
            with suppress(InputError):
                assert checked(certificate, case.problem) <= case.least_value, (case, certificate)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_plan_is_cheaper_than_the_least_cost(seed):
    rng = random.Random(seed)
    case = replace(some_cases(rng, largest=6)[0], failures=0, imbalance=None)
    pairs = rng.sample(list(combinations(range(case.n), 2)), 5)
    costs = {pair: rng.choice([0, 1, 1, 2.5, 7]) for pair in pairs}
    weight = rng.choice([1, 2, Fraction(1, 2)]) if isinstance(case.source, nx.Graph) else 1
    double, most = rng.random() < 0.5, rng.choice([None, 2])
    pairs = [pair for pair in pairs if double or all(set(pair) != set(row) for row, _ in case.rows)]
    plans = [plan for k in range((most or 5) + 1) for plan in combinations(pairs, k)]
    values = {
        plan: replace(case, rows=case.rows + [(pair, Fraction(weight)) for pair in plan]).truth
        for plan in plans
    }
    target = Fraction(int(1000 * rng.choice(list(values.values()))) + rng.choice([0, 0, 1]), 1000)
    target = target or Fraction(1, 1000)
    prices = [sum(map(costs.get, plan)) for plan in plans if values[plan] >= target]
    options = {"measure": case.measure, "terminals": case.terminals, "masses": case.masses}
    options |= {"costs": costs, "double": double, "new_weight": weight, "threads": 1}
    result = cheeger.strengthen(case.source, target, most, time_limit=None, **options)
    assert cheeger.verify(case.source, result)
    assert not (result.falls_short if prices else result.reached)
    if prices:
        assert result.least_cost <= min(prices) <= (result.cost if result.reached else inf)
        assert not cheeger.verify(case.source, replace(result, least_cost=min(prices) + 0.01))


@pytest.mark.parametrize("seed", SEEDS)
def test_no_cut_is_sparser_than_the_bound(seed):
    rng = random.Random(seed)
    while not isinstance((case := some_cases(rng, largest=7)[0]).source, nx.Graph):
        pass
    pairs = list(combinations(range(case.n), 2))
    pairs = rng.sample(pairs, rng.choice([1, 4, len(pairs)]))
    demands = dict(zip(pairs, some_numbers(rng, len(pairs), rng.choice(NUMBERS)), strict=True))

    def across(rows, side):
        return sum(Fraction(w) for (u, v), w in rows if (side >> u ^ side >> v) & 1)

    sides = (side for side in range(2 ** (case.n - 1)) if across(demands.items(), side))
    truth = min(across(case.rows, side) / across(demands.items(), side) for side in sides)
    result = cheeger.sparsest_cut(case.source, demands, threads=1)
    assert result.throughput <= truth
    assert result.lower <= truth <= result.upper
    assert cheeger.verify(case.source, result)
    for flow in result.flow, None:  # with no flow, nothing is contracted before the search
        forged = replace(result, lower=truth + HAIR, flow=flow, throughput=0.0)
        forged = forged if flow else replace(forged, saturated=())
        checks = cheeger.verify(case.source, forged).checks
        assert [check.subject for check in checks if not check.passed] == ["lower bound"]


def partitions(n):
    return [(*p, c) for p in partitions(n - 1) for c in range(max(p) + 2)] if n > 1 else [(0,)]


def best_quality(arcs, n, resolution, limit, objective, side):
    """Return the optimum for weighted arcs. With a `side`, all arcs and pairs leave it."""
    total, gains = sum(arcs.values()), {}
    out = [sum(arcs[u, v] for v in range(n)) for u in range(n)]
    into = [sum(arcs[u, v] for u in range(n)) for v in range(n)]
    for u, v in product(range(n), repeat=2):
        paired = u != v if side is None else u in side and v not in side
        if objective == "cpm":
            gains[u, v] = arcs[u, v] - resolution * paired
        else:
            gains[u, v] = (arcs[u, v] - resolution * out[u] * into[v] / total) / total
    allowed = (p for p in partitions(n) if max(p) < (limit or n))
    return max(sum(gain for (u, v), gain in gains.items() if p[u] == p[v]) for p in allowed)


@pytest.mark.parametrize("seed", SEEDS)
def test_no_partition_passes_the_bound_of_any_objective(seed):
    rng, kind = random.Random(seed), ["undirected", "directed", "bipartite"][seed % 3]
    pairs, side = list(some_shape(rng, rng.randint(5, 6)).subgraph(range(6)).edges), None
    if kind == "bipartite":
        side = {0, 2, rng.choice([2, 4])}
        pairs = [(u, v) if u in side else (v, u) for u, v in pairs if (u in side) != (v in side)]
    else:
        pairs += [(v, u) for u, v in pairs if kind == "directed" and rng.random() < 0.4]
        pairs += [(1, 1)] * rng.choice([0, 1])
    graph, arcs = nx.empty_graph(6, nx.DiGraph if kind == "directed" else nx.Graph), Counter()
    pairs = sorted({(0, 1), *pairs})
    for (u, v), w in zip(pairs, some_numbers(rng, len(pairs), rng.choice(NUMBERS)), strict=True):
        graph.add_edge(u, v, weight=w)
        for arc in [(u, v), (v, u)][: 1 + (kind == "undirected")]:
            arcs[arc] += Fraction(w)
    objective, limit = rng.choice(["modularity", "cpm"]), rng.choice([None, None, 2, 3])
    resolution = Fraction(rng.choice([1, 2, 4, 4, 6, 12]), 4)
    truth = best_quality(arcs, 6, resolution, limit, objective, side)
    options = {"objective": objective, "bipartite": side, "max_communities": limit}
    result = cheeger.communities(graph, resolution=resolution, bound=True, threads=1, **options)
    assert result.quality - 1e-12 <= truth <= result.upper
    assert cheeger.verify(graph, result)

    problem = pose_modularity(cheeger.as_graph(graph), resolution, limit, objective, None, side)
    reduction, run = Reduction(problem), Run(threads=1)
    anchor = np.array([rng.randrange(2) for _ in reduction.block_of], np.int32)
    number = int(reduction.sizes.argmax())
    block = reduction.block(number, reduction.within_blocks(anchor))
    if block.size > 1:
        search = _BlockSearch(block, np.inf, run.random(), run, lambda _: None)
        proofs = [attempt.proof() for attempt in islice(search._race(), 4)]
        if block.volumes.all():
            for method in hubs.gather_at_hubs, low_rank.raise_rank:
                proofs += [a.proof() for a in islice(method(block, run.random(), run), 2)]
        search._offer = lambda proof, bound=None: proofs.append(proof)
        search._spectral(), search._ascent(), search._semidefinite()
        for proof in proofs:
            bound = checked(ModularityCertificate(anchor, ((number, proof),)), problem)
            assert problem.quality(bound) >= truth, proof


def test_a_cut_that_the_search_for_a_lesser_bound_finds_refutes_the_threshold(offered):
    assert cheeger.at_least(nx.path_graph(12), 1).lower <= Fraction(1, 6)
