"""Check matrices from arrays and files, and back to files."""

import gzip
from io import StringIO

import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import cheeger

MATRIX = np.array([[1, 1, 0, 0, 0], [0, 1, 1, 1, 0], [0, 0, 0, 0, 0], [1, 1, 0, 0, 0]])
ALIST = (
    "5 4\n3 3\n2 3 1 1 0\n2 3 0 2\n1 4 0\n1 2 4\n2 0 0\n2 0 0\n0 0 0\n1 2 0\n2 3 4\n0 0 0\n1 2 0\n"
)
MTX = "%%MatrixMarket matrix coordinate integer general\n"


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        lambda matrix: matrix.astype(bool),
        lambda matrix: matrix.astype(np.float32),
        pd.DataFrame,
        sp.csc_matrix,
        sp.lil_array,
        cheeger.CheckMatrix,
    ],
)
def test_every_kind_of_array_gives_the_same_matrix(form):
    checks = cheeger.CheckMatrix(form(MATRIX))
    assert checks.shape == (4, 5)
    assert (checks.toarray() == MATRIX).all()


@pytest.mark.parametrize(
    "text",
    [
        "11000\n01110\n00000\n11000\n",
        "\ufeff# H\r\n1,1,0,0,0\r\n0,1,1,1,0\r\n\r\n0,0,0,0,0\r\n1,1,0,0,0",
        "a;b;c;d;e\n1;1;0;0;0\n0;1;1;1;0\n0;0;0;0;0\n1;1;0;0;0\n",
        ALIST,
        "5 4\n3 3\n2 3 1 1 0\n2 3 0 2\n1 4\n1 2 4\n2\n2\n\n1 2\n2 3 4\n\n1 2\n",
    ],
)
def test_every_text_gives_the_same_matrix(text):
    assert cheeger.CheckMatrix(StringIO(text)).toarray().tolist() == MATRIX.tolist()


@pytest.mark.parametrize("matrix", [MATRIX, np.array([[1, 1, 0], [1, 0, 1], [0, 1, 0]])])
@pytest.mark.parametrize(
    ("name", "save"),
    [
        ("h.txt.gz", np.savetxt),
        ("h.mtx", scipy.io.mmwrite),
        ("h.mtx", lambda path, matrix: scipy.io.mmwrite(path, sp.coo_array(matrix))),
        ("h.npz", lambda path, matrix: sp.save_npz(path, sp.csr_array(matrix))),
    ],
)
def test_the_files_of_numpy_and_scipy(tmp_path, matrix, name, save):
    save(tmp_path / name, matrix)
    assert cheeger.CheckMatrix(tmp_path / name).toarray().tolist() == matrix.tolist()


@given(
    arrays(bool, array_shapes(min_dims=2, max_dims=2, max_side=6)),
    st.sampled_from(["txt", "csv", "tsv", "mtx", "alist"]),
)
def test_a_written_matrix_is_read_back(tmp_path_factory, matrix, ending):
    path = tmp_path_factory.getbasetemp() / f"written.{ending}"
    cheeger.write(cheeger.CheckMatrix(matrix), path)
    assert cheeger.CheckMatrix(path).toarray().tolist() == matrix.tolist()


def test_an_alist_is_written_as_mackay_does(tmp_path):
    cheeger.write(cheeger.CheckMatrix(MATRIX), tmp_path / "h.alist.gz")
    assert gzip.decompress((tmp_path / "h.alist.gz").read_bytes()).decode() == ALIST


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ([[1, 0], [0, 2]], r"entry \(1, 1\).*not '2'"),
        ([[1, np.nan]], r"entry \(0, 1\).*not 'nan'"),
        ([[1, None]], r"entry \(0, 1\).*not 'None'"),
        ([[1, 0], [1]], "same length"),
        ([1, 0], r"shape \(2,\)"),
        ({0: 1}, "cannot take a dict"),
        (sp.coo_array(([1, 1], ([0, 0], [1, 1]))), r"entry \(0, 1\).*not '2'"),
        ("1 0 1\n0 -1 1\n", "line 2, entry 2.*not '-1'"),
        (",1,0,0\n0,1,1,0\n0,0,1,1\n1,1,1,1\n", "the first row holds more than 0s and 1s"),
        ("101\n021\n", "line 2, entry 2.*not '2'"),
        ("1 0 1\n0 1 1\n0 x 1\n", "line 3, column 2.*'x'"),
        ("1 0 1\n0 1\n1 1 0\n", "line 2: this row has 2 entries, and the first has 3"),
        (MTX + "2 3 2\n1 1 1\n2 3 3\n", "line 4.*not '3'"),
        (MTX + "2 3 2\n1 1 1\n1 1 1\n", "line 3: this entry is given again"),
        (MTX + "2 3 1\n3 1 1\n", "line 3: expected a vertex from 1 to 2"),
        (ALIST.replace("1 4 0", "1 3 0"), "line 5: this column lists a row that does not list it"),
        (ALIST[:-6], "14 places of 1s.*12 are listed"),
        (" \n", "empty"),
    ],
)
def test_a_fault_is_named(source, message):
    with pytest.raises(cheeger.InputError, match=message):
        cheeger.CheckMatrix(StringIO(source) if isinstance(source, str) else source)


def test_a_matrix_that_is_not_square_is_no_graph(tmp_path):
    np.savetxt(tmp_path / "h.txt", MATRIX, "%d")
    np.savetxt(tmp_path / "narrow.txt", MATRIX[:, :4].repeat(2, axis=0), "%d")
    scipy.io.mmwrite(tmp_path / "h.mtx", sp.coo_array(MATRIX))
    for source in (MATRIX, sp.csr_array(MATRIX), *tmp_path.iterdir()):
        with pytest.raises(cheeger.InputError, match=r"CheckMatrix \(--checks\)"):
            cheeger.constant(source)


def test_the_command_line_answers_stores_and_verifies(cli, tmp_path):
    file, stored, masses = tmp_path / "h.txt", tmp_path / "h.json", tmp_path / "masses.csv"
    file.write_text("1100\n0110\n0011\n1111\n")
    masses.write_text("vertex,mass\n0,3\n1,1\n2,1\n3,1\n")
    answer = cli("constant", file, "--checks", "-o", stored).out
    assert answer.startswith("The boundary Cheeger constant mod 2 is 1/2")
    assert "The result is valid" in cli("verify", file, stored, "--checks").out
    forgotten = cli("verify", file, stored)
    assert (forgotten.status, "about a check matrix" in forgotten.err) == (2, True)
    with pytest.raises(cheeger.InputError, match="about a check matrix"):
        cheeger.verify(np.eye(4), cheeger.strengthen(cheeger.CheckMatrix(file), 1))
    assert "is 1," in cli("constant", file, "--checks", "--terminals", "0,3").out
    assert "by mass is 1/2" in cli("constant", file, "--checks", "--masses", masses).out
    assert "is for graphs" in cli("constant", file, "--checks", "--largest-component").err
