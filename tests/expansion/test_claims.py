"""A result is about the question asked, says how it came about, and is checked as printed."""

import json
from dataclasses import replace
from fractions import Fraction
from itertools import islice

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger.core.run import Run
from cheeger.expansion.approximation.schedule import Approximation
from cheeger.expansion.branching import branch_and_bound
from cheeger.expansion.questions import Question, answer
from cheeger.expansion.results import conclude
from cheeger.proofs.connectivity import Connectivity
from tests.oracles import expansion as oracle
from tests.strategies import problems

MEASURES = ["edge", "conductance", "vertex"]
ANY_WEIGHTS = [
    st.floats(-323, 150).map(lambda exponent: min(10.0**exponent, 1e150)),
    st.sampled_from([5e-324, 1e-300, 1.0, 1e150]),
    st.floats(0, 27).map(lambda distance: float(np.exp(-(distance**2)))),  # a Gaussian kernel
]
FRACTIONS = st.fractions(Fraction(1, 12), 3, max_denominator=12)


def approximated(graph, question):
    """The answer of the methods that a small graph would not otherwise meet."""
    interval = question.interval(graph, Run())
    interval.offer_certificate(Connectivity())
    approximation = Approximation(interval)
    approximation.start()
    approximation.run(2)
    list(islice(branch_and_bound(interval), 1))
    return conclude(graph, interval)


@settings(max_examples=30)
@given(problems(max_size=6, weights=ANY_WEIGHTS, connected=True), st.sampled_from(MEASURES[:2]))
def test_any_weights_get_a_true_answer_that_verifies(problem, measure):
    graph, terminals = problem
    truth = oracle.constant(graph, measure, terminals)
    decision = cheeger.at_least(graph, truth, measure, terminals)
    assert decision.holds
    rough = approximated(cheeger.as_graph(graph), Question.of(measure, terminals))
    for result in (cheeger.constant(graph, measure, terminals), decision, rough):
        assert result.lower <= truth <= result.upper
        assert cheeger.verify(graph, result)


@settings(max_examples=8)
@given(problems(max_size=5, weights=ANY_WEIGHTS), ANY_WEIGHTS[0])
def test_any_weights_can_be_strengthened(problem, weight):
    graph, terminals = problem
    result = cheeger.strengthen(graph, max_edges=1, new_weight=weight, terminals=terminals)
    truth = oracle.constant(result.graph.to_networkx(), "edge", terminals)
    assert result.after.lower <= truth <= result.after.upper
    assert cheeger.verify(graph, result)


@settings(max_examples=25)
@given(problems(max_size=6, weights=[FRACTIONS], connected=True), st.sampled_from(MEASURES[:2]))
def test_fractions_as_weights_give_the_exact_constant(problem, measure):
    graph, terminals = problem
    truth = oracle.constant(graph, measure, terminals)
    result = cheeger.constant(graph, measure, terminals)
    assert result.lower == result.upper == truth
    assert cheeger.set_expansion(graph, result.cut, measure, terminals) == truth
    rough = approximated(cheeger.as_graph(graph), Question.of(measure, terminals))
    assert rough.lower <= truth <= rough.upper
    assert cheeger.verify(graph, result)
    assert cheeger.verify(graph, rough)


def test_one_terminal_may_outweigh_the_other_past_the_range_of_floats():
    graph = nx.Graph([(0, 1, {"weight": 1e150}), (1, 2, {"weight": 1e-300})])
    result = cheeger.constant(graph, "conductance", [0, 2])
    assert (result.exact, result.upper) == (True, 1)


def test_a_result_for_the_nearest_floats_still_verifies_on_fractions():
    exact = nx.Graph([(0, 1, {"weight": Fraction(1, 3)}), (1, 2, {"weight": Fraction(1, 7)})])
    floats = nx.Graph([(0, 1, {"weight": 1 / 3}), (1, 2, {"weight": 1 / 7})])
    assert cheeger.verify(exact, cheeger.constant(floats))


def edits(record):
    """Yield the record with each other value that its fields might plausibly be given."""
    for name, value in record.items():
        others = []
        if isinstance(value, bool) or name == "holds":
            others = [True, False, None]
        elif name == "measure":
            others = MEASURES
        elif name in ("cut", "terminals"):
            some = value or [0, 1, 2, 3]
            others = [None, some[1:], [*some, 5], [*some, str(some[0])], [0, 1], [2, 3, 4]]
        elif name.endswith("_fraction"):
            others = [str(Fraction(value) * factor) for factor in (0, Fraction(9, 10), 2)]
        elif isinstance(value, float) and f"{name}_fraction" not in record:
            others = [0.0, 0.9 * value, 2 * value]
        elif name == "certificate":
            others = [{"kind": "connectivity"}, *edits(value)]
        yield from (record | {name: other} for other in others if other != value)


def is_true(result, graph):
    """Whether all that a result prints holds, by brute force."""
    if not result.weighted:
        graph = nx.Graph(graph.edges)
    cut, question = {int(vertex) for vertex in result.cut}, (result.measure, result.terminals)
    if result.terminals is not None:
        question = (result.measure, {int(vertex) for vertex in result.terminals})
    truth, value = oracle.constant(graph, *question), oracle.ratio(graph, cut, *question)
    boundary = oracle.cut(graph, cut)
    if result.measure == "vertex":
        boundary = len(nx.node_boundary(graph, cut))
    holds = getattr(result, "holds", None)
    return (
        result.lower <= truth <= value <= result.upper
        and (len(cut), float(boundary)) == (len(result.cut), result.boundary)
        and (holds is None or holds == (truth >= result.threshold))
    )


@pytest.mark.parametrize("weight", [3, 0.3])
@pytest.mark.parametrize(
    "ask",
    [
        lambda graph: cheeger.constant(graph),
        lambda graph: cheeger.constant(graph, "vertex", weight=None),
        lambda graph: cheeger.at_least(graph, "1/20", "conductance", [0, 1, 4, 5]),
        lambda graph: cheeger.at_least(graph, 2),
    ],
)
def test_an_edited_result_fails_or_is_still_true(ask, weight, tmp_path):
    graph, path = nx.barbell_graph(3, 0), tmp_path / "result.json"
    graph.add_edge(2, 3, weight=weight)
    cheeger.save(ask(graph), path)
    verdicts = []
    for record in edits(json.loads(path.read_text())):
        path.write_text(json.dumps(record))
        try:
            result = cheeger.load(path)
        except cheeger.InputError:
            continue
        verdicts.append(bool(cheeger.verify(graph, result)))
        assert not verdicts[-1] or is_true(result, graph), record
    assert set(verdicts) == {True, False}


@pytest.mark.parametrize("weight", [True, None])
def test_weights_cannot_be_claimed_or_disclaimed(weight):
    graph = nx.karate_club_graph()
    result = cheeger.constant(graph, weight=weight)
    forged = replace(result, weighted=not result.weighted)
    assert cheeger.verify(graph, forged).headline() == "not valid (weighted)"


def test_a_statement_holds_the_whole_claim():
    ring = nx.cycle_graph(8)
    assert cheeger.constant(ring, terminals=[0, 1, 4, 5]).statement() == (
        "The unweighted edge expansion relative to the terminals (0, 1, 4, 5) is 1 (proved)."
    )
    assert cheeger.at_least(nx.karate_club_graph(), 1, "conductance").statement() == (
        "The weighted conductance is below 1 (proved)."
    )
    assert cheeger.strengthen(nx.path_graph(4), 1).statement() == (
        "With 1 new edge of weight 1, the unweighted edge expansion is 1 (proved), which reaches "
        "1; no plan on pairs not yet joined reaches 1 with less than 1 new edge."
    )


def test_results_carry_notices_and_say_when_time_ran_out():
    graph = cheeger.as_graph(nx.random_regular_graph(4, 30, seed=0)).noting("Merged 1 edge.")
    for limit in (0, None):
        for result in (
            cheeger.constant(graph, time_limit=limit),
            cheeger.at_least(graph, "1/2", time_limit=limit),
            cheeger.strengthen(graph, "1/2", time_limit=limit),
        ):
            assert result.timed_out is (limit == 0)
            assert str(result).count("Merged 1 edge.") == 1
            assert str(result).count("Time ran out") == result.timed_out
    assert not cheeger.constant(nx.empty_graph(2), time_limit=0).timed_out


def test_a_step_that_settles_the_answer_does_not_time_the_run_out():
    run = Run(threads=2)
    result = answer(cheeger.as_graph(nx.path_graph(1500)), Question(), run)
    assert (result.exact, run.timed_out) == (True, False)


@pytest.mark.parametrize("valued", [{0: 5.0, 3: 1.0}, pd.Series([5, 1], index=[2, 3])])
def test_vertices_with_values_are_refused(valued):
    ring = nx.cycle_graph(8)
    for call in (
        lambda: cheeger.constant(ring, terminals=valued),
        lambda: cheeger.at_least(ring, 1, terminals=valued),
        lambda: cheeger.strengthen(ring, 1, terminals=valued),
        lambda: cheeger.set_expansion(ring, [0], terminals=valued),
        lambda: cheeger.set_expansion(ring, valued),
    ):
        with pytest.raises(cheeger.InputError, match="vertices alone"):
            call()


@pytest.mark.parametrize(
    "allowed",
    [
        {(0, 3): 2.5},
        [(0, 3, 2.5)],
        nx.Graph([(0, 3, {"weight": 2.5})]),
        nx.Graph([(0, 3, {"cost": 2.5})]).edges(data=True),
        pd.DataFrame({"u": [0], "v": [3], "cost": [2]}),
        pd.Series({(0, 3): 2.5}),
    ],
)
def test_pairs_with_costs_are_refused(allowed):
    with pytest.raises(cheeger.InputError, match="allowed takes pairs"):
        cheeger.strengthen(nx.path_graph(4), 1, allowed=allowed)


@pytest.mark.parametrize(
    "allowed",
    [
        nx.Graph([(3, 0)]).edges,
        np.array([[0, 3]]),
        pd.DataFrame({"u": [0], "v": [3]}),
        [{0, 3}],
    ],
)
def test_plain_pairs_come_in_any_container(allowed):
    result = cheeger.strengthen(nx.path_graph(4), 1, allowed=allowed, terminals=iter(range(4)))
    assert result.added == ((0, 3),)
