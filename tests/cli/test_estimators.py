import json

import networkx as nx
import pytest

import cheeger
from cheeger.estimators import Dataset, labelling


@pytest.fixture(autouse=True)
def _in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_from_dataset_to_estimate(cli):
    run = cli("dataset", "-o", "graphs.parquet", "--sizes", "14,16-17", "--count", "200,100,100")
    assert run.out == "Wrote 400 graphs on 14 to 17 vertices to graphs.parquet.\n"
    counts = {14: 200, 16: 100, 17: 100}
    assert Dataset.load("graphs.parquet").table == cheeger.dataset(counts, counts).table
    run = cli("train", "graphs.parquet", "-o", "model.json", "--kind", "linear", "--json")
    summary = json.loads(run.out)
    assert (summary["fitted"], summary["held_out"]) == (160, 240)
    run = cli("estimate", "--eigenvalues", "6,2.5", "-n", 16, "--model", "model.json", "--json")
    slope, second, intercept = summary["coefficients"]
    assert json.loads(run.out)["value"] == pytest.approx(6 * slope + 2.5 * second + intercept)


def test_a_dataset_on_a_cluster(cli, client):
    options = "--sizes", 15, "--count", 80, "--family", "skewed", "--degrees", "4-6", "--json"
    run = cli("dataset", "-o", "graphs.parquet", *options, "--scheduler", client.scheduler.address)
    assert json.loads(run.out) == {"graphs": 80, "unproved": 0}
    expected = cheeger.dataset(15, 80, family="skewed", degrees=[4, 5, 6])
    assert Dataset.load("graphs.parquet").table == expected.table


def test_an_interrupted_dataset_resumes(cli, monkeypatch):
    label = labelling._label

    def interrupted(*given):
        if given[-1].n == 15:
            raise KeyboardInterrupt
        return label(*given)

    command = "dataset", "-o", "graphs.parquet", "--sizes", "14-15", "--count", 50, "--threads", 1
    with monkeypatch.context() as patch:
        patch.setattr(labelling, "_label", interrupted)
        assert cli(*command).status == 130
    assert "Resumed 1 task" in cli(*command).err
    assert Dataset.load("graphs.parquet").table == cheeger.dataset([14, 15], 50).table


def test_each_graph_of_a_file_gets_an_estimate(cli, tmp_path):
    graphs = [nx.random_regular_graph(4, 20, seed) for seed in range(3)]
    (tmp_path / "many.g6").write_bytes(
        b"".join(nx.to_graph6_bytes(g, header=False) for g in graphs)
    )
    lines = cli("estimate", "many.g6", "--json").out.splitlines()
    expected = [cheeger.estimate(graph).to_dict() for graph in cheeger.read_all("many.g6")]
    assert list(map(json.loads, lines)) == expected
    assert cli("estimate", "many.g6", "-o", "result.json").status == 2


def test_an_estimate_is_stored_and_drawn(cli, tmp_path):
    run = cli("estimate", "--demo", "-o", "result.json", "--plot", "result.png")
    assert run.out == f"{cheeger.load('result.json')}\n"
    assert (tmp_path / "result.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("dataset -o x --sizes 13 --degrees 3", "must be even"),
        ("dataset -o x --sizes 20-12", "whole numbers such as"),
        ("dataset -o x --sizes 12-14 --count 5,5", "each of the 3 sizes"),
        ("dataset -o missing/x --sizes 12", "folder is missing"),
        ("train missing.parquet -o x", "no such file"),
        ("train graphs.parquet -o graphs.parquet", "another name"),
        ("estimate --eigenvalues 3,1", "both --eigenvalues and --vertices"),
        ("estimate --eigenvalues 3,x -n 10", "numbers such as"),
        ("estimate --eigenvalues 3,2 -n 11", "no regular graph"),
        ("estimate --demo --model missing.json", "cannot read"),
    ],
)
def test_bad_input(cli, tmp_path, command, message):
    run = cli(*command.split())
    assert run.status == 2
    assert message in run.err
    assert not list(tmp_path.iterdir())
