import csv
import json

import networkx as nx
import pytest


@pytest.fixture
def triangles(tmp_path):
    path = tmp_path / "triangles.txt"
    path.write_text("a b\nb c\nc a\nc x\nx y\ny z\nz x\n")
    return path


def test_it_prints_the_communities(cli, triangles):
    run = cli("communities", triangles)
    assert run.status == 0
    assert "2 communities of modularity 0.3571" in run.out
    assert "a, b, c" in run.out


def test_json_has_the_fields_of_the_result(cli, triangles):
    found = json.loads(cli("communities", triangles, "--bound", "--json").out)
    assert found["communities"] == [["a", "b", "c"], ["x", "y", "z"]]
    assert (found["membership"]["y"], found["exact"]) == (1, True)


def test_options_reach_the_search(cli, triangles):
    for options, count in ((["--max-communities", 1], 1), (["--resolution", 9], 6)):
        run = cli("communities", triangles, "--effort", "fast", "--json", *options)
        assert json.loads(run.out)["n_communities"] == count
    assert cli("communities", triangles, "--effort", "slow").status == 2


def test_the_membership_is_written_as_a_table_or_as_attributes(cli, triangles, tmp_path):
    expected = dict(zip("abcxyz", [0, 0, 0, 1, 1, 1], strict=True))
    cli("communities", triangles, "-o", tmp_path / "found.csv")
    rows = csv.DictReader((tmp_path / "found.csv").read_text().splitlines())
    assert {row["vertex"]: int(row["community"]) for row in rows} == expected
    cli("communities", triangles, "-o", tmp_path / "found.graphml")
    assert dict(nx.read_graphml(tmp_path / "found.graphml").nodes(data="community")) == expected


def test_a_stored_result_verifies(cli, triangles, tmp_path):
    cli("communities", triangles, "--bound", "-o", tmp_path / "found.json")
    assert cli("verify", triangles, tmp_path / "found.json").status == 0
