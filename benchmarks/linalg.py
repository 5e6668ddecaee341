"""Laplacian solves, Fiedler vectors, eigenvalue bounds and resistances, beside their peers."""

import math
import multiprocessing
import os
import warnings
from functools import partial
from statistics import geometric_mean

import networkx as nx
import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import LinearOperator, cg, eigsh, lobpcg, splu
from scipy.spatial import KDTree

import cheeger
from benchmarks.harness import median_time, named_graph, print_table, run_tables, timed

TOLERANCE, SOLVE_LIMIT = 1e-8, 4.0
FIEDLER_LIMIT = 3  # times our own seconds


def _symmetric(n, sources, targets):
    edges = sp.coo_array((sources != targets, (sources, targets)), shape=(n, n)).tocsr()
    return sp.csr_matrix((edges + edges.T) > 0, dtype=float)


def grid(side=700, decades=0):
    cells = np.arange(side**2).reshape(side, side)
    sources = np.append(cells[:-1], cells[:, :-1])
    upper = sp.triu(_symmetric(side**2, sources, np.append(cells[1:], cells[:, 1:])))
    upper.data = 10 ** np.random.default_rng(0).uniform(-decades / 2, decades / 2, upper.nnz)
    return (upper + upper.T).tocsr()


def power_law(n=200_000):
    return _symmetric(n, *np.array(nx.barabasi_albert_graph(n, 5, seed=0).edges).T)


def neighbours(n=100_000):
    points = np.random.default_rng(0).random((n, 3))
    nearest = KDTree(points).query(points, 11)[1]
    return _symmetric(n, np.repeat(np.arange(n), 11), nearest.ravel())


def regular(n=200_000):
    random = np.random.default_rng(0)
    targets = np.concatenate([random.permutation(n) for _ in range(3)])
    return _symmetric(n, np.tile(np.arange(n), 3), targets)


FAMILIES = {
    "700 × 700 grid": grid,
    "the same, weights over 6 decades": partial(grid, decades=6),
    "Barabási–Albert, 200k": power_law,
    "3-D 10-NN, 100k": neighbours,
    "6-regular, 200k": regular,
}


def _within(limit, job, is_right):
    """Time `job` in a child process. It takes forever if it passes `limit` or is wrong."""
    context = multiprocessing.get_context("fork")
    seconds = context.Value("d", math.inf, lock=False)

    def run():
        warnings.simplefilter("ignore")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # PyAMG prints from C++
        taken, outcome = timed(job)
        seconds.value = taken if taken < limit and is_right(outcome) else math.inf

    child = context.Process(target=run)
    child.start()
    child.join(limit + 0.1)
    child.kill()
    child.join()
    return seconds.value


def _shown(seconds):
    return [taken if taken < math.inf else "–" for taken in seconds]


def _nudged(matrix):
    return (matrix + 1e-12 * sp.diags(matrix.diagonal())).tocsr()


def _jacobi(matrix):
    return sp.diags(1 / matrix.diagonal()).tocsr()


def _multigrid(matrix):
    import pyamg

    return pyamg.ruge_stuben_solver(_nudged(matrix)).aspreconditioner()


def _approximate_cholesky(matrix):
    import approx_chol

    return LinearOperator(matrix.shape, approx_chol.factorize(matrix).solve, dtype=float)


def _lu(matrix):
    options = {"SymmetricMode": True}
    return splu(matrix.tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0, options=options)


def _by_cg(preconditioner, matrix, b):
    return cg(matrix, b, rtol=TOLERANCE, M=preconditioner(matrix))[0]


SOLVERS = {
    "Jacobi CG": partial(_by_cg, _jacobi),
    "splu": lambda matrix, b: np.append(0, _lu(matrix[1:, 1:]).solve(b[1:])),
    "PyAMG": partial(_by_cg, _multigrid),
    "approx-chol": partial(_by_cg, _approximate_cholesky),
}


def _solve_row(adjacency):
    graph, matrix = cheeger.as_graph(adjacency), laplacian(adjacency).tocsr()
    b = np.random.default_rng(0).standard_normal(graph.n_vertices)
    b -= b.mean()

    def is_right(x):
        return np.linalg.norm(matrix @ x - b) <= 2 * TOLERANCE * np.linalg.norm(b)

    assert is_right(cheeger.solve(graph, b))
    ours = [partial(cheeger.solve, source, b, threads=1) for source in (graph, adjacency)]
    peers = [partial(solver, matrix, b) for solver in SOLVERS.values()]
    return [*map(median_time, ours), *(_within(SOLVE_LIMIT, job, is_right) for job in peers)]


def solve(data):
    import approx_chol  # noqa: F401 (so that no peer's time includes its import)
    import pyamg  # noqa: F401

    table = {name: _solve_row(make()) for name, make in FAMILIES.items()}
    means = map(geometric_mean, np.minimum(list(table.values()), SOLVE_LIMIT).T)
    rows = [[name, *_shown(row)] for name, row in table.items()]
    header = ["seconds", "cheeger", "cheeger, from SciPy", *SOLVERS]
    print_table(header, [*rows, ["geometric mean", *means]])


def _by_lobpcg(preconditioner, matrix, residual):
    start = np.random.default_rng(0).standard_normal((matrix.shape[0], 1))
    options = {"Y": np.ones_like(start), "tol": residual, "maxiter": 10_000, "largest": False}
    return lobpcg(matrix, start, M=preconditioner(matrix), **options)[0][0]


def _by_lanczos(matrix, residual):
    top = 2 * matrix.diagonal().max()
    flipped = LinearOperator(matrix.shape, lambda x: top * (x - x.mean()) - matrix @ x, dtype=float)
    return top - eigsh(flipped, 1, which="LA", tol=residual / top)[0][0]


def _by_inversion(matrix, residual):
    inverse = LinearOperator(matrix.shape, _lu(_nudged(matrix)).solve, dtype=float)
    return eigsh(matrix, 2, sigma=0, OPinv=inverse, tol=1e-6, ncv=10)[0].max()


RECIPES = {
    "LOBPCG, Jacobi": partial(_by_lobpcg, _jacobi),
    "Lanczos": _by_lanczos,
    "shift-invert": _by_inversion,
    "LOBPCG, PyAMG": partial(_by_lobpcg, _multigrid),
}


def _fiedler_row(name):
    adjacency = FAMILIES[name]()
    graph, matrix = cheeger.as_graph(adjacency), laplacian(adjacency).tocsr()
    alone, result = timed(cheeger.fiedler, graph, threads=1)
    ours = min(timed(cheeger.fiedler, graph)[0] for _ in range(2))
    residual = np.linalg.norm(matrix @ result.vector - result.value * result.vector)
    is_right = partial(math.isclose, result.value, rel_tol=1e-5)
    jobs = (partial(recipe, matrix, residual) for recipe in RECIPES.values())
    return [
        name,
        ours,
        alone,
        *_shown(_within(FIEDLER_LIMIT * ours, job, is_right) for job in jobs),
    ]


def fiedler(data):
    import pyamg  # noqa: F401

    for small in (grid(150), neighbours(30_000)):  # load the kernels
        cheeger.fiedler(small)
    print_table(["seconds", "cheeger", "on one thread", *RECIPES], map(_fiedler_row, FAMILIES))


def from_networkx(data):
    methods = ("tracemin_pcg", "tracemin_lu", "lanczos", "lobpcg")

    def row(name):
        graph = named_graph(data, name).largest_component().to_networkx()
        is_right = partial(math.isclose, cheeger.fiedler(graph).value, rel_tol=1e-4)
        jobs = (partial(nx.algebraic_connectivity, graph, method=way, seed=0) for way in methods)
        ours = median_time(partial(cheeger.fiedler, graph))
        return [name, len(graph), ours, *_shown(_within(2, job, is_right) for job in jobs)]

    names = ("karate", "email", "power", "PGPgiantcompo", "astro-ph")
    print_table(["seconds", "vertices", "cheeger", *methods], map(row, names))


def bounds(data):
    from cheeger.core.run import Run
    from cheeger.linalg.hints import HINTS
    from cheeger.proofs.second_eigenvalue import second_eigenvalue_bound

    def row(name):
        source = FAMILIES[name]() if name in FAMILIES else named_graph(data, name)
        graph = cheeger.as_graph(source).largest_component()
        value = cheeger.fiedler(graph).value
        problem = graph.csr, np.ones(graph.n_vertices)
        seconds, (bound, guarantee) = timed(second_eigenvalue_bound, *problem, value, HINTS, Run())
        return [
            name,
            graph.n_edges,
            value,
            f"{math.floor(1e6 * bound / value) / 1e6}",
            guarantee,
            seconds,
        ]

    row("power")  # load the kernels
    names = ("power", "PGPgiantcompo", "as-22july06", "astro-ph", *FAMILIES)
    print_table(["graph", "edges", "λ₂", "bound ÷ λ₂", "guarantee", "seconds"], map(row, names))


def resistances(data):
    def by_inverse(graph):
        sources, targets, _ = graph.edge_arrays()
        inverse = np.linalg.inv(laplacian(graph.to_scipy()).toarray() + 1 / graph.n_vertices)
        return inverse[sources, sources] + inverse[targets, targets] - 2 * inverse[sources, targets]

    def row(name):
        graph = named_graph(data, name).largest_component()
        seconds, exact = timed(cheeger.resistance, graph)
        sketching, sketched = timed(cheeger.resistance, graph, sketch=128)
        dense = _within(6, partial(by_inverse, graph), partial(np.allclose, exact))
        error = f"{np.std(sketched / exact):.1%}"
        return [name, graph.n_edges, seconds, *_shown([dense]), sketching, error]

    row("email")  # load the kernels
    cheeger.resistance(grid(60), sketch=16)
    header = ["all edges", "edges", "exact, s", "NumPy inverse, s", "128 solves, s", "their error"]
    print_table(header, map(row, ("email", "facebook_combined", "PGPgiantcompo", "as-22july06")))


def limits(data):
    def row(side, count):
        graph = cheeger.as_graph(grid(side))
        whole, limited = (timed(cheeger.spectrum, graph, count, time_limit=t)[0] for t in (None, 1))
        return [side**2, count, whole, limited]

    cheeger.spectrum(grid(40), 40)  # load the kernels
    header = ["vertices of a grid", "eigenvalues", "seconds", "with a limit of 1 s"]
    print_table(header, [row(70, 100), row(70, 200), row(50, 2499)])


if __name__ == "__main__":
    run_tables(__doc__, solve, fiedler, from_networkx, bounds, resistances, limits)
