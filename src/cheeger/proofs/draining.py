"""The draining certificate: one flow carries all the outlying mass into a well-connected core."""

from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from cheeger.core.adjacency import induced
from cheeger.core.errors import InputError
from cheeger.core.kernel import kernel
from cheeger.core.result import Guarantee
from cheeger.core.rounding import EPSILON, TINY, lowered, raised, round_down
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Mask
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.packing import unpack
from cheeger.proofs.sizes import BoundBySize, for_exact_graph


@dataclass(frozen=True, eq=False)
class Draining(LowerBound):
    """Each vertex outside the core sends α times its mass into it, and the core keeps what it gets.

    The part of a set's mass that drains out of it pays α for each unit. The part that ends in the
    set pays by the core's own edges, which the flow leaves alone.

    Attributes
    ----------
    core
        A packed mask of the core's vertices, one byte for each vertex.
    flows
        The packed flow on each edge (u, v) with u < v, from u to v, in the order of the rows.
    inner
        The certificate for the core's edges and final masses. A single vertex needs none.
    """

    kind = "draining"

    core: str
    flows: str
    inner: BoundBySize | None = None

    @property
    def guarantee(self) -> Guarantee:
        """How far the outcome of `check` can be trusted."""
        return Guarantee.PROVED if self.inner is None else self.inner.guarantee

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        if self.inner is None:
            return "draining to one vertex"
        return f"draining to a core, and {self.inner.argument} inside it"

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        """Return the lesser of the flow's rate and the core's bound."""
        csr, masses = problem.csr, problem.masses
        core = unpack(self.core, np.uint8, len(masses)) != 0
        flows = unpack(self.flows, np.float64, len(csr.indices) // 2)
        if len(core) != len(masses) or 2 * len(flows) != len(csr.indices):
            raise InputError("the draining flow does not fit this graph")
        sums = np.zeros((len(masses), 3))
        if not _add_outflows(csr, core, flows, sums):
            raise InputError("the draining flow overfills an edge, or uses one inside its core")
        sent = _least_outflows(csr, sums)
        sources, idle = ~core & (masses > 0), ~core & (masses == 0)
        if not sources.any():
            return Fraction(0)
        with np.errstate(over="ignore"):
            rate = lowered((sent[sources] / masses[sources]).min(), 1)
        if rate and np.count_nonzero(core) != 1:
            final = _final_masses(masses[core], sent[core], round_down(rate))
            if self.inner is None or final is None:
                return Fraction(0)
            inside = induced(csr, np.flatnonzero(core).astype(np.int32))
            rate = min(rate, self.inner.by_size(inside, final, hints, run).half)
        # Flow that rounding leaves at vertices without mass is charged to the lightest set.
        stuck = -sent[idle & (sent < 0)].sum()
        if stuck:
            rate -= raised(stuck, len(masses)) / Fraction(masses[masses > 0].min())
        return for_exact_graph(problem, max(rate, Fraction(0)))


def _final_masses(own: Floats, sent: Floats, rate: float) -> Floats | None:
    """Bound from above what each vertex of the core ends with. None if that is 0 or overflows."""
    with np.errstate(all="ignore"):
        gained = -sent / rate
        margin = 4 * EPSILON * (own + np.abs(gained)) + TINY * (sent != 0)
        final = np.maximum(own + gained + margin, 0.0)
        return final if 0 < final.sum() < np.inf else None


def _least_outflows(csr: Csr, sums: Floats) -> Floats:
    """Bound each vertex's net outflow from below, given what `_add_outflows` found."""
    rounded, errors, sizes = sums.T
    net = rounded + errors
    margin = 2 * EPSILON * (np.abs(net) + np.diff(csr.indptr) * sizes)
    return net - margin - TINY * (sizes > 0)


@kernel
def _add_outflows(csr: Csr, core: Mask, flows: Floats, sums: Floats) -> bool:
    """Give each vertex its rounded net outflow, the sum of the rounding errors, and of their sizes.

    Each error is found exactly (Knuth's two-sum). Return whether the flow is allowed.
    """
    edge = 0
    for u in range(len(core)):
        for entry in range(csr.indptr[u], csr.indptr[u + 1]):
            v = csr.indices[entry]
            if v < u:
                continue
            flow = flows[edge]
            edge += 1
            if flow == 0:
                continue
            if not abs(flow) <= csr.weights[entry] or (core[u] and core[v]):
                return False
            for end, term in ((np.int32(u), flow), (v, -flow)):
                total = sums[end, 0] + term
                taken = total - sums[end, 0]
                error = (sums[end, 0] - (total - taken)) + (term - taken)
                sums[end, 0] = total
                sums[end, 1] += error
                sums[end, 2] += abs(error)
    return True
