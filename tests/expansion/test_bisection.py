import json
import re
from dataclasses import replace
from fractions import Fraction

import matplotlib.pyplot as plt
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import cheeger
from cheeger import InputError, bisection, verify
from cheeger.core.run import Run
from cheeger.expansion.approximation.schedule import Approximation
from cheeger.expansion.bisections.finding import first_bisection
from cheeger.expansion.interval import Interval
from cheeger.expansion.questions import Question
from cheeger.proofs.bisection import BisectionProblem
from cheeger.proofs.exhaustive import Exhaustive, NearEigenspace
from tests.expansion.checking import checked
from tests.oracles import bisections as oracle
from tests.oracles.expansion import cut
from tests.strategies import loaded_problems, problems

IMBALANCES = st.sampled_from([0, 0, 0.03, 0.2, 0.5, 3])
CASES = problems(max_size=8).map(lambda case: (*case, None)) | loaded_problems(max_size=8)


def counted(terminals, masses):
    if masses is None:
        return terminals
    return {v: mass for v, mass in masses.items() if terminals is None or v in terminals}


def posed(graph, imbalance=0, terminals=None, masses=None):
    problem = Question.of("edge", terminals, masses=masses).pose(cheeger.as_graph(graph))
    return BisectionProblem.of(problem, Fraction(str(imbalance)))


def approximated(problem, rounds):
    interval = Interval(problem, first_bisection(problem), Run())
    approximation = Approximation(interval)
    approximation.start()
    approximation.run(rounds)
    return interval


@given(CASES, IMBALANCES)
def test_small_graphs_are_exact_or_refused(case, imbalance):
    graph, terminals, masses = case
    sizes = counted(terminals, masses)
    truth = oracle.minimum(graph, imbalance, sizes)
    if truth is None:
        with pytest.raises(InputError, match="cannot meet an imbalance") as refusal:
            bisection(graph, imbalance, terminals, masses=masses)
        needed = re.search(r"needs an imbalance of (.*)", str(refusal.value))[1]
        assert oracle.minimum(graph, needed, sizes) is not None
        return
    result = bisection(graph, imbalance, terminals, masses=masses, time_limit=None)
    assert result.exact
    assert result.lower <= truth <= cut(graph, result.cut) <= result.upper
    assert oracle.balanced(graph, result.cut, imbalance, sizes)
    assert verify(graph, result)


@given(CASES, IMBALANCES)
def test_no_bound_passes_the_minimum(case, imbalance):
    graph, terminals, masses = case
    truth = oracle.minimum(graph, imbalance, counted(terminals, masses))
    if truth is not None:
        problem = posed(graph, imbalance, terminals, masses)
        least = truth / problem.least_mass
        assert approximated(problem, 1).lower <= least
        for claim in (Exhaustive, NearEigenspace):
            assert checked(claim(least), problem) == least
            assert checked(claim((least or 1) * Fraction(10**12 + 1, 10**12)), problem) == 0


@pytest.mark.parametrize(
    ("graph", "width"),
    [
        (nx.hypercube_graph(5), 16),
        (nx.complete_graph(11), 30),
        (nx.grid_2d_graph(7, 7), 8),
        (nx.star_graph(40), 20),
        (nx.empty_graph(5), 0),
        (nx.disjoint_union(nx.cycle_graph(40), nx.complete_graph(20)), 2),
        (nx.grid_2d_graph(12, 200), 12),
    ],
)
def test_known_widths(graph, width):
    result = bisection(graph, time_limit=None)
    assert (result.lower, result.upper) == (width, width)
    assert verify(graph, result)


def test_a_tolerance_admits_a_lighter_cut():
    graph = nx.disjoint_union(nx.complete_graph(9), nx.complete_graph(11))
    graph.add_edge(0, 9)
    assert [bisection(graph, share).upper for share in (0, 0.09, 0.1)] == [10, 10, 1]


def test_progress_shows_the_weight_of_the_cut():
    seen = []
    bisection(nx.petersen_graph(), progress=seen.append)
    assert (seen[-1].lower, seen[-1].upper) == (5, 5)


def test_masses_of_one_are_no_masses():
    graph = nx.petersen_graph()
    assert bisection(graph, masses=[1] * 10).to_dict() == bisection(graph).to_dict()


def test_unequal_masses_are_balanced_exactly_in_a_large_graph():
    masses = np.random.default_rng(0).integers(1, 1000, 1600)
    problem = posed(nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 80)), masses=masses)
    interval = approximated(problem, 3)
    assert masses[interval.side].sum() == masses.sum() // 2
    assert problem.cost(interval.side) <= 30


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"imbalance": -0.1}, "0 or more"),
        ({"imbalance": "even"}, "must be a number"),
        (
            {"masses": [100] + [1] * 49},
            "cannot meet.* 49 and 100, which needs an imbalance of 0.34",
        ),
        ({"masses": [2] * 49 + [0]}, "cannot meet.* 48 and 50"),
        ({"masses": [3] * 49 + [1 / 3]}, "no split of the masses was found"),
    ],
)
def test_refusals_name_the_cause(options, message):
    with pytest.raises(InputError, match=message):
        bisection(nx.path_graph(50), **options)


def test_a_result_speaks_plots_and_is_checked(tmp_path):
    graph = nx.circular_ladder_graph(8)
    cheeger.save(bisection(graph, 0.125, masses=range(1, 17)), tmp_path / "result.json")
    result = cheeger.load(tmp_path / "result.json")
    assert str(result).startswith("The minimum bisection by mass within 12.5% is 4, proved by")
    assert "an imbalance of at most 1/8" in verify(graph, result).statement
    assert result.plot().get_xlabel() == result.headline()
    plt.close("all")
    for edit in ({"imbalance": Fraction(1)}, {"cut": frozenset({0, 8})}, {"upper": Fraction(3)}):
        assert not verify(graph, replace(result, **edit))


def test_the_command_writes_sides_and_results(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "g.txt").write_text("a b\nb c\nc a\nc d\nd e\ne f\nf d\n")
    (tmp_path / "m.csv").write_text("vertex,mass\na,5\nb,1\nc,1\nd,1\ne,1\nf,1\n")
    assert json.loads(cli("bisection", "g.txt", "--json").out)["upper"] == 1
    assert cli("bisection", "g.txt", "--masses", "m.csv", "-o", "sides.csv").status == 0
    sides = [line[-1] for line in (tmp_path / "sides.csv").read_text().splitlines()[1:]]
    assert sides.count(sides[0]) == 1
    assert cli("bisection", "g.txt", "--imbalance", "0.4", "-o", "r.json").status == 0
    assert cli("verify", "g.txt", "r.json").status == 0
