"""A set with the part μ of the volume leaks at least λ₂μ(1 − μ) of it: the spectral bounds."""

from dataclasses import dataclass

import numpy as np

from cheeger.core.rounding import lowered
from cheeger.core.run import Run
from cheeger.core.types import Csr, Floats
from cheeger.proofs.bound import Bound
from cheeger.proofs.hints import Hints
from cheeger.proofs.modularity_blocks import BlockProof, ModularityBlock
from cheeger.proofs.second_eigenvalue import SecondEigenvalue, second_eigenvalue_bound
from cheeger.proofs.small_sets import SetBound, SmallSetProblem


@dataclass(frozen=True, eq=False)
class _StoredGap:
    """An estimate of λ₂ or, if `randomised`, a level that the randomised test must confirm."""

    gap: float
    randomised: bool = False

    def _second_eigenvalue(self, csr: Csr, volumes: Floats, hints: Hints, run: Run) -> Bound:
        if self.randomised:
            return SecondEigenvalue(self.gap, proved=False).check((csr, volumes), hints, run)
        return second_eigenvalue_bound(csr, volumes, self.gap, hints, run)


class SpectralProof(_StoredGap, BlockProof):
    """Every community of a block leaks."""

    kind = "modularity-spectral"

    def check(self, block: ModularityBlock, hints: Hints, run: Run, /) -> Bound:
        """Bound the eigenvalue, and then the excess."""
        return self.given(block, self._second_eigenvalue(block.csr, block.volumes, hints, run))

    @staticmethod
    def given(block: ModularityBlock, gap: Bound) -> Bound:
        """Take the better of the two extreme spreads of volume, given a bound on λ₂."""
        share, most = block.shares.sum(), min(block.limit or block.size, block.size)
        one_community = block.resolution * share**2
        least_loss = min(one_community, gap.value * share * (1 - 1 / most) + one_community / most)
        return Bound(block.excess_over(least_loss), gap.guarantee)


class SpectralBound(_StoredGap, SetBound):
    """A set with the part μ of the volume has conductance at least λ₂·max(μ, 1 − μ)."""

    kind = "small-set-spectral"

    def check(self, problem: SmallSetProblem, hints: Hints, run: Run, /) -> Bound:
        """Bound the eigenvalue, and then the conductance."""
        graph = problem.graph
        return self.given(problem, self._second_eigenvalue(graph.csr, graph.degrees, hints, run))

    @staticmethod
    def given(problem: SmallSetProblem, gap: Bound) -> Bound:
        """Bound μ by the largest degrees, given a bound on λ₂."""
        degrees, entries = problem.graph.degrees, len(problem.graph.csr.indices)
        rest = np.sort(degrees)[: -problem.max_size].sum() / degrees.sum()
        least = lowered(gap.value * max(rest, 0.5), 7 * (entries + len(degrees)))
        return Bound(least, gap.guarantee)
