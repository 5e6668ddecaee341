"""Which bounds to try on each block, and for how long."""

from typing import NamedTuple

import numpy as np

from cheeger.community.bounds.ascent import ascend
from cheeger.community.bounds.branching import branch
from cheeger.community.bounds.certificates import (
    LARGEST_DENSE,
    BlockProof,
    Bound,
    Excess,
    LinearProof,
    ModularityCertificate,
    SpectralProof,
    total_bound,
)
from cheeger.community.bounds.reduction import Block, Reduction
from cheeger.community.bounds.semidefinite import relax
from cheeger.community.bounds.stars import WIDTH
from cheeger.community.partitions import Problem
from cheeger.community.search.moves import Crew
from cheeger.core.run import Run
from cheeger.core.types import Indices
from cheeger.linalg.eigen import lowest_eigenpairs

_TINY = 30  # vertices: go straight to branching
_ALWAYS_BRANCHED, _LARGEST_BRANCHED = 70, 260
_LARGEST_SEMIDEFINITE = 600
_NARROW = 0.02  # of the block's share of the volume: branching may close a gap like this
_PAIRS_PER_SECOND = 2e6  # with less time than this allows, the ascent would not get going
_NEGLIGIBLE = 1e-200  # an excess this small is left as it is: its terms would underflow
_PORTABLE = 1 + 1e-9  # another machine's check rounds differently, and must still reach the bound
_SOLVING = 0.9  # of a stage's time; the rest is for checking what it found


class Proved(NamedTuple):
    """A bound, its certificate, and the certificate's partition, which may beat the one given."""

    bound: Bound
    certificate: ModularityCertificate
    community: Indices


def prove(problem: Problem, community: Indices, crew: Crew, enough: float = -np.inf) -> Proved:
    """Bound the modularity, until the bound meets the partition or falls below `enough`."""
    if not problem.objective.total:
        certificate = ModularityCertificate(community, ())
        return Proved(certificate.check(problem), certificate, community)
    reduction = Reduction(problem)
    anchor = reduction.within_blocks(reduction.restrict(community))
    plain, value = reduction.plain_excess(anchor), problem.value(anchor[reduction.group])
    unsettled = np.flatnonzero(plain > max(0.999 * float(reduction.step), _NEGLIGIBLE))
    provers: dict[int, _BlockProver] = {}
    upper, waiting = value + plain.sum(), plain[unsettled].sum()
    for number in unsettled[(-plain[unsettled]).argsort(kind="stable")].tolist():
        if crew.run.expired or upper < enough:
            break
        last = len(provers) == len(unsettled) - 1
        share = crew.run.share(1 if last else float(np.clip(plain[number] / waiting, 0.3, 0.8)))
        block, others = reduction.block(number, anchor), upper - plain[number]
        prover = _BlockProver(block, plain[number], crew._replace(run=share), value, others)
        prover.run(enough - others)
        provers[number], upper, waiting = (
            prover,
            others + prover.excess.amount,
            waiting - plain[number],
        )
        if prover.block is not block:
            anchor[reduction.vertices(number)] = anchor.max() + 1 + prover.block.anchor
            plain[number] = np.inf
    if np.isinf(plain).any():
        anchor = reduction.within_blocks(anchor)
        plain = reduction.plain_excess(anchor)
    proofs = {number: prover.proof for number, prover in provers.items() if prover.proof}
    excesses = {number: provers[number].excess for number in proofs}
    stated = {b: Excess(amount * _PORTABLE, how) for b, (amount, how) in excesses.items()}
    bound = total_bound(reduction, anchor, plain, stated)
    return Proved(
        bound, ModularityCertificate(anchor, tuple(proofs.items())), anchor[reduction.group]
    )


class _BlockProver:
    """The best proof so far about one block. `lower` and `others` only serve to report progress."""

    def __init__(self, block: Block, plain: float, crew: Crew, lower: float, others: float) -> None:
        self.block, self.crew, self._lower, self._others = block, crew, lower, others
        self.excess = Excess(plain)
        self.proof: BlockProof | None = None
        self._stars = np.empty((0, WIDTH), np.int32)
        self._linear_gap = np.inf

    def run(self, enough: float) -> None:
        """Try each bound that fits, cheapest first, until the excess is nil or below `enough`."""
        stages = [self._spectral, self._ascent, self._semidefinite, self._branching]
        for stage in stages[-1:] if self.block.size <= _TINY else stages:
            if (
                self.excess.amount > max(0.999 * self.block.step, enough)
                and not self.crew.run.expired
            ):
                stage()

    def _offer(self, proof: BlockProof) -> float:
        excess = proof.check(self.block)
        if excess.amount < self.excess.amount:
            self.proof, self.excess = proof, excess
        self._report()
        return excess.amount

    def _report(self) -> None:
        self.crew.run.report("bounding", self._lower, self._others + self.excess.amount)

    def _stage(self, fraction: float) -> Run:
        return self.crew.run.share(_SOLVING * fraction)

    def _fits_ascent(self) -> bool:
        n = self.block.size
        return n <= LARGEST_DENSE and n * n / 2 < _PAIRS_PER_SECOND * self.crew.run.remaining

    def _spectral(self) -> None:
        level, alone = self.block.level, not self._fits_ascent()
        with self._stage(1 if alone else 0.2) as run:
            pairs = lowest_eigenpairs(
                level.csr,
                1,
                level.volumes,
                tol=1e-4,
                threads=self.crew.threads,
                run=run.share(0.5),
            )
            self._offer(SpectralProof(float(pairs.values[0])))

    def _ascent(self) -> None:
        if self._fits_ascent():
            run = self._stage(0.7 if self.block.size <= _LARGEST_SEMIDEFINITE else 0.9)
            proof = ascend(self.block, run, self._report)
            self._stars = proof.stars
            self._linear_gap = self._offer(proof) / self.block.shares.sum()

    def _branches(self) -> bool:
        narrow = self._linear_gap < _NARROW
        return self.block.size <= (_LARGEST_BRANCHED if narrow else _ALWAYS_BRANCHED)

    def _semidefinite(self) -> None:
        if self.block.size <= _LARGEST_SEMIDEFINITE and self._linear_gap >= _NARROW:
            self._offer(relax(self.block, self._stage(0.3 if self._branches() else 1)))

    def _branching(self) -> None:
        while self._branches() and not self.crew.run.expired:
            crew = self.crew._replace(run=self._stage(1))
            outcome = branch(self.block, self._stars, crew, self._report)
            if isinstance(outcome, LinearProof):
                self._offer(outcome)
                return
            self.block = self.block._replace(anchor=outcome)
            if self.proof is not None:
                self.excess = self.proof.check(self.block)
