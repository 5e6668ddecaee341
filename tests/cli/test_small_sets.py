import json

import networkx as nx
import pytest


@pytest.fixture
def ring(tmp_path):
    nx.write_edgelist(nx.ring_of_cliques(12, 5), tmp_path / "ring.txt", data=False)
    return tmp_path / "ring.txt"


def test_it_finds_the_clique_around_some_vertices(cli, ring):
    run = cli("small-sets", ring, "--max-size", 6, "--around", 11, "--around", 12, "--json")
    found = json.loads(run.out)
    assert found["vertices"] == ["10", "11", "12", "13", "14"]
    assert found["conductance_fraction"] == "1/11"


def test_the_set_is_written_as_a_table_or_stored_to_verify(cli, ring, tmp_path):
    run = cli("small-sets", ring, "--max-size", 5, "-o", tmp_path / "set.csv")
    assert "5 vertices of conductance 1/11" in run.out
    assert len((tmp_path / "set.csv").read_text().split()) == 6
    cli("small-sets", ring, "--max-size", 5, "-o", tmp_path / "set.json")
    assert cli("verify", ring, tmp_path / "set.json").status == 0


def test_an_unknown_vertex_is_named(cli, ring):
    run = cli("small-sets", ring, "--around", "nobody")
    assert run.status == 2
    assert "nobody" in run.err
