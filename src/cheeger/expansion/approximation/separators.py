"""Vertex expansion in large graphs: take out a separator, and gather the pieces."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

import numpy as np

from cheeger.core.adjacency import components, induced, row_of_entries
from cheeger.core.errors import ConvergenceError
from cheeger.core.kernel import kernel
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.expansion.approximation.schedule import Approximation, may_start
from cheeger.expansion.approximation.spectral import find_spectral
from cheeger.expansion.approximation.vertex_routing import route_through_vertices
from cheeger.expansion.interval import Interval
from cheeger.proofs.bound import Bound
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.sizes import SizeBound
from cheeger.proofs.vertex_expansion import FromEdges, reweighted

_AT_ONCE = 400  # vertices: the spectrum takes milliseconds


class VertexApproximation:
    """Narrows a vertex expansion by a reweighted graph's edges, and by routing through vertices.

    Attributes
    ----------
    routings
        Each step offers a finer routing, and yields its work.
    """

    def __init__(self, interval: Interval) -> None:
        edges, self._interval = reweighted(interval.problem), interval
        self._edges = Interval(edges, edges.best_vertex(), interval.run.share(0.5, quiet=True))
        self.routings = route_through_vertices(interval)
        self._approximation = Approximation(self._edges)

    def start(self) -> None:
        """Find quick cuts and a first positive bound."""
        self._edges.offer_cut(self._interval.side)
        self._approximation.start()
        self._carry_over()
        if len(self._edges.side) <= _AT_ONCE:
            self._try_spectrum()

    def run(self, rounds: int | None = None) -> None:
        """Go on for some rounds, or for as long as that pays."""
        if not self._interval.finished:
            self._edges.offer_cut(self._interval.side)
            self._approximation.run(rounds)
            self._carry_over()
        if len(self._edges.side) > _AT_ONCE and rounds is None:
            self._try_spectrum()
        if not self._interval.finished:
            for _ in islice(self.routings, rounds):
                if self._interval.finished:
                    break

    def _try_spectrum(self) -> None:
        """Offer the spectral bound, which counts for twice what another bound on the edges does."""
        interval, edges = self._interval, self._edges.problem
        if not interval.finished:
            with np.errstate(all="ignore"), suppress(ConvergenceError, np.linalg.LinAlgError):
                spectral, sizes = find_spectral(edges.csr, edges.masses, interval.run.share(0.4))
                self._offer(FromEdges(spectral), sizes)

    def _offer(self, certificate: FromEdges, shown: Bound | SizeBound) -> None:
        bound = certificate.from_edges(self._interval.problem, self._edges.problem, shown)
        self._interval.offer_bound(certificate, bound)

    def _carry_over(self) -> None:
        interval, edges = self._interval, self._edges
        if edges.proof:
            self._offer(FromEdges(edges.proof[0]), edges.proof[1])
        sides = _separated_sets(interval.problem, edges.side)
        while not interval.settled and may_start(interval):
            if (side := next(sides, None)) is None:
                break
            interval.offer_cut(side)


def _separated_sets(problem: ExpansionProblem, side: Mask) -> Iterator[Mask]:
    """Yield sets behind the ends of a cut's edges, and behind the best single vertex."""
    csr = problem.csr
    yield _gather(problem, np.arange(len(side)) != _best_cut_vertex(problem))
    rows = row_of_entries(csr)
    crossing = side[rows] & ~side[csr.indices]
    inner, outer = rows[crossing], csr.indices[crossing]
    load = np.bincount(np.concatenate([inner, outer]), minlength=len(side))
    busier = np.where(load[inner] > load[outer], inner, outer)
    for separator in (inner, outer, busier):
        kept = np.ones(len(side), np.bool_)
        kept[separator] = False
        yield _gather(problem, kept)


def _best_cut_vertex(problem: ExpansionProblem) -> int:
    """Return the vertex whose loss leaves most mass outside the largest piece."""
    masses = problem.masses
    behind, largest = np.zeros((2, len(masses)))
    _hang_pieces(problem.csr, masses.copy(), np.zeros((4, len(masses)), np.int32), behind, largest)
    above = masses.sum() - masses - behind
    return int((behind + above - np.maximum(largest, above)).argmax())


@kernel
def _hang_pieces(csr: Csr, branch: Floats, work: Indices, behind: Floats, largest: Floats) -> None:
    """Add up, depth first, the branches that reach the root only through each vertex."""
    rank, low, parent, scanned = work[0], work[1], work[2], work[3]
    v, rank[0], low[0], ranked = 0, 1, 1, 1
    while v != 0 or scanned[0] < csr.indptr[1]:
        entry = csr.indptr[v] + scanned[v]
        if entry == csr.indptr[v + 1]:
            up = parent[v]
            low[up], branch[up] = min(low[up], low[v]), branch[up] + branch[v]
            if low[v] >= rank[up]:
                behind[up], largest[up] = behind[up] + branch[v], max(largest[up], branch[v])
            v = up
            continue
        u = csr.indices[entry]
        scanned[v] += 1
        if rank[u]:
            low[v] = min(low[v], rank[u])
        else:
            ranked += 1
            rank[u], low[u], parent[u], v = ranked, ranked, v, u


def _gather(problem: ExpansionProblem, kept: Mask) -> Mask:
    """Join components of the kept vertices, the heaviest first, up to half of the mass."""
    vertices = np.flatnonzero(kept).astype(np.int32)
    count, component = components(induced(problem.csr, vertices))
    masses = np.bincount(component, problem.masses[vertices], count)
    taken, room = np.zeros(count, np.bool_), float(problem.total_mass / 2)
    for piece in np.argsort(-masses, kind="stable").tolist():
        if masses[piece] <= room:
            taken[piece], room = True, room - masses[piece]
    side = np.zeros_like(kept)
    side[vertices] = taken[component]
    return side
