"""Finding routings by multiplicative weights: each pass avoids what earlier ones have loaded."""

import math
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.core.adjacency import components, row_sums
from cheeger.core.errors import InputError
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats, Indices, Mask
from cheeger.cuts.flow import mirror_entries
from cheeger.expansion.approximation.shortest_paths import Metric
from cheeger.expansion.approximation.stages import (
    MARKS,
    PASS_ROOM,
    STAGES,
    Record,
    empty_record,
    empty_workspace,
    route_passes,
    stage_marks,
)
from cheeger.proofs.packing import pack
from cheeger.proofs.routing import Loads
from cheeger.proofs.sizes import SizeBound
from cheeger.proofs.staged_routing import BATCH_MARKS, StagedRouting

MOST_BYTES = 2**26
"""The size of one certificate, when packed."""

MOST_MARKS = 5 * MOST_BYTES
"""The bits that are sure to fit in that."""

_BATCH_PASSES = 16
_BATCH_WORK = BATCH_MARKS // PASS_ROOM // 4  # marks between two looks at the time
# From so many entries, two passes are made at once. Neither sees what the other loads, which costs
# little while passes are few.
_SIDE_BY_SIDE = 400_000
_SOFT_PASSES = 48  # until then, what holds a routing back is how narrow its flows are, not how long
_PROBE_EVERY = 4
_WINDOWS = 4  # how many of the latest calls a routing may reach back over
_LIGHTEST = 1e-60  # of the heaviest edge: this keeps all lengths finite
# A long step corrects a congested edge sooner, and makes the lengths noisier. It shrinks as the
# root of the congestion so far.
_STEP, _LONGEST_STEP = 8.0, 1.5


class _Window(NamedTuple):
    """The batches since some point, with the loads that their check gave and their size."""

    batches: list[StagedRouting]
    loads: Loads
    size: int

    def plus(self, later: "_Window") -> "_Window":
        """Return this window with some more batches."""
        batches, size = self.batches + later.batches, self.size + later.size
        return _Window(batches, self.loads.plus(later.loads), size)


class Router:
    """A resumable search for a routing, which checks each batch of passes as it is made.

    The graph must be connected, unless the cuts to be bounded have `least_mass` on each side.

    Attributes
    ----------
    bound
        What the check of `certificate` returns.
    """

    def __init__(
        self,
        csr: Csr,
        masses: Floats,
        random: np.random.Generator,
        least_mass: Fraction = Fraction(0),
    ) -> None:
        heaviest, total = csr.weights.max(), masses.sum()
        scaled = csr._replace(weights=np.maximum(csr.weights / heaviest, _LIGHTEST))
        self.metric = Metric(scaled, mirror_entries(csr), masses / total, 1 / scaled.weights)
        self.bound = SizeBound()
        self._csr, self._masses, self._least_mass, self._random = csr, masses, least_mass, random
        most_lost = 1 - float(least_mass) / total if least_mass else 0.0
        at_once = 2 if len(csr.indices) >= _SIDE_BY_SIDE else 1
        self._spaces = [empty_workspace(self.metric, most_lost) for _ in range(at_once)]
        self._degrees, drawn = row_sums(scaled), self.metric.masses
        if least_mass:  # only the heaviest component can have mass on both sides of every cut
            component = components(csr)[1]
            inside = component == np.bincount(component, masses).argmax()
            self._degrees, drawn = self._degrees * inside, drawn * inside
        self._mass_below, self._degree_below = drawn.cumsum(), self._degrees.cumsum()
        fitting = min(_BATCH_PASSES, _BATCH_WORK // stage_marks(csr))
        self._batch_size = at_once if at_once > 1 else max(1, fitting)
        self._windows: list[_Window] = []
        self._best: list[StagedRouting] = []
        self._passes, self._congestion = 0, 0.0  # the latter as the growth of the lengths shows it

    @property
    def estimate(self) -> float:
        """The bound on the ratio of the most even cuts."""
        return float(self.bound.half)

    @property
    def remoteness(self) -> Floats:
        """Each vertex's mean distance from the mass. What lies behind a bottleneck is remote."""
        return np.add.reduce([space.remoteness for space in self._spaces])

    @property
    def certificate(self) -> StagedRouting:
        """The best routing so far."""
        return StagedRouting(
            tuple(batch.batches[0] for batch in self._best),
            np.concatenate([batch.amounts for batch in self._best]),
            np.concatenate([batch.depths for batch in self._best]),
        )

    def start(self, run: Run) -> None:
        """Make one pass, from the vertex of greatest degree. `remoteness` is then from there."""
        root, probe = np.array([self._degrees.argmax()], np.int32), np.ones(1, np.bool_)
        self._route(root, probe, np.zeros(1), run, opens=True)
        self._choose_window()

    def advance(self, passes: int, run: Run) -> None:
        """Make so many more passes, from central roots."""
        for done in range(0, passes, self._batch_size):
            if run.expired:
                break
            count = min(passes - done, self._batch_size)
            probes = self._random.permutation(self._passes + np.arange(count)) % _PROBE_EVERY == 1
            roots = np.where(probes, self._draw(self._mass_below, count), self._central(count))
            self._route(roots, probes, np.zeros(count), run, done == 0)
        self._choose_window()

    def advance_from(self, roots: Indices, run: Run) -> None:
        """Make a pass to each of `roots`, with an amount in proportion to the root's mass."""
        for done in range(0, len(roots), self._batch_size):
            if run.expired:
                break
            some = roots[done : done + self._batch_size]
            probes = np.zeros(len(some), np.bool_)
            self._route(some, probes, self.metric.masses[some], run, done == 0)
        self._choose_window()

    @property
    def _step(self) -> float:
        return min(_LONGEST_STEP, _STEP / math.sqrt(self._congestion + 1))

    def _draw(self, cumulative: Floats, count: int) -> Indices:
        return cumulative.searchsorted((1 - self._random.random(count)) * cumulative[-1])

    def _central(self, count: int) -> Indices:
        """Draw roots by degree, each the least remote of 1, 2, 4, 8 or 16 entrants."""
        pool = self._draw(self._degree_below, 16 * count).reshape(count, 16)
        entrants = np.arange(16) < 2 ** self._random.integers(0, 5, (count, 1))
        return pool[np.arange(count), np.where(entrants, self.remoteness[pool], np.inf).argmin(1)]

    def _route(self, roots: Indices, probes: Mask, amounts: Floats, run: Run, opens: bool) -> None:
        """Make a batch of passes for each workspace, side by side from the same lengths."""
        if self._passes // _BATCH_PASSES != (self._passes + len(roots)) // _BATCH_PASSES:
            self._rescale()
        lengths, step = self.metric.lengths, self._step
        softness = min(1.0, _SOFT_PASSES / (self._passes + 1))
        seeds = self._random.integers(1, 2**30, len(self._spaces))
        parts = np.array_split(np.arange(len(roots)), min(len(roots), len(self._spaces)))

        def route(part: int) -> tuple[Floats, _Window | None]:
            metric, rows = self.metric._replace(lengths=lengths.copy()), parts[part]
            record = empty_record(self._csr, len(rows), int(seeds[part]))
            passes = roots[rows].astype(np.int32), probes[rows], amounts[rows]
            route_passes(metric, self._spaces[part], record, *passes, step, softness)
            return np.divide(metric.lengths, lengths, metric.lengths), self._checked(record, run)

        self._passes += len(roots)
        for growth, batch in run.map(route, range(len(parts))):
            lengths *= growth
            if batch:
                self._add(batch, opens)
                opens = False

    def _checked(self, record: Record, run: Run) -> _Window | None:
        marks, stages = int(record.counts[MARKS]), record.counts[STAGES]
        if not stages:
            return None
        packed = (pack(np.packbits(record.marks[:marks])),)
        batch = StagedRouting(packed, record.amounts[:stages].copy(), record.depths[:stages].copy())
        loads = batch.loads(self._csr, self._masses, run.unlimited())
        return _Window([batch], loads, len(packed[0]))

    def _add(self, batch: _Window, opens: bool) -> None:
        """Add a batch to each window. It may open a new one."""
        if any(window.size + batch.size > MOST_BYTES for window in self._windows):
            self._choose_window()
        self._windows = [
            window
            for window in self._windows[-_WINDOWS + opens :]
            if window.size + batch.size <= MOST_BYTES
        ]
        for place, window in enumerate(self._windows):  # one by one, since loads are large
            self._windows[place] = window.plus(batch)
        if opens or not self._windows:
            self._windows.append(batch)

    def _rescale(self) -> None:
        """Bring the mean of length times weight to 1, and raise the least to a share of that.

        An edge that had become far shorter could be overloaded for long before that showed.
        """
        lengths, weights = self.metric.lengths, self.metric.csr.weights
        lengths *= weights
        mean = lengths.mean()
        np.maximum(lengths, mean / (20 + 2 * self._congestion), out=lengths)
        lengths /= weights
        lengths /= mean
        for space in self._spaces:
            space.rescale(1 / mean)
        self._congestion += max(math.log(mean), 0) / self._step

    def _choose_window(self) -> None:
        """Choose how far back the routing reaches: early passes were made on worse lengths."""
        for window in reversed(self._windows):
            bound = window.loads.bound(self._csr, self._masses, self._least_mass)
            if not self._best or bound.half > self.bound.half * Fraction(1001, 1000):
                self.bound, self._best = bound, window.batches


def route_all_pairs(csr: Csr, masses: Floats, run: Run, passes: int = 2048) -> StagedRouting | None:
    """Route between all pairs of a connected graph, in about so many passes or one a vertex.

    It proves twice the ratio for tiny sets as for halves. If the time or `MOST_MARKS` allow only
    some of the roots, it proves one ratio for all sizes. If they allow none, return None.
    """
    if components(csr)[0] != 1:
        raise InputError("a routing needs a connected graph")
    random = run.random()
    router, sources = Router(csr, masses, random), np.flatnonzero(masses).astype(np.int32)
    turns, best = max(1, passes // len(sources)), None
    for repeats in [turns // 8, turns // 4, turns // 2] if turns >= 8 else [turns]:
        roots = np.concatenate([random.permutation(sources) for _ in range(repeats)])
        router.advance_from(roots[: max(1, MOST_MARKS // stage_marks(csr))], run)
        if router.bound.half and not (best and run.expired):
            best = router.certificate
    return best
