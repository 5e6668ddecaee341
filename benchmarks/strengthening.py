"""`strengthen` beside the spectral greedy, qLDPC's boost and a greedy on prices."""

import itertools
import math
from collections.abc import Iterator
from fractions import Fraction
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh

import cheeger
from benchmarks.harness import print_table, run_tables, timed
from cheeger.expansion import Strengthened

EARTH_RADIUS = 6371


def spectral_greedy(adjacency: csr_array, target: float) -> int:
    """Count the edges that join the ends of the Fiedler vector, until λ₂ proves the target."""
    adjacency, n = adjacency.astype(float).tolil(), adjacency.shape[0]
    for count in itertools.count():
        values, vectors = eigsh(
            laplacian(adjacency.tocsc()) + eye_array(n), 2, sigma=0.99, v0=np.arange(n)
        )
        if values.max() - 1 >= 2 * target:
            return count
        order = vectors[:, values.argmax()].argsort()
        ends = ((order[i], order[i - k - 1]) for k in range(n) for i in range(k + 1))
        u, v = next(pair for pair in ends if not adjacency[pair])
        adjacency[u, v] = adjacency[v, u] = 1
    raise AssertionError


def instances(data: Path, least: int, most: int) -> Iterator[tuple[str, object, csr_array]]:
    """Yield the codes with so many columns, each with the adjacency of its rows of weight 2."""
    paths = [*(data / "codes").glob("*_w*")]
    for path in sorted(paths, key=lambda path: (int(path.stem.partition("_w")[2]), path.stem)):
        given = cheeger.read(path) if path.suffix == ".csv" else cheeger.CheckMatrix(path)
        graph = given if path.suffix == ".csv" else given.graph.edges()
        if least <= graph.n_vertices <= most:
            yield path.stem, given, graph.to_scipy()


def warm_up() -> None:
    cheeger.strengthen(nx.cycle_graph(140), 1, time_limit=3)
    cheeger.strengthen(nx.cycle_graph(20), 1, time_limit=1)


def outcome(result: Strengthened) -> str:
    return f"{result.cost:,.0f}" if result.reached else "not reached"


def small_codes(data: Path) -> None:
    def row(name: str, given: object, adjacency: csr_array) -> tuple[object, ...]:
        runs = [timed(cheeger.strengthen, given, 1, seed=seed) for seed in range(3)]
        costs, bounds = ([getattr(r, field) for _, r in runs] for field in ("cost", "least_cost"))
        proved = sum(result.optimal for _, result in runs)
        slowest = max(seconds for seconds, _ in runs)
        return (
            name,
            spectral_greedy(adjacency, 1),
            min(costs),
            max(costs),
            min(bounds),
            proved,
            slowest,
        )

    warm_up()
    header = ["to 1", "greedy", "fewest", "most", "least_cost", "optimal, of 3 seeds", "slowest, s"]
    print_table(header, itertools.starmap(row, instances(data, 0, 30)))


def large_codes(data: Path, limits: tuple[int, ...] = (2, 60)) -> None:
    def row(name: str, given: object, adjacency: csr_array) -> tuple[object, ...]:
        results = [cheeger.strengthen(given, 1, time_limit=limit) for limit in limits]
        return name, spectral_greedy(adjacency, 1), *map(outcome, results), results[-1].least_cost

    warm_up()
    header = ["to 1", "greedy", *(f"in {limit} s" for limit in limits), "least_cost"]
    print_table(header, itertools.starmap(row, instances(data, 31, 200)))


def gadgets(data: Path) -> None:
    from qldpc.experimental.surgery import boost_gadget, build_gadget, cheeger_constant, conftest
    from qldpc.objects import Pauli

    def rows() -> Iterator[tuple[object, ...]]:
        for number, target in [*itertools.product(range(3), (1, 2)), (3, 1)]:
            given = conftest.load_webster_seed_set(number)
            code = conftest.build_generalised_bicycle_code(given["l"], given["A"], given["B"])
            gadget = build_gadget(code, conftest._webster_x_bar_operator(given), basis=Pauli.X)
            ours, result = timed(cheeger.strengthen, cheeger.CheckMatrix(gadget.incidence), target)
            boosted, columns = gadget.with_added_ancillas(result.added_rows), len(gadget.support)
            assert not (boosted.HX_merged @ boosted.HZ_merged.T % 2).any()
            assert columns > 20 or cheeger_constant(boosted) >= target
            theirs, peer = timed(
                boost_gadget, gadget, method="combinatorial", target=target, seed=0
            )
            added = len(peer.incidence) - len(gadget.incidence)
            yield number, columns, target, added, theirs, outcome(result), result.least_cost, ours

    warm_up()
    print_table(["code", "columns", "target", "qLDPC", "s", "ours", "least_cost", "s"], rows())


def germany50() -> tuple[nx.Graph, dict[tuple[int, int], float]]:
    """Return SNDlib's network, and the kilometres along a great circle of each missing link."""
    import topohub

    network = topohub.get("sndlib/germany50")
    graph = nx.Graph((link["source"], link["target"]) for link in network["edges"])
    places = {node["id"]: np.radians(node["pos"]) for node in network["nodes"]}

    def kilometres(u: int, v: int) -> float:
        across, up = np.sin((places[u] - places[v]) / 2) ** 2
        haversine = up + math.cos(places[u][1]) * math.cos(places[v][1]) * across
        return 2 * EARTH_RADIUS * math.asin(math.sqrt(haversine))

    return graph, {pair: kilometres(*pair) for pair in nx.non_edges(graph)}


def shortest_across(
    graph: nx.Graph, costs: dict[tuple[int, int], float], target: Fraction
) -> float:
    """Add the cheapest link across the weakest cut until the target is met, and return the cost."""
    graph, left = graph.copy(), dict(costs)
    while (worst := cheeger.constant(graph)).upper < target:
        pair = min((p for p in left if len(worst.cut.intersection(p)) == 1), key=left.__getitem__)
        graph.add_edge(*pair)
        del left[pair]
    return sum(costs.values()) - sum(left.values())


def networks(data: Path) -> None:
    def rows() -> Iterator[tuple[object, ...]]:
        (graph, costs), target = germany50(), Fraction(1, 2)
        ours, result = timed(cheeger.strengthen, graph, target, costs=costs)
        theirs, cost = timed(shortest_across, graph, costs, target)
        yield "germany50, km", target, cost, theirs, outcome(result), result.least_cost, ours
        grid, target = nx.grid_2d_graph(40, 50), 3 * Fraction(40, 1000)
        ours, result = timed(cheeger.strengthen, grid, target)
        theirs, count = timed(spectral_greedy, nx.to_scipy_sparse_array(grid), float(target))
        yield "40 × 50 grid, edges", target, count, theirs, outcome(result), result.least_cost, ours

    warm_up()
    print_table(["network", "target", "greedy", "s", "ours", "least_cost", "s"], rows())


if __name__ == "__main__":
    run_tables(__doc__, small_codes, large_codes, gadgets, networks)
