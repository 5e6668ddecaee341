from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.expansion.approximation.routing import Router
from cheeger.linalg.hints import HINTS
from cheeger.proofs.packing import pack
from cheeger.proofs.staged_routing import StagedRouting
from tests.expansion.checking import checked
from tests.expansion.test_bisection import approximated, posed
from tests.expansion.test_certificates import cases, problem_on, proves
from tests.oracles import bisections
from tests.referee import check as referee


def staged(stages, amounts, depths):
    """Each stage is written as its marks, with a space before each vertex."""
    marks = [np.packbits([bit == "1" for bit in stage.replace(" ", "")]) for stage in stages]
    return StagedRouting(
        (pack(np.concatenate(marks)),), np.array(amounts, float), np.array(depths, np.int32)
    )


def random_stages(csr, random, region, depth=0):
    """Yield the marks and depths of stages that are well formed, and mostly lose no mass."""
    order = random.permutation(region).tolist()
    ball = order[: random.integers(1, len(order) + 1) if depth < 2 else 1]
    marks = ""
    for v in region:
        row = csr.indices[csr.indptr[v] : csr.indptr[v + 1]]
        earlier = order[: order.index(v)] if v not in ball else []
        bits = [v in ball, *(u in earlier and random.random() < 0.9 for u in row)]
        marks += "".join("01"[int(bit)] for bit in bits)
    yield marks, depth
    for _ in range(2 * (len(ball) > 1)):
        yield from random_stages(csr, random, sorted(ball), depth + 1)


@given(cases(), st.sampled_from([0, 0.5]))
def test_no_stages_prove_too_much(case, imbalance):
    problem, truth, random = case
    graph = problem.graph.to_networkx()
    halves = posed(graph, imbalance)
    least = bisections.minimum(graph, imbalance) / halves.least_mass
    for _ in range(8):
        marks, depths = zip(*random_stages(problem.csr, random, list(graph)), strict=True)
        routing = staged(marks, random.random(len(depths)), depths)
        assert checked(routing, problem) <= truth
        assert checked(routing, halves) <= least
        shuffled = replace(routing, depths=random.permutation(routing.depths))
        assert proves(shuffled, problem) <= truth


def test_a_stage_carries_the_amounts_that_go_on_from_it():
    problem = problem_on(nx.path_graph(4))
    routing = staged(["01 100 100 01", "100 010", "001 100"], [0, 1, 3], [0, 1, 1])
    loads = routing.loads(problem.csr, problem.masses, Run())
    assert loads.carried == pytest.approx([4, 0, 6, 2, 0, 4])
    assert checked(routing, problem) == Fraction(1, 2)


@pytest.mark.parametrize(
    ("stages", "depths"),
    [
        (["10 001 01"], [0]),  # a cycle
        (["10 010 10"], [0]),  # two roots
        (["01 100 10", "010 10"], [0, 1]),  # out of the region
        (["10 010 01"], [1]),
        (["10 010 01"], [-1]),
        (["10 010 01"], [0, 0]),
        (["10 010 01", "10 010 01"], [0]),
        (["01 100 10", "100 01"], [0, 2]),
    ],
)
def test_damage_is_named(stages, depths):
    with pytest.raises(InputError, match="stage"):
        checked(staged(stages, [1] * len(depths), depths), problem_on(nx.path_graph(3)))


def test_lost_mass_counts_against_a_bisection_and_voids_a_constant():
    graph = nx.path_graph(4)
    routing = staged(["01 100 010 00"], [1], [0])
    assert checked(routing, problem_on(graph)) == 0
    assert checked(routing, posed(graph)) == Fraction(1, 2)


def test_a_mesh_is_routed_in_stages_that_another_checker_accepts(tmp_path):
    graph = nx.convert_node_labels_to_integers(nx.grid_graph([9, 9, 10]))
    problem = problem_on(graph)
    router = Router(problem.csr, problem.masses, np.random.default_rng(0))
    router.advance(8, Run())
    early = router.certificate
    for passes in (16, 32, 64, 128):
        router.advance(passes, Run())
    assert router.certificate.by_size(problem.csr, problem.masses, HINTS, Run()) == router.bound
    assert Fraction(1, 6) < router.bound.half <= Fraction(1, 5)
    assert early.depths.max() == 1
    cheeger.write(graph, tmp_path / "graph.csv")
    result = cheeger.constant(graph, time_limit=0)
    for factor, status in ((1, 0), (Fraction(101, 100), 1)):
        claim = replace(result, certificate=early, lower=checked(early, problem) * factor)
        cheeger.save(claim, tmp_path / "result.json")
        assert referee.check(tmp_path / "graph.csv", tmp_path / "result.json")[0] == status


def test_passes_side_by_side_spread_over_a_mesh_alike_on_any_threads(monkeypatch):
    monkeypatch.setattr("cheeger.expansion.approximation.routing._SIDE_BY_SIDE", 0)
    problem = problem_on(nx.convert_node_labels_to_integers(nx.grid_2d_graph(160, 160)))
    routers = [Router(problem.csr, problem.masses, np.random.default_rng(0)) for _ in range(2)]
    for threads, router in enumerate(routers, 1):
        router.advance(24, Run(threads=threads))
    assert routers[0].certificate.batches == routers[1].certificate.batches
    assert router.certificate.by_size(problem.csr, problem.masses, HINTS, Run()) == router.bound
    assert Fraction(1, 80) / 2 < router.bound.half <= Fraction(1, 80)


@pytest.mark.parametrize("attached", [True, False])
def test_a_bisection_is_bounded_past_a_weak_outlying_part(attached):
    graph = nx.disjoint_union(nx.random_regular_graph(8, 180, seed=0), nx.path_graph(20))
    graph.add_edges_from([(0, 180)] * attached)
    problem = posed(graph)
    interval = approximated(problem, 3)
    assert interval.lower == checked(interval.certificate, problem) > interval.upper / 2
