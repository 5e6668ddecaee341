"""Which bounds to try on each block, and for how long."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import partial
from itertools import chain

import numpy as np
from numpy.random import Generator

from cheeger.community.bounds import hubs, low_rank
from cheeger.community.bounds.branch_and_cut import Case, as_proof, better_partition, branch
from cheeger.community.bounds.dual_ascent import Ascent, SemidefiniteAscent
from cheeger.community.bounds.race import Attempt, race
from cheeger.community.bounds.simplex import StarProgram
from cheeger.community.search.objective import posed, score
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.cuts.coarsening import project
from cheeger.linalg.blas import algebra_threads
from cheeger.linalg.eigen import lowest_eigenpairs
from cheeger.linalg.hints import HINTS
from cheeger.proofs.bound import Bound
from cheeger.proofs.definite import LARGEST_DENSE
from cheeger.proofs.leakage import SpectralProof
from cheeger.proofs.modularity import ModularityProblem
from cheeger.proofs.modularity_blocks import (
    BlockProof,
    ModularityBlock,
    ModularityCertificate,
    Reduction,
    bound_without_blocks,
    total_bound,
)
from cheeger.proofs.modularity_linear import nudge
from cheeger.proofs.second_eigenvalue import SecondEigenvalue

_TINY = 30  # vertices: go straight to branching
_ALWAYS_SIMPLEX, _LARGEST_SIMPLEX = 70, 260
_LARGEST_SEMIDEFINITE = 600
_LARGEST_LEAN = 1500  # vertices, for the linear relaxation: it holds about 80 bytes for each pair
# Of the block's share of the volume: gaps that branching may close, and that it should soon close.
_NARROW, _VERY_NARROW = 0.02, 0.003
_FOR_SMALL_BLOCKS = 0.2  # of the time, at least
_GENERATIONS = 80  # in search of a better anchor, which take about as long as the ascent
_NEGLIGIBLE = 1e-200  # an excess this small is left as it is: its terms would underflow
_PORTABLE = 1e-9  # another machine's check rounds differently, and must still reach the bound
_RANGE = 1e12  # the race needs a penalty within this factor of 1, for single precision
_SOLVING, _RACING = 0.9, 0.95  # of a stage's time; the rest is for checking what it found


def prove(
    problem: ModularityProblem,
    community: Indices,
    rng: Generator,
    run: Run,
    enough: float = -np.inf,
    lean: bool = False,
) -> tuple[ModularityCertificate, Bound, Indices]:
    """Bound the modularity, until the bound meets the partition or falls below `enough`.

    The certificate's own partition is returned too, since it may beat the one given. A `lean`
    search leaves out the linear relaxation of large blocks, which needs much memory and time.
    """
    if (bound := bound_without_blocks(problem)) is not None:
        return ModularityCertificate(community, ()), bound, community
    level, objective = posed(problem)
    reduction, order = Reduction(problem), problem.graph.degrees.argsort(kind="stable")
    # Each group follows its heaviest vertex.
    anchor = project(community[order], reduction.group[order], len(reduction.volumes))
    anchor = reduction.within_blocks(anchor)
    plain = reduction.plain_excess(anchor)
    value = score(level, anchor[reduction.group], objective, run)
    unsettled = np.flatnonzero(plain > max(0.999 * float(reduction.step), _NEGLIGIBLE))
    unsettled = unsettled[(-plain[unsettled]).argsort(kind="stable")]
    upper, waiting, proofs, bounds = value + plain.sum(), plain[unsettled].sum(), [], {}

    def report(others: float, excess: float) -> None:
        if run.watched and math.isfinite(value + others + excess):
            interval = (float(problem.quality(Fraction(end))) for end in (value, others + excess))
            run.report("bounding", *interval)

    # A large block uses all the time that it is given, so it waits for the others.
    numbers, early = unsettled.tolist(), run
    if numbers and reduction.sizes[numbers[0]] > _LARGEST_SEMIDEFINITE:
        early = run.share(max(_FOR_SMALL_BLOCKS, 1 - plain[numbers[0]] / waiting))
        numbers.append(numbers.pop(0))
        waiting -= plain[numbers[-1]]
    for number in numbers:
        own = run if number == numbers[-1] else early
        if upper < enough or own.expired:
            continue
        if number != numbers[-1]:
            own = own.share(np.clip(plain[number] / waiting, 0.3, 0.8))
        block, others = reduction.block(number, anchor), upper - plain[number]
        search = _BlockSearch(block, plain[number], rng, own, partial(report, others), lean)
        search.narrow(enough - others)
        upper, waiting = others + search.excess, waiting - plain[number]
        if search.block is not block:
            anchor[reduction.block_of == number] = anchor.max() + 1 + search.block.anchor
        if search.best is not None:
            proofs.append((number, search.best[0]))
            bounds[number] = search.best[1]
    anchor = reduction.within_blocks(anchor)
    bound = total_bound(reduction, anchor, bounds, _PORTABLE)
    return ModularityCertificate(anchor, tuple(proofs)), bound, anchor[reduction.group]


class _BlockSearch:
    """The `best` proof so far about one block, with its bound, and the least `excess` known."""

    def __init__(
        self,
        block: ModularityBlock,
        excess: float,
        rng: Generator,
        run: Run,
        report: Callable[[float], None],
        lean: bool = False,
    ) -> None:
        self.block, self.excess, self.rng, self.run = block, excess, rng, run
        self.best: tuple[BlockProof, Bound] | None = None
        self._report: Callable[[], None] = lambda: report(self.excess)
        self.enough = 0.0
        self._largest_linear = _LARGEST_LEAN if lean else LARGEST_DENSE
        self._root = Case()
        self._linear: Ascent | None = None

    def narrow(self, enough: float) -> None:
        """Try each bound that fits, cheapest first, until the excess is nil or below `enough`."""
        self.enough = max(0.999 * self.block.step, enough)
        if self.block.size <= _TINY:
            self._try(self._branching)
            return
        self._try(self._spectral)
        # From here the products are small, and threads would only make their rounding vary.
        with algebra_threads(self.run.share(threads=1)):
            if self.block.size <= _LARGEST_SEMIDEFINITE:
                self._try(self._ascent, self._semidefinite, self._branching)
            elif self.block.size <= self._largest_linear:
                self._try(self._ascent_beside_race)
            else:
                self._try(self._race_alone)

    def _try(self, *stages: Callable[[], None]) -> None:
        for stage in stages:
            if self.excess > self.enough and not self.run.expired:
                stage()

    def _offer(self, proof: BlockProof, bound: Bound | None = None) -> float:
        """Keep a proof if it is the best. Checking costs far less than finding, so has no limit."""
        bound = bound or proof.check(self.block, HINTS, self.run.unlimited())
        if bound.value < self.excess:
            self.best, self.excess = (proof, bound), float(bound.value)
        self._report()
        return float(bound.value)

    def _stage(self, fraction: float) -> Run:
        return self.run.share(_SOLVING * fraction)

    def _spectral(self) -> None:
        csr, volumes = self.block.csr, self.block.volumes
        if not volumes.all():
            return
        run = self._stage(0.2 if self.block.size <= LARGEST_DENSE else 1)
        estimate = lowest_eigenpairs(csr, 1, volumes, tol=1e-4, run=run.share(0.5)).values[0]
        found, gap = SecondEigenvalue.find(csr, volumes, estimate, HINTS, run)
        proof = SpectralProof(found.estimate, not found.proved)
        self._offer(proof, proof.given(self.block, gap))

    def _ascent(self) -> None:
        self._linear = Ascent(self.block)
        x = self._linear.tighten(self._root, self._stage(0.7), self._report)
        self._offer(as_proof(self._root, nudged=False))
        if x is not None and self.block.size > _ALWAYS_SIMPLEX:  # the gap may be the anchor's fault
            run = self.run.share(0.3, quiet=True)
            if (found := better_partition(self.block, x, self.rng, run, _GENERATIONS)) is not None:
                self._move_anchor(found)

    def _semidefinite(self) -> None:
        if not self._within(_NARROW if self._suits_simplex() else _VERY_NARROW):
            ascent, case = SemidefiniteAscent(self.block), Case()
            ascent.tighten(case, self._stage(0.4 if self._branches() else 0.9), self._report)
            self._offer(ascent.proof(case))

    def _branching(self) -> None:
        while self._branches() and not self.run.expired:
            run, simplex = self._stage(1), self._suits_simplex()
            if simplex or self._linear is None:
                program = StarProgram(self.block, self._root.stars, run)
                root, tighten = (
                    Case(stars=program.stars[:0]),
                    partial(program.tighten, report=self._report),
                )
            else:
                root = replace(self._root)
                tighten = partial(self._linear.tighten, run=run, report=self._report)
            if (found := branch(self.block, root, tighten, self.rng, run)) is None:
                self._offer(as_proof(root, nudged=simplex))
                return
            self._move_anchor(found)

    def _within(self, gap: float) -> bool:
        return bool(self._root.excess < gap * (self.block.out + self.block.into).sum() / 2)

    def _suits_simplex(self) -> bool:
        """The ascent is far faster, but knows no limit and cannot settle ties of real weights."""
        needed = self.block.limit or nudge(self.block)
        return self.block.size <= (_LARGEST_SIMPLEX if needed else _ALWAYS_SIMPLEX)

    def _branches(self) -> bool:
        return self.block.size <= _ALWAYS_SIMPLEX or self._within(_NARROW)

    def _move_anchor(self, anchor: Indices) -> None:
        """Take a better partition, and count every excess from it."""
        last, self.block = self.block.together(), self.block._replace(anchor=anchor)
        if self._linear is not None:
            gain = float(self._linear.gains @ (self.block.together() - last))
            self._linear.anchored += gain
            self._root.excess -= gain
        if self.best is not None:
            proof, self.best, self.excess = self.best[0], None, np.inf
            self._offer(proof)

    def _race(self) -> Iterator[Attempt]:
        """Yield better and better attempts by the methods that list no pairs."""
        block, run, streams = self.block, self.run.share(_RACING), self.rng.spawn(2)
        if 1 / _RANGE < block.resolution * block.shares.sum() ** 2 < _RANGE:
            methods = {
                low_rank.raise_rank(block, streams[0], run): low_rank.GROWTH,
                hubs.gather_at_hubs(block, streams[1], run): hubs.GROWTH,
            }
            yield from race(methods, self.excess, self.enough)

    def _race_alone(self) -> None:
        unchecked = []
        for attempt in self._race():
            if attempt.bound is None:
                unchecked = [attempt]
                self._report()
            else:
                self._offer(attempt.proof(), attempt.bound)
        self._offer_best(unchecked)

    def _ascent_beside_race(self) -> None:
        """Give each a thread, since neither is always the better. They report nothing meanwhile."""

        def ascent() -> Iterator[Attempt]:
            run = self._stage(1 if self.run.threads > 1 else 0.6)
            Ascent(self.block).tighten(self._root, run, lambda: None)
            proof = as_proof(self._root, nudged=False)
            bound = proof.check(self.block, HINTS, run.unlimited())
            yield Attempt(float(bound.value), lambda: proof, bound)

        self._offer_best(chain(*self.run.map(list, [ascent(), self._race()])))

    def _offer_best(self, attempts: Iterable[Attempt]) -> None:
        for attempt in sorted(attempts, key=lambda one: one.excess):
            if attempt.excess < self.excess:
                self._offer(attempt.proof(), attempt.bound)
