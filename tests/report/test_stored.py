import json
from dataclasses import fields

import networkx as nx
import numpy as np
import pytest

import cheeger

ASKS = {
    "analyze": lambda g: cheeger.analyze(g, time_limit=0.5),
    "constant": cheeger.constant,
    "at_least": lambda g: cheeger.at_least(g, 1),
    "size_profile": cheeger.size_profile,
    "strengthen": lambda g: cheeger.strengthen(g, max_edges=1),
    "estimate": cheeger.estimate,
    "communities": lambda g: cheeger.communities(g, bound=True),
    "modularity_gap": cheeger.modularity_gap,
    "small_set": cheeger.small_set,
    "sparsify": cheeger.sparsify,
    "smooth": lambda g: cheeger.smooth(g, {0: 1.0, 1: 2.0}),
    "smooth rows": lambda g: cheeger.smooth(g, np.ones((len(g), 2))),
    "propagate": lambda g: cheeger.propagate(g, {0: 7, 5: "b"}),
    "mincut": lambda g: cheeger.propagate(g, {0: 7, 5: "b"}, method="mincut"),
    "p_eigenpair": lambda g: cheeger.p_eigenpair(g, 1.5),
    "fiedler": lambda g: cheeger.fiedler(g, bound=True),
    "spectrum": lambda g: cheeger.spectrum(g, 3),
}


@pytest.mark.parametrize("connected", [True, False])
@pytest.mark.parametrize("name", ASKS)
def test_every_result_opens_whole(name, connected, tmp_path):
    graph, path = nx.barbell_graph(4, 0), tmp_path / "result.json"
    graph.add_edge(7 if connected else 9, 8, weight=1 if connected else 0.3)
    result = ASKS[name](graph)
    cheeger.save(result, path)
    text, loaded = path.read_text(), cheeger.load(path)
    assert '"nan"' not in text
    assert (type(loaded), str(loaded)) == (type(result), str(result))
    assert loaded.to_dict() == result.to_dict()
    for field in fields(result):
        if isinstance(value := getattr(result, field.name), np.ndarray):
            np.testing.assert_array_equal(getattr(loaded, field.name), value)
    assert getattr(loaded, "labels", None) == getattr(result, "labels", None)


def test_stored_clusters_open(cli, tmp_path):
    graph, path = tmp_path / "graph.txt", tmp_path / "clusters.json"
    cheeger.write(nx.barbell_graph(4, 0), graph)
    run = cli("cluster", graph, "-k", 2, "-o", path, "--json")
    assert cheeger.load(path).to_dict() == json.loads(run.out)
    assert "no certificate" in cli("verify", graph, path).err


def test_what_could_not_be_opened_is_not_stored(tmp_path):
    graph = nx.path_graph(4)
    for other in (cheeger.verify(graph, cheeger.constant(graph)), graph):
        with pytest.raises(cheeger.InputError, match=f"not a {type(other).__name__}"):
            cheeger.save(other, tmp_path / "result.json")
    assert not list(tmp_path.iterdir())


def test_a_changed_bound_on_groups_is_caught(tmp_path):
    graph, path = nx.grid_2d_graph(3, 4), tmp_path / "result.json"
    nx.set_edge_attributes(graph, {e: 1 / (3 + i) for i, e in enumerate(graph.edges)}, "weight")
    cheeger.save(cheeger.analyze(graph, time_limit=0.5), path)
    assert cheeger.verify(graph, path)
    record = json.loads(path.read_text())
    record["bands"][0]["lower"] += 0.1
    path.write_text(json.dumps(record))
    assert cheeger.verify(graph, path).headline() == "not valid (bands)"
