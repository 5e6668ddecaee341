from dataclasses import replace
from fractions import Fraction

import networkx as nx
import pytest

import cheeger

GRAPH = nx.grid_2d_graph(12, 20)
LEFT = [(row, column) for row, column in GRAPH if column < 10]


@pytest.fixture(scope="module")
def solved():
    return cheeger.constant(GRAPH, time_limit=None)


def test_a_known_cut_needs_no_time():
    rest = set(GRAPH) - set(LEFT)
    assert cheeger.constant(GRAPH, start=LEFT, time_limit=0).upper == Fraction(1, 10)
    assert cheeger.bisection(GRAPH, start=rest, time_limit=0).upper == 12
    assert cheeger.at_least(GRAPH, 0.2, start=iter(LEFT), time_limit=0).holds is False


def test_a_poor_cut_is_improved_and_components_without_mass_are_left_out():
    graph = nx.disjoint_union(nx.path_graph(2), nx.barbell_graph(4, 0))
    result = cheeger.constant(graph, terminals=range(2, 10), start=[0, 2, 9])
    assert result.lower == result.upper == Fraction(1, 4)


def test_a_stored_result_keeps_its_proof(solved, tmp_path):
    cheeger.save(solved, tmp_path / "grid.json")
    start, stages = cheeger.load(tmp_path / "grid.json"), []
    result = cheeger.constant(GRAPH, start=start, time_limit=None, progress=stages.append)
    assert result.exact
    assert result.certificate is start.certificate
    assert cheeger.bisection(GRAPH, start=start, time_limit=None).certificate is start.certificate


def test_a_stored_bound_is_never_trusted():
    graph = nx.barbell_graph(5, 0)
    true = cheeger.constant(graph)
    false = replace(
        true,
        cut=frozenset({0}),
        lower=Fraction(4),
        upper=Fraction(4),
        certificate=replace(true.certificate, bound=Fraction(4)),
    )
    result = cheeger.constant(graph, start=false)
    assert result.lower == result.upper == Fraction(1, 5)


def test_a_result_for_another_question_proves_only_what_it_can(solved):
    result = cheeger.constant(GRAPH, "conductance", start=solved, time_limit=0)
    assert result.lower <= result.upper == Fraction(12, 448)
    assert cheeger.verify(GRAPH, result).valid


def test_a_start_that_does_not_fit_is_refused(solved):
    for start, message in [
        ([], "some mass on each side"),
        (list(GRAPH), "some mass on each side"),
        (["nowhere"], "nowhere"),
        (dict.fromkeys(LEFT, 1), "values would be lost"),
        (cheeger.constant(nx.path_graph(4)), "another graph"),
        (cheeger.size_profile(nx.path_graph(4)), "not a SizeProfile"),
    ]:
        with pytest.raises(cheeger.InputError, match=message):
            cheeger.constant(GRAPH, start=start)
    with pytest.raises(cheeger.InputError, match="meet the balance"):
        cheeger.bisection(GRAPH, start=LEFT[:100])


@pytest.mark.parametrize("command", ["constant", "bisection"])
def test_the_commands_take_a_file_of_names_or_a_result(cli, tmp_path, command):
    graph, names, first, second = (tmp_path / n for n in ("g.csv", "cut.txt", "a.json", "b.json"))
    cheeger.write(nx.convert_node_labels_to_integers(nx.grid_2d_graph(20, 12)), graph)
    names.write_text("\n".join(map(str, range(120))))
    cli(command, graph, "--start", names, "--time-limit", "0", "-o", first)
    cli(command, graph, "--start", first, "--time-limit", "0", "-o", second)
    before, after = cheeger.load(first), cheeger.load(second)
    assert before.upper == after.upper == (12 if command == "bisection" else Fraction(1, 10))
    assert 0 < before.lower <= after.lower
