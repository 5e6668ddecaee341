"""Sparse matrices as ``scipy.sparse.save_npz`` stores them."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

from cheeger.core.errors import InputError
from cheeger.io.edges import Edges
from cheeger.io.limits import check_size, check_swelling, check_vertices
from cheeger.io.matrices import matrix_edges, well_formed
from cheeger.io.options import Options
from cheeger.io.source import Source


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read an adjacency matrix."""
    edges = matrix_edges(load_matrix(source))
    edges.labels = list(map(str, edges.labels))
    yield edges


def load_matrix(source: Source) -> Any:
    """Return the sparse matrix of an archive."""
    try:
        return _load(source.read())
    except InputError:
        raise
    except Exception as error:  # zipfile, NumPy and SciPy each fail in many ways of their own
        raise InputError(f"the archive is cut short or damaged ({error})") from None


def _load(content: bytearray) -> Any:
    from scipy.sparse import load_npz

    file = io.BytesIO(content)
    with zipfile.ZipFile(file) as archive:
        if "format.npy" not in archive.namelist():
            raise InputError("the archive holds no SciPy sparse matrix; unpack it first")
        size = sum(member.file_size for member in archive.infolist())
    check_swelling(len(content), size)
    check_size(size)
    file.seek(0)
    matrix = load_npz(file)  # which never unpickles
    check_vertices(max(matrix.shape), size)
    return well_formed(matrix)
