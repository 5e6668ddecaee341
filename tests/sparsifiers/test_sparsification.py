import json
import signal
from dataclasses import replace
from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
import scipy.linalg
from hypothesis import given, settings
from hypothesis import strategies as st

import cheeger
from cheeger import InputError, sparsify, verify
from cheeger.proofs import sparsifier
from tests.oracles import sparsifiers as oracle
from tests.strategies import graphs


def true_error(graph, result, error=oracle.spectral_error):
    matrices = oracle.adjacency(graph), oracle.adjacency(result.graph)
    return oracle.worst_error(*matrices, result.faults, result.fault_type, error)


@settings(max_examples=40)
@given(
    graphs(2, 9),
    st.sampled_from([{"epsilon": 0.6}, {"epsilon": 0.95}, {"paths": 1, "method": "spanner"}]),
    st.sampled_from([(0, "edge"), (1, "edge"), (1, "vertex"), (2, "vertex")]),
    st.sampled_from(["spectral", "cut"]),
)
def test_no_fault_set_passes_the_stated_error(graph, target, faults, kind):
    result = sparsify(graph, faults=faults[0], fault_type=faults[1], kind=kind, **target)
    error = oracle.cut_error if kind == "cut" else oracle.spectral_error
    assert true_error(graph, result, error) <= result.epsilon + 1e-12
    assert result.epsilon <= target.get("epsilon", np.inf)
    assert verify(graph, result)


@pytest.mark.parametrize("method", ["leverage", "spanner"])
@pytest.mark.parametrize(
    ("n", "faults", "fault_type", "kind"),
    [
        (16, 1, "edge", "spectral"),
        (12, 1, "edge", "cut"),
        (20, 2, "vertex", "spectral"),
        (12, 1, "vertex", "cut"),
    ],
)
def test_a_size_is_kept_to_and_every_fault_set_is_covered(method, n, faults, fault_type, kind):
    graph = oracle.dense_graph(n, density=1, decades=0.3)
    most = graph.number_of_edges() * 5 // 6
    options = {"faults": faults, "fault_type": fault_type, "kind": kind, "method": method}
    result = sparsify(graph, edges=most, **options)
    assert result.n_edges <= most
    error = oracle.cut_error if kind == "cut" else oracle.spectral_error
    assert 0 < true_error(graph, result, error) <= result.epsilon
    assert method == "spanner" or result.epsilon < 0.9


@pytest.mark.parametrize("gap", [0, 4, 9, 30])
def test_kernels_shrink_however_faint_the_links_between_their_blobs(gap):
    matrix = oracle.blobs(240, gap)
    result = sparsify(matrix, 0.6, time_limit=None)
    assert true_error(matrix, result) <= result.epsilon <= 0.6
    assert result.n_edges < (0.1 if gap < 9 else 0.75) * result.full_edges
    assert verify(matrix, result)


def test_communities_become_pieces_and_the_links_between_them_stay():
    graph = nx.ring_of_cliques(5, 60)
    result = sparsify(graph, 0.5)
    assert sorted(map(len, result.certificate.vertices)) == [60] * 5
    assert len(result.certificate.exact) == 5
    assert true_error(graph, result) <= result.epsilon
    assert verify(graph, result)


@pytest.mark.parametrize("options", [{}, {"faults": 2}, {"edges": 4000}])
def test_a_graph_too_large_to_factor_is_probable(unfactored, options):
    matrix = oracle.blobs(180, 3)
    result = sparsify(matrix, time_limit=None, **options)
    assert result.guarantee == "probable"
    assert result.n_edges < result.full_edges / 3
    assert true_error(matrix, replace(result, faults=0)) <= result.epsilon <= 0.5
    assert verify(matrix, result)
    assert not verify(matrix, replace(result, guarantee=type(result.guarantee).PROVED))


def test_the_default_errs_half_as_much_as_the_spanner_method():
    matrix = oracle.blobs(200, 4)
    theirs = sparsify(matrix, edges=4000, method="spanner")
    assert sparsify(matrix, edges=theirs.n_edges).epsilon < true_error(matrix, theirs) / 2


def test_the_spanner_method_finds_paths_for_an_error():
    graph = nx.complete_graph(120)
    result = sparsify(graph, 0.7, method="spanner")
    assert true_error(graph, result) <= result.epsilon <= 0.7
    assert result.n_edges < result.full_edges


@pytest.mark.parametrize("seed", range(8))
def test_a_sample_that_drops_no_edge_changes_no_weight(seed):
    result = sparsify(nx.complete_graph(3), method="spanner", paths=1, kind="cut", seed=seed)
    assert (result.n_edges == 3) == (result.epsilon == 0) == ("no error" in str(result))


@pytest.mark.parametrize("method", ["leverage", "spanner"])
def test_a_light_part_is_not_rounded_to_the_unit_of_a_heavy_one(method):
    part = oracle.adjacency(oracle.dense_graph(40))
    matrix = scipy.linalg.block_diag(part * 1e130, part * 2e-193)
    result = sparsify(matrix, 0.7, method=method)
    light = oracle.adjacency(result.graph)[40:, 40:] / 2e-193
    assert 0.1 < oracle.spectral_error(part, light) <= result.epsilon
    assert verify(matrix, result)


def test_the_spanner_method_multiplies_no_weight_out_of_range():
    assert sparsify(np.full((30, 30), 1e150), method="spanner", paths=1).epsilon == 0


@pytest.mark.parametrize("gap", [9.5, 10, 11])
def test_a_large_piece_with_a_faint_cut_is_divided_there(unfactored, gap):
    matrix = oracle.blobs(120, gap)
    result = sparsify(matrix, 0.6, time_limit=None)
    assert true_error(matrix, result) <= result.epsilon
    assert result.n_edges < result.full_edges / 2


@pytest.mark.parametrize("unit", [1e-12, 1e-30])
def test_an_outlier_does_not_stop_a_large_piece_from_shrinking(unfactored, unit):
    matrix = oracle.blobs(120, 2)
    matrix[0] = matrix[:, 0] = matrix[0] * unit
    result = sparsify(matrix, 0.6, time_limit=None)
    assert true_error(matrix, result) <= result.epsilon
    assert result.n_edges < result.full_edges / 4


def test_one_huge_ratio_does_not_hide_the_cost_of_faults(unfactored):
    matrix = 1 - np.eye(60)
    matrix[0, 1] = matrix[1, 0] = 1e-22
    result = sparsify(matrix)
    forged = oracle.adjacency(result.graph)
    forged[0, 1] = forged[1, 0] = 1e-4
    result = replace(result, graph=cheeger.as_graph(forged))
    assert verify(matrix, result)
    assert not verify(matrix, replace(result, faults=50))


@pytest.mark.parametrize("scale", [1e-280, 1e-320, 1e130, 1e150, 2**60 + 1, Fraction(1, 3)])
def test_the_unit_of_weight_does_no_harm(scale, tmp_path):
    graph = nx.complete_graph(30)
    nx.set_edge_attributes(graph, scale, "weight")
    graph.add_edge(0, 0, weight=scale)
    result = sparsify(graph)
    full, kept = (oracle.adjacency(part) / float(scale) for part in (graph, result.graph))
    assert oracle.spectral_error(full, kept) <= result.epsilon
    cheeger.save(result, tmp_path / "result.json")
    assert verify(graph, tmp_path / "result.json")


@pytest.mark.parametrize(
    "graph",
    [nx.Graph([(0, 1, {"weight": 4}), (1, 2, {"weight": 4})]), nx.empty_graph(3), nx.Graph()],
)
@pytest.mark.parametrize("method", ["leverage", "spanner"])
def test_every_edge_is_kept_when_all_are_needed(graph, method):
    result = sparsify(graph, 0.9, method=method)
    assert result.graph.fingerprint == cheeger.as_graph(graph).fingerprint
    assert (result.epsilon, result.guarantee, result.timed_out) == (0, "proved", False)
    assert "Kept every edge" in str(result)


@pytest.mark.parametrize("options", [{}, {"edges": 900}, {"method": "spanner"}])
def test_with_no_time_every_edge_is_kept_and_that_is_said(options):
    result = sparsify(nx.complete_graph(80), time_limit=0, **options)
    assert (result.n_edges, result.epsilon, result.timed_out) == (3160, 0, True)
    assert str(result).count("Time ran out") == 1


def test_the_result_states_its_claim_and_its_notices():
    graph = cheeger.as_graph(nx.complete_graph(40)).noting("Merged something.")
    result = sparsify(graph, 0.7, faults=2, kind="cut")
    assert result.notices == ("Merged something.",)
    assert str(result).count("Merged something.") == 1
    assert result.statement() == (
        f"On {result.n_edges} of 780 edges, every cut has a relative error of at most 0.7, "
        "even if any 2 edges should fail (proved)."
    )


@settings(max_examples=30)
@given(
    st.lists(st.sampled_from([5e-324, 1e-300, 1e-285, 1e-160, 1, 1e134, 1e150]), min_size=3),
    st.sampled_from(
        [{}, {"faults": 1, "fault_type": "vertex"}, {"edges": 330}, {"method": "spanner"}]
    ),
    st.sampled_from([0, 3000]),
)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_weights_of_any_range_give_a_result_that_verifies(scales, options, largest_factored):
    side = np.arange(30) // 18
    matrix = np.array(scales)[side[:, None] + side]
    for v, scale in enumerate(scales[3:9]):
        matrix[v, v + 9] = matrix[v + 9, v] = scale
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(sparsifier, "LARGEST_FACTORED", largest_factored)
        try:
            result = sparsify(matrix, time_limit=None, **options or {"epsilon": 0.8})
        except InputError:
            assert "edges" in options
        else:
            assert verify(matrix, result)


def test_an_interrupt_keeps_the_pieces_that_were_finished():
    graph, seen = nx.ring_of_cliques(5, 60), []

    def interrupt_the_third(progress):
        seen.append(progress)
        if len(seen) == 3:
            signal.raise_signal(signal.SIGINT)

    result = sparsify(graph, progress=interrupt_the_third)
    assert result.interrupted
    assert len(result.certificate.vertices) == 2
    assert verify(graph, result)


def test_the_answer_depends_on_the_seed_alone():
    graph = oracle.dense_graph(70)
    first = sparsify(graph, faults=1, threads=1).graph.fingerprint
    shuffled = nx.Graph(reversed(list(graph.edges(data=True))))
    assert sparsify(shuffled, faults=1, threads=2).graph.fingerprint == first
    assert sparsify(graph, faults=1, seed=1).graph.fingerprint != first


@pytest.mark.parametrize("most", [39, 60, 200])
def test_a_size_down_to_a_tree_is_met(most):
    graph = oracle.dense_graph(40)
    result = sparsify(graph, edges=most)
    assert 0.8 * most <= result.n_edges <= most
    assert result.graph.components[0] == 1
    assert true_error(graph, result) <= result.epsilon


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epsilon": 1}, "below 1"),
        ({"epsilon": float("nan")}, "must be a number"),
        ({"epsilon": 0.5, "edges": 9}, "only one"),
        ({"edges": 3}, "at least 7"),
        ({"edges": 3, "method": "spanner"}, "cannot come down"),
        ({"faults": -1}, "whole number"),
        ({"fault_type": "link"}, "edge, vertex"),
        ({"paths": 2}, "spanner method"),
    ],
)
def test_bad_arguments_are_named(options, message):
    with pytest.raises(InputError, match=message):
        sparsify(nx.complete_graph(8), **options)


@pytest.mark.parametrize(
    "forge",
    [
        lambda record: record.update(epsilon=0.3),
        lambda record: record.update(epsilon=0.3) or record["certificate"].update(errors=[0.3]),
        lambda record: record.update(epsilon=0),
        lambda record: record.update(full_edges=2000),
        lambda record: record["full_degrees"].__setitem__(0, 3),
        lambda record: record.update(faults=-1),
        lambda record: record.update(faults=30),
        lambda record: record.update(faults=5, fault_type="vertex"),
        lambda record: record["graph"]["weights"].__setitem__(0, 1e4),
        lambda record: record["graph"]["labels"].__setitem__(0, "other"),
        lambda record: record["certificate"].update(exact=list(range(100))),
        lambda record: record["certificate"].update(exact=[10**9]),
        lambda record: record["certificate"].update(vertices=[[-1]]),
        lambda record: record["certificate"].update(vertices=[], errors=[]),
        lambda record: record["certificate"].update(errors=[-1]),
    ],
)
def test_a_forged_result_does_not_verify(forge, tmp_path):
    graph, path = nx.complete_graph(50), tmp_path / "result.json"
    cheeger.save(sparsify(graph, faults=1), path)
    assert verify(graph, path)
    record = json.loads(path.read_text())
    forge(record)
    path.write_text(json.dumps(record))
    assert not verify(graph, path)


def test_the_plot_has_a_point_for_each_vertex():
    assert len(sparsify(nx.complete_graph(30)).plot().collections[0].get_offsets()) == 30
