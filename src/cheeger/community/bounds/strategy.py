"""Which bounds to try on each block, and for how long."""

from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from cheeger.community.bounds.branch_and_cut import branch
from cheeger.community.bounds.dual_ascent import ascend
from cheeger.community.bounds.semidefinite import relax
from cheeger.community.bounds.separation import WIDTH
from cheeger.community.search.objective import posed, score
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.cuts.coarsening import project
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
from cheeger.proofs.modularity_linear import LinearProof
from cheeger.proofs.second_eigenvalue import SecondEigenvalue

_TINY = 30  # vertices: go straight to branching
_ALWAYS_BRANCHED, _LARGEST_BRANCHED = 70, 260
_LARGEST_SEMIDEFINITE = 600
_NARROW = 0.02  # of the block's share of the volume: branching may close a gap like this
_NEGLIGIBLE = 1e-200  # an excess this small is left as it is: its terms would underflow
_PORTABLE = 1e-9  # another machine's check rounds differently, and must still reach the bound
_SOLVING = 0.9  # of a stage's time; the rest is for checking what it found


def prove(
    problem: ModularityProblem,
    community: Indices,
    rng: Generator,
    run: Run,
    enough: float = -np.inf,
) -> tuple[ModularityCertificate, Bound, Indices]:
    """Bound the modularity, until the bound meets the partition or falls below `enough`.

    The certificate's own partition is returned too, since it may beat the one given.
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
        run.report("bounding", value, others + excess)

    for number in unsettled.tolist():
        if upper < enough or run.expired:
            break
        share = 1 if number == unsettled[-1] else np.clip(plain[number] / waiting, 0.3, 0.8)
        block, others = reduction.block(number, anchor), upper - plain[number]
        search = _BlockSearch(block, plain[number], rng, run.share(share), partial(report, others))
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
    ) -> None:
        self.block, self.excess, self.rng, self.run = block, excess, rng, run
        self.best: tuple[BlockProof, Bound] | None = None
        self._report: Callable[[], None] = lambda: report(self.excess)
        self._stars, self._narrow = np.empty((0, WIDTH), np.int32), False

    def narrow(self, enough: float) -> None:
        """Try each bound that fits, cheapest first, until the excess is nil or below `enough`."""
        stages = [self._spectral, self._ascent, self._semidefinite, self._branching]
        for stage in stages[-1:] if self.block.size <= _TINY else stages:
            if self.excess > max(0.999 * self.block.step, enough) and not self.run.expired:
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
        if self.block.size <= LARGEST_DENSE:
            run = self._stage(0.7 if self.block.size <= _LARGEST_SEMIDEFINITE else 0.9)
            proof = ascend(self.block, run, self._report)
            if len(proof.stars) or not run.timed_out:  # else it is only the plain bound
                self._stars = proof.stars
                self._narrow = self._offer(proof) < _NARROW * self.block.shares.sum()

    def _branches(self) -> bool:
        return self.block.size <= (_LARGEST_BRANCHED if self._narrow else _ALWAYS_BRANCHED)

    def _semidefinite(self) -> None:
        if self.block.size <= _LARGEST_SEMIDEFINITE and not self._narrow:
            self._offer(relax(self.block, self._stage(0.3 if self._branches() else 1)))

    def _branching(self) -> None:
        while self._branches() and not self.run.expired:
            outcome = branch(self.block, self._stars, self.rng, self._stage(1), self._report)
            if isinstance(outcome, LinearProof):
                self._offer(outcome)
                return
            self.block = self.block._replace(anchor=outcome)
            if self.best is not None:  # its bound was counted from the old anchor
                proof, self.best, self.excess = self.best[0], None, np.inf
                self._offer(proof)
