import networkx as nx
import numpy as np
import pandas as pd
import pytest

import cheeger
from cheeger.io.values import numbers_by_vertex, vertex_set

GRAPH = cheeger.as_graph(nx.path_graph("cab"))
NUMBERED = nx.path_graph(4)


@pytest.mark.parametrize(
    "given",
    [
        [3, 1, 0],
        {"a": 1, "c": 3},
        pd.Series({"a": 1, "c": 3}),
        pd.DataFrame({"x": {"c": 3, "a": 1}}),
    ],
    ids=["array", "mapping", "series", "frame"],
)
def test_values_go_by_label_where_they_have_labels(given):
    assert numbers_by_vertex(GRAPH, given, "b").ravel().tolist() == [1, 0, 3]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        (pd.Series([1, 2, 3]), "to go by position"),
        (pd.Series([1, 2], index=["a", "a"]), "'a' more than one value"),
        ([1, 2], "3 vertices, not 2"),
        (["1", "2", "3"], "real number"),
        ([1j, 2, 3], "real number"),
        ({1, 2, 3}, "mapping"),
    ],
)
def test_values_that_do_not_fit_are_refused(given, cause):
    with pytest.raises(cheeger.InputError, match=cause):
        numbers_by_vertex(GRAPH, given, "b")


@pytest.mark.parametrize(
    "given", [[1, 3], np.array([3, 1]), pd.Series([1, 3]), NUMBERED.subgraph([1, 3]).nodes]
)
def test_a_set_is_any_collection_of_names(given):
    assert vertex_set(cheeger.as_graph(NUMBERED), given, "it").tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize(
    "given", [{1: 20, 3: 5}, pd.Series({1: 2, 3: 0}), pd.Series({"1": 2}), [True, False] * 2, "13"]
)
def test_a_set_that_holds_more_than_names_is_refused(given):
    with pytest.raises(cheeger.InputError, match="terminals"):
        vertex_set(cheeger.as_graph(NUMBERED), given, "terminals")
