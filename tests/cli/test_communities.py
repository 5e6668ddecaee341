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


def test_objectives_and_limits_reach_the_search(cli, triangles, tmp_path):
    def ask(*options):
        return json.loads(cli("communities", triangles, "--json", *options).out)

    assert ask("--objective", "cpm", "--resolution", 0.5)["quality"] == 6
    assert ask("--directed")["modularity"] == pytest.approx(18 / 49)
    assert ask("--n-communities", 3, "--min-size", 2)["n_communities"] == 3
    assert ask("--max-size", 1)["n_communities"] == 6
    assert "edge (b, c) lies within" in cli("communities", triangles, "--bipartite", "a").err
    (tmp_path / "known.csv").write_text("vertex,community\na,one\nb,two\n")
    places = ask("--fixed", tmp_path / "known.csv")["membership"]
    assert places["a"] != places["b"]


def test_a_written_table_is_a_start_for_the_next_run(cli, triangles, tmp_path):
    table = tmp_path / "found.csv"
    assert "(measured)" in cli("communities", triangles, "--stability", "-o", table).out
    assert table.read_text().splitlines()[0] == "vertex,community,confidence"
    assert "0.3571" in cli("communities", triangles, "--initial", table).out
    table.write_text("vertex,community\nq,1\n")
    assert "no vertex 'q'" in cli("communities", triangles, "--initial", table).err


def test_directions_are_said_to_be_dropped_only_if_they_are(cli, tmp_path):
    nx.write_graphml(nx.DiGraph(["ab", "ba", "bc"]), path := tmp_path / "arcs.graphml")
    used, dropped = cli("communities", path), cli("communities", path, "--undirected")
    assert ("directed modularity" in used.out, "Dropped" in used.err) == (True, False)
    assert ("directed modularity" in dropped.out, "Dropped" in dropped.err) == (False, True)


def test_a_hierarchy_has_a_column_for_each_level(cli, triangles, tmp_path):
    run = cli("hierarchy", triangles, "--resolutions", "1,0.1", "-o", tmp_path / "levels.csv")
    assert "2 nested levels of 1, 2 communities" in run.out
    lines = (tmp_path / "levels.csv").read_text().splitlines()
    assert (lines[0], lines[-1]) == ("vertex,level_0,level_1", "z,0,1")
