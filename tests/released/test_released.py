"""What a released cheeger stored opens whole in this one.

Each numbered folder holds files that a release wrote in that version of the formats. They are
never edited or made again. A result is named for its graph, as ``<graph>.<what>.json``.
"""

import csv
import json
import shutil
from pathlib import Path

import networkx as nx
import pytest

import cheeger
from cheeger.estimators import Dataset, Model

HERE = Path(__file__).parent
FIRST = HERE / "1"


def graph_of(result):
    (path,) = result.parents[1].glob(f"graphs/{result.name.partition('.')[0]}.*")
    return cheeger.read(path)


def agrees(stored, now):
    """Whether each stored field that is still given has the value that it had."""
    if isinstance(stored, dict) and isinstance(now, dict):
        return all(agrees(stored[name], now[name]) for name in stored.keys() & now.keys())
    return stored == now


@pytest.mark.parametrize("path", sorted(HERE.glob("*/results/*.json")), ids=lambda path: path.stem)
def test_a_result_opens_and_verifies(path, tmp_path):
    stored, result = json.loads(path.read_text()), cheeger.load(path)
    assert type(result).__name__ == stored["result"]
    assert agrees(stored, result.to_dict())
    cheeger.save(result, tmp_path / "again.json")
    assert str(cheeger.load(tmp_path / "again.json")) == str(result)
    if "fingerprint" in stored:
        assert cheeger.verify(graph_of(path), path).valid is True


def test_an_analysis_verifies_although_its_leakiest_community_was_of_another_component():
    path = FIRST / "recomputed" / "lollipop-apart.analysis.json"
    stored, result = json.loads(path.read_text()), cheeger.load(path)
    [old], [band] = stored.pop("bands"), result.bands
    assert agrees(stored, result.to_dict())
    assert (old["leak"], band.leak) == pytest.approx((1 / 7, 1 / 21))
    assert (old["conductance"], old["lower"]) == (band.conductance, band.lower)
    assert cheeger.verify(graph_of(path), path).valid is True


@pytest.mark.parametrize("path", sorted(HERE.glob("*/models/*.json")), ids=lambda path: path.stem)
def test_a_model_opens_and_estimates(path):
    graph = nx.random_regular_graph(4, 12, seed=1)
    found, truth = cheeger.estimate(graph, path), cheeger.constant(graph).upper
    assert found.value == pytest.approx(truth, rel=0.5)
    assert Model.load(path).sizes == [12, 14]


def test_a_dataset_opens_and_trains():
    data = Dataset.load(FIRST / "dataset.parquet")
    assert len(data) == 300
    assert cheeger.train(data, "linear").sizes == [12, 14]


def test_the_journal_of_a_dataset_resumes(tmp_path, caplog):
    shutil.copy(FIRST / "unfinished.parquet.resume", tmp_path)
    with caplog.at_level("INFO", "cheeger"):
        made = cheeger.dataset([12, 14], 150, path=tmp_path / "unfinished.parquet", threads=1)
    assert "Resumed" in caplog.text
    whole = Dataset.load(FIRST / "dataset.parquet")
    assert made.table["graph6"] == whole.table["graph6"]


def test_the_journal_of_a_stream_resumes(cli, tmp_path):
    shutil.copy(FIRST / "stream.csv.resume", tmp_path)
    resumed, fresh = (
        cli("constant", FIRST / "stream.g6", "-o", tmp_path / name, "--json")
        for name in ("stream.csv", "fresh.csv")
    )
    assert ("Resumed" in resumed.err, "Resumed" in fresh.err) == (True, False)
    rows = (
        [row["upper_fraction"] for row in csv.DictReader(path.read_text().splitlines())]
        for path in (tmp_path / "stream.csv", tmp_path / "fresh.csv")
    )
    assert next(rows) == next(rows)


def test_a_sparsifier_state_opens_and_goes_on():
    dynamic = cheeger.DynamicSparsifier.load(FIRST / "dynamic.npz")
    assert (dynamic.full_graph.n_edges, dynamic.graph.n_edges, dynamic.epsilon) == (1128, 201, 0.7)
    assert (dynamic.has_edge("new", "3"), dynamic.has_edge("0", "1")) == (True, False)
    dynamic.remove_edge("4", "5")
    assert dynamic.full_graph.n_edges == 1127
