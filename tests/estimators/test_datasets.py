import json
import os
import signal
import subprocess
import sys
from collections import Counter
from itertools import combinations

import networkx as nx
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import cheeger
from cheeger.estimators import Dataset, labelling
from cheeger.estimators.families import Family, draw
from tests.oracles import expansion as oracle


def as_networkx(data):
    return [nx.from_graph6_bytes(text.encode()) for text in data["graph6"]]


@pytest.mark.parametrize("family", Family)
def test_every_row_is_right(family):
    data = cheeger.dataset([9, 12], 12, family=family, seed=3)
    assert Counter(data["n"]) == {9: 12, 12: 12}
    for graph, row in zip(as_networkx(data), data.table.to_pylist(), strict=True):
        assert nx.is_connected(graph)
        assert (len(graph), graph.size()) == (row["n"], row["n"] * row["degree"] // 2)
        assert family != "regular" or nx.is_regular(graph)
        assert row["constant"] == oracle.all_ratios(graph).min()
        assert row["constant"] == float(oracle.ratio(graph, row["cut"]))
        spectrum = np.linalg.eigvalsh(nx.to_numpy_array(graph))[::-1]
        assert row["spectrum"] == pytest.approx(spectrum, abs=1e-10)


def test_graphs_too_large_for_a_block_are_labelled_alone():
    data = cheeger.dataset([46, 64], 1, degrees=3)
    for graph, row in zip(as_networkx(data), data.table.to_pylist(), strict=True):
        assert row["constant"] == float(oracle.ratio(graph, row["cut"]))
        assert row["constant"] == float(cheeger.constant(graph, seed=5).lower)


def test_it_finds_each_cubic_graph_on_ten_vertices_once():
    found = as_networkx(cheeger.dataset(10, 100, degrees=3))
    assert len(found) == 19
    assert not any(nx.is_isomorphic(*pair) for pair in combinations(found, 2))


def test_regular_graphs_are_drawn_uniformly():
    # Of the 70 labelled cubic graphs on 6 vertices, 10 are bipartite.
    matrices = draw(Family.REGULAR, 6, np.full(7000, 3), np.random.default_rng(0)).astype(int)
    counts = Counter(matrix.tobytes() for matrix in matrices)
    assert len(counts) == 70
    assert 60 < min(counts.values()) <= max(counts.values()) < 140


def test_an_unproved_label_is_left_out(caplog):
    assert len(cheeger.dataset(80, 2, degrees=20, time_limit=0)) == 0
    assert "Left out 2 graphs" in caplog.text


def test_the_rows_depend_on_the_seed_alone(client):
    arguments = [12, 24], 600
    table = cheeger.dataset(*arguments, threads=1).table
    assert cheeger.dataset(*arguments, threads=3).table == table
    assert cheeger.dataset(*arguments, client=client).table == table
    assert cheeger.dataset(*arguments, seed=1).table != table


def test_a_killed_worker_loses_no_row(client):
    victims = list(client.run(os.getpid).values())[:1]

    def kill(progress):
        while victims:
            os.kill(victims.pop(), signal.SIGKILL)

    found = cheeger.dataset(28, 1200, client=client, progress=kill)
    client.wait_for_workers(2)
    assert not victims
    assert found.table == cheeger.dataset(28, 1200).table


def test_without_removes_isomorphic_graphs():
    first, second = (cheeger.dataset(10, 10, degrees=3, seed=seed) for seed in (1, 2))
    known = as_networkx(first)
    new = [not any(nx.is_isomorphic(g, h) for h in known) for g in as_networkx(second)]
    assert 0 < sum(new) < 10
    assert second.without(first).table == second[np.array(new)].table
    assert len(Dataset.joined([first, second])) == 10 + sum(new)


KILLED = """
import os, signal, sys, cheeger
def die(progress):
    if int(progress.stage.split()[0].replace(",", "")) > 400:
        os.kill(os.getpid(), signal.SIGKILL)
cheeger.dataset([24, 28], 600, path=sys.argv[1], threads=1, progress=die)
"""


def test_a_killed_run_resumes_with_no_work_lost_and_no_row_repeated(tmp_path, monkeypatch):
    lots, label = [], labelling._label
    monkeypatch.setattr(labelling, "_label", lambda *given: lots.append(given) or label(*given))
    whole, path = cheeger.dataset([24, 28], 600), tmp_path / "graphs.parquet"
    needed = len(lots)
    assert subprocess.run([sys.executable, "-c", KILLED, path], check=False).returncode == -9
    assert not path.exists()
    lots.clear()
    assert cheeger.dataset([24, 28], 600, path=path).table == whole.table
    assert 0 < len(lots) < needed
    assert (24, 0) not in [(given[-1].n, given[-1].first) for given in lots]
    assert [file.name for file in tmp_path.iterdir()] == ["graphs.parquet"]


def test_work_from_another_seed_is_not_resumed(tmp_path):
    def interrupt(progress):
        raise KeyboardInterrupt

    path = tmp_path / "graphs.parquet"
    with pytest.raises(KeyboardInterrupt):
        cheeger.dataset(14, 50, path=path, progress=interrupt)
    assert cheeger.dataset(14, 50, path=path, seed=1).table == cheeger.dataset(14, 50, seed=1).table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"sizes": 13, "degrees": 3}, "must be even"),
        ({"sizes": 10, "degrees": 10}, "2 to n − 1"),
        ({"sizes": 10, "degrees": 1}, "no connected regular graph"),
        ({"sizes": 4}, "name the degrees"),
        ({"sizes": range(10**9)}, "at least 2"),
        ({"sizes": 10**6}, "at most 200"),
        ({"sizes": []}, "at least a size"),
        ({"count": 0}, "at least 1"),
        ({"family": "trees"}, "must be one of"),
    ],
)
def test_impossible_requests(arguments, message):
    with pytest.raises(cheeger.InputError, match=message):
        cheeger.dataset(**arguments)


def test_files_are_versioned_and_damage_is_refused(graphs, tmp_path):
    path = tmp_path / "graphs.parquet"
    graphs.save(path)
    assert Dataset.load(path).table == graphs.table
    whole = path.read_bytes()
    for damaged in (whole[:-100], whole[:50_000] + bytes(8) + whole[50_008:], b""):
        path.write_bytes(damaged)
        with pytest.raises(cheeger.InputError, match="damaged"):
            Dataset.load(path)
    newer = {"cheeger": json.dumps({"format": "cheeger-dataset", "version": 2})}
    wrong = graphs.table.set_column(5, "constant", pa.array(graphs["constant"] + 1))
    for table, message in [
        (graphs.table.replace_schema_metadata(newer), "version 2"),
        (graphs.table.replace_schema_metadata(None), "not a cheeger-dataset"),
        (wrong.replace_schema_metadata(graphs.table.schema.metadata), "columns disagree"),
    ]:
        pq.write_table(table, path)
        with pytest.raises(cheeger.InputError, match=message):
            Dataset.load(path)
