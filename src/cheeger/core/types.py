"""Type aliases. Kernels see one dtype for each kind of array, so that each compiles once."""

from collections.abc import Hashable
from fractions import Fraction
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.int32]
Integers: TypeAlias = NDArray[np.int64]
Mask: TypeAlias = NDArray[np.bool_]

Label: TypeAlias = Hashable
"""A vertex as the user names it."""

Number: TypeAlias = Fraction | float
"""A value that is a `Fraction` where weights are integers."""

Weight: TypeAlias = str | bool | None
"""Which weights count: those that the input has (True), a named attribute or column, or none."""


class Csr(NamedTuple):
    """A symmetric adjacency matrix with no diagonal, as kernels take it.

    The neighbours of vertex v are ``indices[indptr[v]:indptr[v + 1]]``.
    """

    indptr: Indices
    indices: Indices
    weights: Floats
