import io
import json

import pytest

ROWS = [
    ("007", 0, 0, "a"),
    ("=x", 0, 1, "a"),
    ("NA", 1, 0, "a"),
    ("d", 9, 9, "b"),
    ("e", 9, 8, "b"),
]
EDGES = "a b\nb c\nc a\nc d\nd e\ne f\nf d\n"


@pytest.fixture
def write(tmp_path):
    def to_file(text, name="input.csv"):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return to_file


@pytest.fixture
def table(write):
    return write("key,x,y,kind\n" + "".join(",".join(map(str, row)) + "\n" for row in ROWS))


@pytest.mark.parametrize("method", ["resistance", "spectral"])
def test_ids_are_carried_to_the_labels(cli, table, tmp_path, method):
    options = ["--id", "key", "--truth", "KIND", "--method", method, "--plot", tmp_path / "k.png"]
    run = cli("cluster", table, "-k", 2, *options, "-o", tmp_path / "labels.csv")
    assert (run.status, "accuracy 1.000" in run.out) == (0, True)
    assert (tmp_path / "labels.csv").read_text() == "key,cluster\n007,0\n'=x,0\nNA,0\nd,1\ne,1\n"
    assert (tmp_path / "k.png").stat().st_size


def test_standardizing_reveals_a_feature_on_a_small_scale(cli, write):
    path = write("x,y,label\n" + "".join(f"{i * 100},{i % 2 / 100},{i % 2}\n" for i in range(60)))
    plain, scaled = (
        json.loads(cli("cluster", path, "-k", 2, "--truth", "label", "--json", *flag).out)
        for flag in ([], ["--standardize"])
    )
    assert plain["accuracy"] < 0.6
    assert (scaled["accuracy"], scaled["sizes"]) == (1, [30, 30])


def test_ids_and_classes_are_no_features(cli, write):
    run = cli("cluster", write("ID,x,label\n1,0,90\n2,1,0\n3,9,90\n4,8,0\n"), "-k", 2, "--json")
    labels = json.loads(run.out)["labels"]
    assert labels[0] == labels[1] != labels[2] == labels[3]
    assert "Took column ID as the ids" in run.err
    assert "Left column label out" in run.err


@pytest.mark.parametrize(
    "text", [EDGES, "From,To\n" + EDGES.replace(" ", ","), EDGES.replace("\n", " 2.5\n")]
)
def test_a_graph_is_told_from_features_in_a_file_or_a_pipe(cli, write, monkeypatch, text):
    monkeypatch.setattr("sys.stdin", io.StringIO(text))
    truth = write("vertex,class\na,x\nb,x\nf,y\n", "truth.csv")
    for source in (write(text, "edges.txt"), "-"):
        found = json.loads(cli("cluster", source, "-k", 2, "--truth", truth, "--json").out)
        assert (found["ids"], found["labels"]) == (list("abcdef"), [0, 0, 0, 1, 1, 1])
        assert found["accuracy"] == 1


@pytest.mark.parametrize(
    ("text", "options", "points"),
    [
        ("0.5 1\n0.5 2\n9.5 9\n", [], 3),
        ("0 1\n0 2\n8 9\n", [], 5),
        ("0 1\n0 2\n8 9\n", ["--features"], 3),
        ("V1,V2,V3\n0,1,1\n0,2,1\n8,9,1\n", [], 3),
        ("gene1,gene2\n0.5,1\n0.5,2\n8,9\n", [], 3),
        ("node1,node2\n0,1\n0,2\n8,9\n", [], 5),
        ("V1,V2,V3\na,b,1\na,c,1\nd,e,1\n", [], 5),
        ("x,y\n0.5,1\n0.5,2\n8,9\n", ["--format", "csv"], 3),
        ("x,y\n0,1\n0,2\n8,9\n", ["--format", "edgelist", "--header"], 5),
        (",a,b,c\na,0,1,0\nb,0,0,1\nc,0,0,0\n", [], 3),
    ],
)
def test_how_other_tables_are_read(cli, write, text, options, points):
    assert f"{points} points in 2" in cli("cluster", write(text), "-k", 2, *options).out


def test_features_that_look_like_edges_get_a_notice(cli, write):
    assert "--graph reads it" in cli("cluster", write("u,v\n0,1\n0,2\n8,9\n"), "-k", 2).err


def test_a_row_of_totals_is_no_point(cli, write):
    text = "id,x,y\n" + "".join(f"p{i},{i}.5,{i % 2}\n" for i in range(8))
    for last, points in (("Total,32,4", 8), ("p8,32,5", 9)):
        run = cli("cluster", write(text + last), "-k", 2, "--json")
        assert len(json.loads(run.out)["ids"]) == points
        assert ("line 10, which sums" in run.err) == (points == 8)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("x,y\n1,2\n3,\n5,6\n", [], "line 3, column y"),
        ("x,colour\n1,red\n2,blue\n", [], "column colour"),
        ("x,y\n1,2\n", [], "(-k) is 2"),
        ("x,y\n1,2\n3,4\n", ["-p", "1"], "p must be"),
        ("x,y\n1,2\n3,4\n", ["--truth", "kind"], "no column 'kind'"),
        ("1 2 1 7\n2 3 1 8\n", [], "--graph or --features"),
        (EDGES, ["--graph", "--standardize"], "need features"),
    ],
)
def test_errors_name_the_cell_or_the_option(cli, write, text, options, message):
    run = cli("cluster", write(text), "-k", 2, *options)
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_result_carries_its_notices_and_says_that_it_timed_out(cli, write):
    truth = write("class,vertex\nx,a\ny,f\ny,stranger\n", "truth.csv")
    options = "-k", 2, "--truth", truth, "--json", "--time-limit", 0
    run = cli("cluster", write(EDGES + "b a\n", "edges.txt"), *options)
    found = json.loads(run.out)
    assert found["timed_out"]
    for part in ("as a graph", "1 name that the graph lacks", "Merged"):
        assert (run.err.count(part), " ".join(found["notices"]).count(part)) == (1, 1)


def test_the_count_is_optional_and_shares_and_distances_are_columns(cli, write, tmp_path):
    path, out = write(EDGES, "edges.txt"), tmp_path / "out.csv"
    assert cli("cluster", path, "--shares", "--distances", "-o", out).status == 0
    header, first = (line.split(",") for line in out.read_text().splitlines()[:2])
    assert header == ["vertex", "cluster", "share_0", "share_1", "distance_0", "distance_1"]
    assert (float(first[2]), float(first[4]) < float(first[5])) == (1, True)
    run = cli("cluster", path, "-k", "auto", "--min-cluster-size", 4, "--json")
    assert json.loads(run.out)["sizes"] == [6]
    assert "count or auto" in cli("cluster", path, "-k", "many").err
    assert "-o FILE" in cli("cluster", path, "--shares").err


def test_an_anndata_file_gives_features_ids_and_classes(cli, tmp_path):
    import numpy as np
    import pandas as pd

    names, xs, ys, kinds = zip(*ROWS, strict=True)
    obs = pd.DataFrame({"kind": kinds}, list(names))
    cells = pytest.importorskip("anndata").AnnData(np.array([xs, ys], float).T, obs)
    cells.write_h5ad(path := tmp_path / "cells.h5ad")
    result = json.loads(cli("cluster", path, "-k", 2, "--truth", "kind", "--json").out)
    assert (result["ids"], result["accuracy"]) == (list(names), 1)
    assert "which has kind" in cli("cluster", path, "--truth", "type").err
    assert "has no graph" in cli("cluster", path, "--graph").err
