"""Tables whose cells have types: workbooks, Parquet and data frames."""

import io
import sys
from fractions import Fraction

import networkx as nx
import openpyxl
import pandas as pd
import polars as pl
import pytest

import cheeger
from cheeger import InputError
from cheeger.io.table import read_by_vertex, read_table
from tests.oracles.io import edges_of, edges_of_networkx

EDGES = [["From", "To", "Weight"], [1, "007", 1.5], ["007", 'a\t"b"', 2]]
EXPECTED = {("007", "1"): 1.5, ("007", 'a\t"b"'): 2}
MATRIX = ",1,2,3,4\n1,0,5,0,0\n2,5,0,1,\n3,0,1,0,1\n4,0,,1,0\n"
PATH = {("1", "2"): 5, ("2", "3"): 1, ("3", "4"): 1}


def workbook(**sheets):
    book = openpyxl.Workbook()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize("name", ["book.xlsx", "book"])
@pytest.mark.parametrize("rows", [EDGES, [["Roads"], [], *([None, *row] for row in EDGES)]])
def test_a_sheet_of_edges_is_read(read, rows, name):
    assert edges_of(read(workbook(roads=rows), name, encoding="cp1252", decimal=",")) == EXPECTED


def test_a_sheet_may_hold_a_matrix(read):
    rows = [[int(cell) if cell else None for cell in line.split(",")] for line in MATRIX.split()]
    assert edges_of(read(workbook(matrix=rows))) == PATH


def test_no_sheet_is_dropped_in_silence(read, saved):
    graph = read(workbook(notes=[["Made in 2020"]], roads=EDGES))
    assert edges_of(graph) == EXPECTED
    assert "Read the sheet roads, and left notes unused." in graph.notices
    path = saved(workbook(old=EDGES[:2], new=EDGES), "two.xlsx")
    for name in (path, f"{path}#absent"):
        with pytest.raises(InputError, match=r"sheets new, old, as in '.*two\.xlsx#old'"):
            cheeger.read(name)
    assert edges_of(cheeger.read(f"{path}#NEW")) == EXPECTED


@pytest.mark.parametrize("cell", ["#DIV/0!", "1,500", None])
def test_a_cell_that_is_no_number_is_named(read, cell):
    with pytest.raises(InputError, match="row 4, column Weight"):
        read(workbook(roads=[*EDGES, ["x", "y", cell]]))


def test_a_workbook_that_cannot_be_read_says_why(read, monkeypatch):
    with pytest.raises(InputError, match="is empty"):
        read(workbook())
    with pytest.raises(InputError, match="damaged"):
        read(workbook(roads=EDGES)[:-30], "book.xlsx")
    with pytest.raises(InputError, match="reaches to XFD9001"):
        read(workbook(roads=[*EDGES, *[[]] * 8997, {"XFD": 1}]))
    monkeypatch.setitem(sys.modules, "python_calamine", None)
    with pytest.raises(InputError, match=r"cheeger\[excel\]"):
        read(workbook(roads=EDGES))


def test_one_workbook_holds_a_graph_and_its_values(saved):
    values = [["supply", "Node", "demand", "town"], [1.5, 1, 2, "x"], [None, "007", 3, "y"]]
    path = saved(workbook(roads=EDGES, values=values), "both.xlsx")
    table, graph = f"{path}#values", cheeger.read(f"{path}#roads")
    assert read_table(table).matrix(["demand"]).tolist() == [[2], [3]]
    columns, notices = read_by_vertex(table, graph, ["mass"], ["supply", "demand"])
    assert columns == [{"1": 1.5}, {"1": 2, "007": 3}]
    assert notices == ["Left 1 column unused (town)."]


def test_integers_and_floats_name_the_same_vertices(read):
    frame = pd.DataFrame({"source": [1, 2, 3], "target": [2.0, 3.0, 1.0]})
    for graph in (read(frame.to_parquet()), cheeger.as_graph(frame)):
        assert (graph.n_vertices, graph.n_edges) == (3, 3)


def test_a_matrix_is_the_same_in_a_file_and_in_any_frame(read):
    indexed = pd.read_csv(io.StringIO(MATRIX), index_col=0)
    frames = [indexed, indexed[["3", "1", "4", "2"]], indexed.iloc[::-1]]
    frames += [pd.read_csv(io.StringIO(MATRIX)), pl.read_csv(io.StringIO(MATRIX))]
    graphs = [read(MATRIX), read(indexed.to_parquet()), read(frames[2].to_parquet())]
    for graph in [*graphs, *map(cheeger.as_graph, frames)]:
        assert edges_of(graph) == PATH


@pytest.mark.parametrize("names", ["ab", range(4), range(6), [(0, 1), (1, 1), (2, 1)], [7, 8, 9]])
def test_the_order_of_an_adjacency_frame_makes_no_difference(names):
    frame = nx.to_pandas_adjacency(path := nx.path_graph(names))
    for shuffled in (frame, frame.iloc[::-1], frame.iloc[:, ::-1], frame.astype(bool)):
        graph = cheeger.as_graph(shuffled)
        assert (set(graph.labels), edges_of(graph)) == (set(names), edges_of_networkx(path))


def test_an_index_may_hold_the_ends():
    rows = pd.DataFrame({"source": [1, 1, 2], "target": [2, 2, 3], "weight": [2, 3, 1]})
    for frame in (rows.groupby(["source", "target"]).sum(), rows.set_index("source")):
        assert edges_of(cheeger.as_graph(frame)) == {("1", "2"): 5, ("2", "3"): 1}


def test_a_frame_may_hold_fractions():
    frame = pd.DataFrame({"from": ["a"], "to": ["b"], "weight": [Fraction(1, 4)]})
    assert edges_of(cheeger.as_graph(frame)) == {("a", "b"): 0.25}
