"""Check matrices over GF(2), from arrays and files."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.checks import CheckGraph
from cheeger.core.errors import InputError
from cheeger.io.formats.checks import Entries, dense_entries, read_entries, sparse_entries
from cheeger.io.options import Options
from cheeger.io.source import opened

if TYPE_CHECKING:
    from scipy.sparse import csr_array


class CheckMatrix:
    r"""A matrix of 0s and 1s, whose constant is its boundary Cheeger constant mod 2.

    `constant`, `at_least`, `set_expansion`, `strengthen` and `verify` take it in place of a graph.
    The columns are the vertices, numbered from 0. The boundary of a set of them is the rows that
    meet it an odd number of times, and the constant is the least \|Hx mod 2\| / \|x\| over
    1 ≤ \|x\| ≤ n/2. Rows may have any weight, and each copy of a repeated row counts.

    Parameters
    ----------
    matrix
        A NumPy, galois or SciPy array, or a list of rows. Or a path, ``-`` or an open file, which
        may be compressed.
    format
        Of a file: ``matrix`` (one row a line), ``mtx``, ``alist`` or ``npz``. By default its
        content and its ending tell.
    encoding, separator, header, comments
        As for `read`.

    Attributes
    ----------
    graph
        The form in which the searches take it.

    Raises
    ------
    InputError
        If an entry is neither 0 nor 1. The message says which.

    Examples
    --------
    >>> import cheeger
    >>> checks = cheeger.CheckMatrix([[1, 1, 0, 0], [0, 1, 1, 0], [0, 0, 1, 1], [1, 1, 1, 1]])
    >>> checks
    <CheckMatrix with 4 rows and 4 columns>
    >>> cheeger.constant(checks).upper
    Fraction(1, 2)
    """

    graph: CheckGraph

    def __init__(
        self,
        matrix: Any,
        *,
        format: str | None = None,
        encoding: str | None = None,
        separator: str | None = None,
        header: bool | None = None,
        comments: bool | None = None,
    ) -> None:
        options = Options(format=format, separator=separator, header=header, comments=comments)
        if isinstance(matrix, CheckMatrix | CheckGraph):
            self.graph = matrix.graph if isinstance(matrix, CheckMatrix) else matrix
        elif isinstance(matrix, str | os.PathLike) or hasattr(matrix, "read"):
            with opened(matrix, encoding) as source:
                self.graph = read_entries(source, options).graph(source.name)
        else:
            self.graph = _entries(matrix).graph()

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return self.graph.rows.n_rows, self.graph.n_vertices

    @property
    def notices(self) -> tuple[str, ...]:
        """One line for each guess that was made in reading a file."""
        return self.graph.notices

    def to_scipy(self) -> csr_array:
        """Return the matrix in sparse form."""
        from scipy.sparse import csr_array

        indptr, indices = self.graph.rows
        return csr_array((np.ones(len(indices), np.int64), indices, indptr), self.shape, copy=True)

    def toarray(self) -> NDArray[np.int64]:
        """Return the matrix in dense form."""
        return self.to_scipy().toarray()

    def __repr__(self) -> str:
        return repr(self.graph)


def _entries(matrix: Any) -> Entries:
    sparse = sys.modules.get("scipy.sparse")
    if sparse is not None and sparse.issparse(matrix):
        return sparse_entries(matrix)
    if getattr(type(matrix), "characteristic", 2) != 2:  # galois gives each field a class
        raise InputError(f"a check matrix is taken mod 2, and this is over {type(matrix).name}")
    try:
        array = np.asarray(np.ma.filled(matrix, 0) if hasattr(matrix, "filled") else matrix)
    except ValueError:
        raise InputError("the rows of a check matrix must all have the same length") from None
    if array.ndim == 0:
        raise InputError(
            f"cannot take a {type(matrix).__name__} as a check matrix: give an array, a sparse "
            "matrix, a list of rows or a path"
        )
    return dense_entries(array)
