import gc
import signal
import sys
import tempfile
import tracemalloc
import zipfile
from contextlib import suppress
from pathlib import Path

import networkx as nx
import numpy as np
import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import cheeger
from cheeger import DynamicSparsifier, InputError
from cheeger.linalg import system
from cheeger.linalg.solver import LaplacianSolver
from cheeger.proofs import sparsifier
from cheeger.sparsifiers.dynamic import storage
from tests.oracles import sparsifiers as oracle

PICK = st.integers(0, 10**6)


def true_error(sparse):
    return oracle.spectral_error(*map(oracle.adjacency, (sparse.full_graph, sparse.graph)))


def worst_edges(sparse, count, sign):
    """The edges whose loss most worsens the vector on which the sparsifier errs most."""
    full, kept = map(oracle.adjacency, (sparse.full_graph, sparse.graph))
    values, vectors = np.linalg.eigh(oracle.laplacian(full))
    basis = vectors[:, values > 1e-9] / np.sqrt(values[values > 1e-9])
    x = basis @ np.linalg.eigh(sign * basis.T @ oracle.laplacian(kept) @ basis)[1][:, 0]
    harm = np.triu(sign * (kept - (1 - sign * sparse.epsilon) * full) * (x[:, None] - x) ** 2)
    pairs = np.argwhere(np.triu(full))
    worst = pairs[np.argsort(-harm[tuple(pairs.T)])[:count]]
    return [(sparse.labels[u], sparse.labels[v]) for u, v in worst]


class Hostile(RuleBasedStateMachine):
    """Changes chosen by looking at the sparsifier, beside a NetworkX copy of the graph."""

    @initialize(
        seed=st.integers(0, 99),
        faults=st.integers(0, 1),
        fault_type=st.sampled_from(["edge", "vertex"]),
    )
    def start(self, seed, faults, fault_type):
        self.model = oracle.dense_graph(36, seed)
        self.sparse = DynamicSparsifier(self.model, 0.7, faults=faults, fault_type=fault_type)
        assert self.sparse.graph.n_edges < 0.7 * self.model.number_of_edges()

    def vertex(self, pick):
        return list(self.model)[pick % len(self.model)]

    def remove(self, edges):
        for u, v in list(edges):
            self.sparse.remove_edge(v, u)
            self.model.remove_edge(u, v)

    @precondition(lambda self: self.model.size() > 40)
    @rule(count=st.integers(1, 12), sign=st.sampled_from([1, -1]))
    def delete_the_worst(self, count, sign):
        self.remove(worst_edges(self.sparse, count, sign))

    @rule(pick=PICK, kept=st.booleans())
    def starve_a_vertex(self, pick, kept):
        sparse = self.sparse.graph.to_networkx()
        self.remove(e for e in self.model.edges(self.vertex(pick)) if sparse.has_edge(*e) == kept)

    @rule(size=st.integers(1, 18))
    def disconnect(self, size):
        self.remove(nx.edge_boundary(self.model, list(self.model)[:size]))

    @rule(
        picks=st.lists(st.tuples(PICK, PICK), max_size=9), weight=st.sampled_from([0, 1e-3, 1, 1e3])
    )
    def reweight(self, picks, weight):
        for u, v in (map(self.vertex, pair) for pair in picks):
            self.sparse.add_edge(u, v, weight)
            self.model.add_edge(u, v, weight=weight)
            if not weight:
                self.model.remove_edge(u, v)

    @precondition(lambda self: len(self.model) > 4)
    @rule(pick=PICK, come_back=st.booleans())
    def remove_vertex(self, pick, come_back):
        vertex = self.vertex(pick)
        self.sparse.remove_vertex(vertex)
        self.model.remove_node(vertex)
        if come_back:
            self.add_vertex(vertex, pick % 40)

    @rule(name=st.sampled_from(["a", "b", ("c", 1)]), degree=st.integers(0, 40))
    def add_vertex(self, name, degree):
        neighbours = dict.fromkeys(list(self.model)[:degree], 2.0)
        self.sparse.add_vertex(name, neighbours)
        self.model.add_node(name)
        self.model.add_weighted_edges_from((name, v, w) for v, w in neighbours.items())

    @rule()
    def store(self):
        with tempfile.TemporaryDirectory() as folder:
            self.sparse.save(Path(folder, "state"))
            before, self.sparse = self.sparse, DynamicSparsifier.load(Path(folder, "state"))
        assert self.sparse.graph.fingerprint == before.graph.fingerprint

    @invariant()
    def holds(self):
        sparse, n = self.sparse, len(self.model)
        assert sparse.labels == tuple(self.model)
        assert sparse.full_graph.fingerprint == cheeger.as_graph(self.model).fingerprint
        assert true_error(sparse) <= sparse.epsilon <= 0.7
        assert 0 <= sparse.budget_left <= 1
        matrix, y = oracle.adjacency(self.model), np.sin(np.arange(n))
        result = sparse.smooth(y, 0.05)
        exact = oracle.regularised(matrix, np.ones(n, bool), y, 0.05)
        assert np.linalg.norm(result.values - exact) <= result.bound + 1e-12
        result = sparse.propagate({self.vertex(0): 0, self.vertex(1): 1}, 0.01)
        exact = oracle.regularised(matrix, np.arange(n) < 2, np.eye(n, 2), 0.02)
        assert np.linalg.norm((result.scores - exact)[:2]) <= result.bound + 1e-12
        assert [name is None for name in result.labels.values()] == list(~exact.any(axis=1))


TestHostile = Hostile.TestCase
TestHostile.settings = settings(max_examples=12, stateful_step_count=14)


@pytest.mark.parametrize("largest_factored", [0, 3000])
@pytest.mark.parametrize("sign", [1, -1])
def test_the_worst_deletions_one_by_one_never_pass_the_error(sign, largest_factored, monkeypatch):
    monkeypatch.setattr(sparsifier, "LARGEST_FACTORED", largest_factored)
    sparse = DynamicSparsifier(nx.complete_graph(50), 0.6)
    for _ in range(40 if largest_factored else 6):
        sparse.remove_edge(*worst_edges(sparse, 1, sign)[0])
        assert true_error(sparse) <= sparse.epsilon == 0.6
    assert sparse.repairs > 0


def test_ordinary_deletions_spend_the_budget_slowly():
    graph = nx.complete_graph(150)
    sparse, left = DynamicSparsifier(graph, 0.5), [1.0]
    for u, v in np.random.default_rng(0).permutation(list(graph.edges))[:100].tolist():
        sparse.remove_edge(u, v)
        left.append(sparse.budget_left)
    assert sparse.repairs == 0
    assert left == sorted(left, reverse=True)
    assert 0 < left[-1] < 1


def test_a_vertex_fault_that_was_provided_for_needs_no_repair():
    sparse = DynamicSparsifier(nx.complete_graph(80), 0.5, faults=2, fault_type="vertex")
    sparse.remove_vertex(3)
    sparse.remove_vertex(4)
    assert sparse.repairs == 0
    assert true_error(sparse) <= sparse.epsilon == 0.5


@pytest.mark.parametrize("options", [{"edges": 700}, {"method": "spanner", "epsilon": 0.9}])
def test_other_goals_are_followed_too(options):
    sparse = DynamicSparsifier(nx.complete_graph(60), **options)
    assert sparse.graph.n_edges <= options.get("edges", 1500)
    promised = sparse.epsilon
    for v in range(1, 50):
        sparse.remove_edge(0, v)
    assert true_error(sparse) <= sparse.epsilon <= promised


def test_a_graph_that_grows_from_nothing_becomes_sparse():
    sparse = DynamicSparsifier(nx.Graph(), 0.6)
    for v in range(90):
        sparse.add_vertex(v, range(v))
        assert sparse.smooth(np.ones(v + 1)).values == pytest.approx(1)
    assert sparse.graph.n_edges < sparse.full_graph.n_edges / 3
    assert true_error(sparse) <= 0.6


@pytest.mark.parametrize(
    ("update", "message"),
    [
        (lambda sparse: sparse.remove_edge(0, 0), "no edge"),
        (lambda sparse: sparse.remove_edge(0, 99), "no vertex 99"),
        (lambda sparse: sparse.remove_vertex("x"), "no vertex 'x'"),
        (lambda sparse: sparse.add_edge(0, "new", -1), "weight -1"),
        (lambda sparse: sparse.add_edge(0, 1, float("nan")), "weight nan"),
        (lambda sparse: sparse.add_edge(0, 1, "heavy"), "weight heavy"),
        (lambda sparse: sparse.add_edge("new", []), "cannot name"),
        (lambda sparse: sparse.add_vertex("new", {0: 1, 1: -1}), "weight -1"),
    ],
)
def test_a_bad_update_changes_nothing(update, message):
    sparse, twin = (DynamicSparsifier(nx.complete_graph(20)) for _ in range(2))
    with pytest.raises(InputError, match=message):
        update(sparse)
    assert sparse.graph.fingerprint == twin.graph.fingerprint
    assert sparse.full_graph.fingerprint == twin.full_graph.fingerprint


def test_a_number_finds_the_vertex_that_a_file_named():
    sparse = DynamicSparsifier(nx.relabel_nodes(nx.path_graph(3), str))
    sparse.add_edge(0, 2)
    sparse.remove_vertex(1)
    assert sparse.labels == ("0", "2")
    assert sparse.has_edge("2", 0)
    assert not sparse.has_edge(0, 1)


def test_answers_follow_single_updates_and_ignore_changes_to_earlier_answers():
    rng, y = np.random.default_rng(0), np.arange(20.0)
    sparse = DynamicSparsifier(nx.complete_graph(20), 0.8)
    for u, v, weight in rng.integers(0, (8, 8, 3), (80, 3)).tolist():
        sparse.add_edge(u, v, weight)
        exact = oracle.regularised(oracle.adjacency(sparse.graph), y >= 0, y, 0.1)
        values = sparse.smooth(y, 0.1).values
        assert values == pytest.approx(exact)
        values[:], y[0] = 0, u // 7


def test_a_small_change_is_mended_without_the_solver(monkeypatch):
    sparse, y = DynamicSparsifier(oracle.blobs(60, 2)), np.sin(np.arange(120)).reshape(60, 2)
    sparse.smooth(y, 1)
    monkeypatch.delattr(LaplacianSolver, "solve")
    sparse.add_edge(0, 1, 5)
    exact = oracle.regularised(oracle.adjacency(sparse.graph), np.ones(60, bool), y, 1)
    assert sparse.smooth(y, 1).values == pytest.approx(exact, abs=1e-7)


def test_a_faintly_tied_part_does_not_keep_its_last_class():
    sparse = DynamicSparsifier(nx.complete_graph(5), 0)
    sparse.add_edge(0, "left", 1e-30)
    sparse.add_edge(1, "right", 1e-40)
    labels = {"left": "a", "right": "b"}
    sparse.add_edge("left", "right")
    assert sparse.propagate(labels).labels[3] == "a"
    sparse.add_edge(1, "right", 1e-20)
    assert sparse.propagate(labels).labels[3] == "b"


def test_solves_after_an_update_keep_the_factor(monkeypatch):
    factor, calls = system.approximate_cholesky, []
    monkeypatch.setattr(system, "approximate_cholesky", lambda *a: calls.append(1) or factor(*a))
    sparse, y = DynamicSparsifier(nx.path_graph(3000)), np.sin(np.arange(3000) / 500)
    for step in range(3):
        sparse.add_edge(step, step + 2)
        assert sparse.smooth(y, 1e5).bound < 1e-4
    assert len(calls) == 1


def test_an_interrupted_repair_raises_and_leaves_a_sound_sparsifier():
    armed = []
    sparse = DynamicSparsifier(
        nx.complete_graph(40), progress=lambda _: armed and signal.raise_signal(armed.pop())
    )
    for v in sparse.graph.to_networkx()[0]:
        sparse.remove_edge(0, v)
    armed.append(signal.SIGINT)
    with pytest.raises(KeyboardInterrupt):
        _ = sparse.graph
    assert true_error(sparse) <= sparse.epsilon


@pytest.mark.parametrize("looks", [False, True])
def test_memory_does_not_grow_while_the_graph_keeps_its_size(looks):
    sparse = DynamicSparsifier(nx.complete_graph(30), 0.7 if looks else 0)

    def churn(steps):
        for step in steps:
            sparse.remove_vertex(step)
            sparse.add_vertex(step + 30, range(step + 1, step + 30))
            assert not (looks and step % 100 == 0) or sparse.epsilon
        gc.collect()
        sys._clear_type_cache()  # it holds on to names that Numba looks up
        return tracemalloc.get_traced_memory()[0]

    churn(range(101))
    tracemalloc.start()
    try:
        before, after = churn(range(101, 201)), churn(range(201, 601))
    finally:
        tracemalloc.stop()
    assert after - before < 80_000  # the 11,600 edges that came and went would take 8 bytes each


def test_a_save_that_is_cut_short_leaves_the_last_one(tmp_path, monkeypatch):
    sparse, path = DynamicSparsifier(nx.complete_graph(20)), tmp_path / "state.npz"
    sparse.save(path)
    sparse.remove_vertex(0)

    def killed(file, **arrays):
        file.write(b"PK half")
        file.flush()
        assert 0 in DynamicSparsifier.load(path)
        raise SystemExit

    monkeypatch.setattr(np, "savez", killed)
    with pytest.raises(SystemExit):
        sparse.save(path)
    assert 0 in DynamicSparsifier.load(path)


def test_a_stored_sample_is_proved_and_not_trusted(tmp_path):
    path = tmp_path / "state.npz"
    DynamicSparsifier(nx.complete_graph(30)).save(path)
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {"ratios": 3 * arrays["ratios"]})
    assert true_error(DynamicSparsifier.load(path)) <= 0.5
    for name in arrays:
        np.savez(path, **arrays | {name: arrays[name][..., None][:1]})
        if arrays[name].size:
            with pytest.raises(InputError, match="damaged"):
                DynamicSparsifier.load(path)


def test_the_notices_of_the_first_graph_are_kept():
    sparse = DynamicSparsifier(cheeger.as_graph(nx.path_graph(3)).noting("Merged something."))
    sparse.rebuild()
    assert sparse.notices == sparse.graph.notices == ("Merged something.",)


def test_a_build_with_no_time_keeps_every_edge_and_says_so():
    sparse = DynamicSparsifier(nx.complete_graph(30), time_limit=0)
    assert (sparse.timed_out, sparse.epsilon, sparse.graph.n_edges) == (True, 0, 435)
    assert not DynamicSparsifier(nx.complete_graph(30), time_limit=None).timed_out


def test_a_flipped_bit_is_refused_or_harmless(tmp_path):
    sparse, path = DynamicSparsifier(nx.path_graph(3)), tmp_path / "state.npz"
    sparse.save(path)
    whole = path.read_bytes()
    first = whole.index(b"PK\x01\x02")  # the archive's list of its members
    for place in [*range(0, first, 41), *range(first, first + 60)]:
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        with suppress(InputError):
            assert DynamicSparsifier.load(path).graph.fingerprint == sparse.graph.fingerprint


@pytest.mark.parametrize("member", [b"no array", b"\x93NUMPY\x01\x00\x10\x00{'descr': ((((( \n"])
def test_a_member_that_is_no_array_is_refused(member, tmp_path):
    with zipfile.ZipFile(tmp_path / "state.npz", "w") as archive:
        archive.writestr("header.npy", member)
    with pytest.raises(InputError, match="damaged"):
        DynamicSparsifier.load(tmp_path / "state.npz")


def test_other_files_are_refused(tmp_path, monkeypatch):
    path = tmp_path / "state"
    with pytest.raises(InputError, match="cannot read"):
        DynamicSparsifier.load(path)
    with monkeypatch.context() as patch:
        patch.setattr(storage, "DYNAMIC_FORMAT", storage.DYNAMIC_FORMAT._replace(version=2))
        DynamicSparsifier(nx.path_graph(3)).save(path)
    with pytest.raises(InputError, match="version 2"):
        DynamicSparsifier.load(path)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(InputError, match="damaged"):
        DynamicSparsifier.load(path)
