"""The checker that was written from the manual agrees with cheeger, and refuses forgeries."""

import ast
import base64
import json
import math
import struct
import subprocess
import sys
import zlib
from dataclasses import replace
from fractions import Fraction
from pathlib import Path

import networkx as nx
import pytest

import cheeger
from cheeger.proofs.second_moment import SecondMoment
from tests.expansion.checking import checked
from tests.expansion.test_certificates import problem_on
from tests.referee import check as referee

RELEASED = Path(__file__).parents[1] / "released" / "1"
KINDS = {
    "grid.routing": "routing",
    "pocket.edge": "draining",
    "barbell.fails": "connectivity",
    "apart.communities": "modularity-linear",
    "barbell.communities": "modularity-linear",
    "paley.modularity-linear": "modularity-linear",
    "real.communities": "modularity-linear",
    "real.two-communities": "modularity-linear",
}


def released(name):
    [graph] = (RELEASED / "graphs").glob(f"{name.split('.')[0]}.*")
    return graph, RELEASED / "results" / f"{name}.json"


def kinds_in(path):
    certificate = json.loads(path.read_bytes())["certificate"]
    if certificate["kind"] == "modularity":
        return {proof["kind"] for _, proof in certificate["proofs"]}
    return {certificate["kind"]}


def status_of(graph, record, folder):
    (folder / "edited.json").write_text(json.dumps(record))
    return referee.check(graph, folder / "edited.json")[0]


@pytest.mark.parametrize("name", KINDS)
def test_released_results_are_valid(name):
    graph, result = released(name)
    assert kinds_in(result) == {KINDS[name]}
    assert referee.check(graph, result)[0] == 0


def test_it_runs_on_the_standard_library_alone():
    nodes = list(ast.walk(ast.parse(Path(referee.__file__).read_bytes())))
    modules = {alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names}
    modules |= {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    assert modules <= sys.stdlib_module_names
    grid, routing = released("grid.routing")
    cases = [(grid, routing), (released("paley")[0], routing), released("paley.spectral")]
    for status, paths in enumerate(cases):
        command = [sys.executable, "-I", "-S", referee.__file__, *paths]
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == status
        assert done.stdout.startswith(["valid", "not valid", "not covered"][status])


def dressed(graph, unit):
    """The graph with uneven weights, two loops, and names that need quotes and escapes."""
    graph = nx.Graph(graph)
    graph.add_edges_from([(1, 1), (4, 4)])
    for u, v, data in graph.edges(data=True):
        data["weight"] = unit * (4 + (u + v) % 3)
    return nx.relabel_nodes(graph, lambda v: ["v", "é, ", "𝔾"][v % 3] + str(v))


def stored(graph, result, folder):
    cheeger.write(graph, folder / "graph.csv")
    cheeger.save(result, folder / "result.json")
    return folder / "graph.csv", folder / "result.json"


@pytest.mark.parametrize("kind", ["staged-routing", "draining"])
@pytest.mark.parametrize(
    ("measure", "unit", "skipped"),
    [("edge", 1, None), ("edge", 0.1, 2), ("conductance", 1, 2), ("conductance", 0.1, None)],
)
def test_fresh_constants_are_valid(kind, measure, unit, skipped, tmp_path):
    graph = nx.star_graph(299) if kind == "staged-routing" else nx.windmill_graph(150, 4)
    n = len(graph)
    nx.add_cycle(graph, range(n, n + 8))
    graph.add_edge(1, n)
    graph = dressed(graph, unit)
    terminals = skipped and list(graph)[skipped:]  # twins without mass would be merged
    if terminals:
        graph.add_edge("a component", "without terminals")
    result = cheeger.constant(graph, measure, terminals, time_limit=None)
    paths = stored(graph, result, tmp_path)
    assert kinds_in(paths[1]) == {kind}
    assert referee.check(*paths)[0] == 0
    record = json.loads(paths[1].read_bytes())
    record["lower_fraction"] = str(referee.number(record, "upper") * Fraction(1001, 1000))
    assert status_of(paths[0], record, tmp_path) == 1


@pytest.mark.parametrize(("measure", "weight"), [("edge", 1), ("conductance", 1), ("edge", 2)])
def test_second_moments_give_the_same_bound(measure, weight, tmp_path):
    graph = nx.convert_node_labels_to_integers(nx.kneser_graph(7, 2))
    nx.set_edge_attributes(graph, weight, "weight")
    result, problem = cheeger.constant(graph, measure), problem_on(graph, measure)
    for second, largest in [(7, 14), (9, 14), (7, 30)]:  # the eigenvalues, and two wrong guesses
        certificate = SecondMoment(float(weight * second), float(weight * largest))
        lower = checked(certificate, problem)
        for excess, status in [(0, 0), (Fraction(1, 10**6), 1)]:
            claim = replace(result, certificate=certificate, lower=lower + excess)
            assert referee.check(*stored(graph, claim, tmp_path))[0] == status


@pytest.mark.parametrize(
    ("unit", "resolution", "limit"), [(1, 1, None), (0.1, 0.7, None), (1, 1.5, 3), (0.1, 1, 2)]
)
def test_fresh_communities_are_valid(unit, resolution, limit, tmp_path):
    graph = nx.petersen_graph()
    graph.add_edges_from([(0, 10), (11, 12)])
    graph.add_node(13)
    graph = dressed(graph, unit)
    result = cheeger.communities(
        graph, resolution=resolution, max_communities=limit, bound=True, time_limit=None
    )
    paths = stored(graph, result, tmp_path)
    assert kinds_in(paths[1]) == {"modularity-linear"}
    assert referee.check(*paths)[0] == 0
    record = json.loads(paths[1].read_bytes())
    record.update(upper=record["modularity"] - 1e-9, exact=False)
    assert status_of(paths[0], record, tmp_path) == 1


@pytest.mark.parametrize("weights", [("1e23", "2.0"), (2**60 + 1, "0.5"), (2**52 - 1, 1), (3, 0)])
def test_weights_in_a_file_are_read_alike(weights, tmp_path):
    graph = tmp_path / "graph.csv"
    graph.write_text("source,target,weight\na,b,{}\nb,c,{}\n".format(*weights))
    cheeger.save(cheeger.at_least(graph, 0), tmp_path / "result.json")
    assert referee.check(graph, tmp_path / "result.json")[0] == 0


def repacked(text, code, change):
    items = change(referee.unpack(text, code))
    return base64.b64encode(zlib.compress(struct.pack(f"<{len(items)}{code}", *items))).decode()


def each_leaf(change):
    return lambda leaves: [
        leaf | {"weights": list(map(change, leaf["weights"]))} for leaf in leaves
    ]


FORGERIES = [
    ("grid.routing", "lower_fraction", lambda _: "1/7"),
    ("grid.routing", "upper_fraction", lambda _: "8/61"),
    ("grid.routing", "cut", lambda cut: cut[1:]),
    ("grid.routing", "fingerprint", lambda text: text[::-1]),
    ("grid.routing", "amounts", lambda amounts: [1e6 * max(amounts), *amounts[1:]]),
    ("grid.routing", "amounts", lambda amounts: [-amount for amount in amounts]),
    # No edges at all; and a cycle, since vertices 0 and 1 are each other's first neighbour.
    ("grid.routing", "batches", lambda b: [repacked(t, "B", lambda x: [0] * len(x)) for t in b]),
    ("grid.routing", "batches", lambda b: [repacked(t, "B", lambda x: [1, 1, *x[2:]]) for t in b]),
    ("pocket.edge", "lower_fraction", lambda _: "201/1000"),
    ("pocket.edge", "flows", lambda t: repacked(t, "d", lambda x: [2 * flow for flow in x])),
    ("pocket.edge", "flows", lambda t: repacked(t, "d", lambda x: [flow / 2 for flow in x])),
    ("pocket.edge", "flows", lambda t: repacked(t, "d", lambda x: [math.nan, *x[1:]])),
    ("pocket.edge", "core", lambda t: repacked(t, "B", lambda x: [1] * len(x))),
    ("barbell.fails", "holds", lambda _: True),
    ("paley.modularity-linear", "upper", lambda upper: upper - 1e-15),
    ("paley.modularity-linear", "modularity", lambda value: value + 1e-9),
    ("paley.modularity-linear", "communities", lambda parts: [parts[0][1:], *parts[1:]]),
    ("paley.modularity-linear", "leaves", each_leaf(lambda y: y / 2)),
    ("paley.modularity-linear", "leaves", each_leaf(lambda y: -y)),
    ("paley.modularity-linear", "splits", lambda splits: [0, *splits]),
    ("paley.modularity-linear", "stars", lambda stars: [[s[1], *s[1:]] for s in stars]),
    ("real.two-communities", "max_communities", lambda _: 3),
]


@pytest.mark.parametrize(("name", "field", "change"), FORGERIES)
def test_forgeries_are_not_valid(name, field, change, tmp_path):
    graph, result = released(name)
    record = json.loads(result.read_bytes())
    holders = [record, record["certificate"]]
    holders += [proof for _, proof in record["certificate"].get("proofs", [])]
    holder = next(holder for holder in holders if field in holder)
    holder[field] = change(holder[field])
    assert status_of(graph, record, tmp_path) == 1


def test_rounding_up_is_the_least_over_all_denominators():
    for limit in range(1, 12):
        for bound in (Fraction(p, 37) for p in range(80)):
            least = min(Fraction(math.ceil(bound * s), s) for s in range(1, limit + 1))
            assert referee.rounded_up(bound, limit) == least
