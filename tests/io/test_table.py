from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cheeger import InputError
from cheeger.io.source import numbered_lines
from cheeger.io.table import read_table, table_writer, write_table
from cheeger.io.text import names
from cheeger.io.text.cells import Document
from cheeger.io.text.numbers import floats
from cheeger.io.text.rows import split


@pytest.mark.parametrize(
    ("text", "columns", "first"),
    [
        ("a 1\nb 2\n", ("1", "2"), ["a", "b"]),
        ("a x\nb y\n", ("1", "2"), ["a", "b"]),
        ("vertex,label\na,x\nb,\n", ("vertex", "label"), ["a", "b"]),
        ("node,party\na,x\nb,y\n", ("node", "party"), ["a", "b"]),
        ("Readings\n\ncity;rain\nNew York;1,5\nb;\n", ("city", "rain"), ["New York", "b"]),
        ("0,1\n0.5,1.5\n2.5,3\n", ("0", "1"), ["0.5", "2.5"]),
        ("0,1\n1,0\n", ("1", "2"), ["0", "1"]),
        (",0,1\nx,2,3\ny,4,5\n", ("", "0", "1"), ["x", "y"]),
        ("height\n1.5\n2\n", ("height",), ["1.5", "2"]),
        ("vertex,value\n'=a,1\nb c,\n3,2.5\n", ("vertex", "value"), ["=a", "b c", "3"]),
    ],
)
def test_the_header_is_found_or_found_absent(saved, text, columns, first):
    table = read_table(saved(text))
    assert (table.columns, table.text(0)) == (columns, first)


def test_columns_and_lines_are_named_in_errors(saved):
    table = read_table(saved("# made today\nID,x,y\na,1,2\n\nb,3,oops\nc,,6\n", "t.csv"))
    assert (table.index("id"), table.index("3"), table.find("z", "Y")) == (0, 2, 2)
    assert [table.where(row)[-6:] for row in range(3)] == ["line 3", "line 5", "line 6"]
    assert table.matrix(["x"], empty=-1).tolist() == [[1], [3], [-1]]
    assert [table.is_numeric(at) for at in range(3)] == [False, True, True]
    with pytest.raises(InputError, match=r"t\.csv, line 5, column y: 'oops' is not"):
        table.matrix(["x", "y"])
    with pytest.raises(InputError, match=r"t\.csv, line 6, column x: no number"):
        table.matrix(["x"])


@pytest.mark.parametrize(("separator", "decimal"), [(",", "."), (";", ","), (" ", ".")])
def test_a_large_table_of_numbers_is_read_exactly(saved, separator, decimal):
    random = np.random.default_rng(0)
    values = random.normal(size=(2000, 40)) * 10.0 ** random.integers(-30, 30, (2000, 40))
    values[::7] = random.integers(1000, size=40)
    text = "".join(separator.join(f"{x:.17g}" for x in row) + "\n" for row in values.tolist())
    text = text.replace(".", decimal)
    assert np.array_equal(read_table(saved(text)).matrix(range(40)), values)
    with pytest.raises(InputError, match="line 2001, column 1: '0x10'"):
        read_table(saved(text + separator.join(["0x10"] * 40))).matrix(range(40))


@given(
    st.lists(st.from_regex(r"-?[0-9]{0,9}\.?[0-9]{0,9}|[-.+e0-9]{1,5}", fullmatch=True), min_size=1)
)
def test_numbers_are_what_python_makes_of_them(texts):
    def parsed(text):
        try:
            return float(text)
        except ValueError:
            return np.nan

    rows = split(Document(bytearray("".join(f"x {text}\n" for text in texts).encode()), ""))
    assert np.array_equal(floats(rows.cells([1])), list(map(parsed, texts)), equal_nan=True)


def test_names_whose_hashes_collide_stay_apart(saved, monkeypatch):
    find_keys, tries = names._find_keys, []

    def collide_once(*arguments):
        find_keys(*arguments)
        if not tries:
            arguments[-1][:] = 256
        tries.append(1)

    monkeypatch.setattr(names, "_find_keys", collide_once)
    found = read_table(saved("a_long_name_1 a_long_name_2\n")).names([0, 1])
    assert (found.codes.tolist(), len(tries)) == ([0, 1], 2)


@pytest.mark.parametrize("ending", ["csv", "tsv.gz", "parquet"])
def test_a_written_table_comes_back(tmp_path, ending):
    path = tmp_path / f"t.{ending}"
    vertices = ["=cmd", "#a;b", 7, (0, 1)]
    write_table(
        path, {"vertex": vertices, "@x": np.array([0.1, -2, 1e-300, 4]), "n": [1, None, 3, 4]}
    )
    table = read_table(path)
    assert table.text("vertex") == list(map(str, vertices))
    assert table.columns == ("vertex", "@x", "n")
    assert table.matrix([1, 2], empty=0).tolist() == [[0.1, 1], [-2, 0], [1e-300, 3], [4, 4]]


@pytest.mark.parametrize(("ending", "reader"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_a_table_is_written_batch_by_batch(tmp_path, ending, reader):
    with table_writer(
        tmp_path / f"t.{ending}", {"line": int, "upper": float, "text": None}
    ) as writer:
        writer.append([(1, None, None)])
        writer.append([])
        writer.append([(2, 1, Fraction(1, 3)), (3, 0.5, "x")])
    frame = reader(tmp_path / f"t.{ending}").dropna()
    assert frame.to_numpy().tolist() == [[2, 1, "1/3"], [3, 0.5, "x"]]


@pytest.mark.parametrize("name", ["t.csv", "t.parquet", "t.xlsx"])
def test_a_failed_table_leaves_the_old_file(tmp_path, name):
    (tmp_path / name).write_text("old")
    with pytest.raises(InputError):
        write_table(tmp_path / name, {"a": [1], "b": [1, 2]})
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@given(st.lists(st.text("a\r\n", max_size=4).map(str.encode)))
def test_lines_do_not_depend_on_how_they_arrive(chunks):
    assert list(numbered_lines(chunks)) == list(
        enumerate(b"".join([*chunks, b"\n"]).splitlines(), 1)
    )
