"""What a clustering method is given."""

from typing import NamedTuple

import numpy as np

from cheeger.core.run import Run
from cheeger.core.types import Csr


class Job(NamedTuple):
    """A graph to split into k clusters. It has at most k components, and no isolated vertex.

    A set of fewer vertices than `floor` is a group of outliers, and no cluster.
    """

    csr: Csr
    k: int
    floor: float
    rng: np.random.Generator
    threads: int
    run: Run

    @property
    def n(self) -> int:
        """The number of vertices."""
        return len(self.csr.indptr) - 1
