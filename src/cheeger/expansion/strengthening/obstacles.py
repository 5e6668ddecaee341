"""Why a target is out of reach: the first limit that rules it out, and a cut that shows it."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fractions import Fraction

import numpy as np

from cheeger.core.run import Run
from cheeger.core.text import counted, listed
from cheeger.core.types import Label, Mask
from cheeger.expansion.strengthening.branch_and_cut import BranchAndCut
from cheeger.expansion.strengthening.plans import affordable
from cheeger.expansion.strengthening.pool import CutPool
from cheeger.proofs.augmentation import Augmentation, Limit
from cheeger.proofs.covering import Covering

_EFFORT = 2  # to show that fewer limits would do
_CUTS_TRIED = 30  # of each of two kinds, for one that is enough alone

LIMIT_NAMES = {
    Limit.PAIRS: "the pairs that may be joined",
    Limit.MAX_DEGREE: "the limit on degrees",
    Limit.MAX_EDGES: "the limit on edges",
    Limit.BUDGET: "the budget",
}


@dataclass(frozen=True)
class Obstacle:
    """What rules out a target.

    Attributes
    ----------
    limit
        ``"pairs"``, ``"max_degree"``, ``"max_edges"`` or ``"budget"``. It does so together with the
        limits before it in this list, whatever those after it are.
    cut
        A set that is below the target.
    needs, possible
        How many new edges must leave it (None if no number would do), and a number that these
        limits cannot pass. If that is enough, it takes several cuts together to show the obstacle.
    """

    limit: Limit
    cut: frozenset[Label]
    needs: int | None
    possible: int

    @classmethod
    def at(cls, task: Augmentation, limit: Limit, side: Mask, target: Fraction) -> Obstacle:
        """Measure a cut, in a task that has no limits after `limit`."""
        need, cut = task.needs(side, ~side)(target), task.problem.graph.labels_of(side)
        return cls(
            limit, frozenset(cut), need if need < task.n**2 else None, task.most_across(side)
        )

    @property
    def alone(self) -> bool:
        """Whether this one cut is enough to rule the target out."""
        return self.needs is None or self.needs > self.possible

    def describe(self) -> str:
        """Return the reason in a sentence."""
        cut = f"A set of {counted(len(self.cut), 'vertex', 'vertices')} ({listed(self.cut)})"
        if self.needs is None:
            return f"{cut} would stay too weak with a new edge to every other vertex."
        needs = f"{cut} needs {counted(self.needs, 'new edge')} to the rest"
        if self.alone:
            return f"{needs}, and can have at most {self.possible:,}."
        return f"{needs}, and with the other weak cuts that is more than can be had."


def find_obstacle(
    task: Augmentation, target: Fraction, bounding: BranchAndCut, pool: CutPool, run: Run
) -> tuple[Obstacle, Covering]:
    """Explain a target that `bounding` rules out, with a certificate for the obstacle's limits."""
    limits = [
        name for name in Limit if name is Limit.PAIRS or getattr(task.limits, name) is not None
    ]
    for limit in limits:
        looser = replace(task, limits=task.limits.up_to(limit))
        if limit is limits[-1]:
            break
        fewer = BranchAndCut(looser, target, pool)
        fewer.advance(_EFFORT, lambda t=looser: affordable(t), lambda _: False, run)  # type: ignore[misc]
        if fewer.estimate > affordable(looser):
            bounding = fewer
            break
    certificate = bounding.certificate()
    pool.aim_at(target)
    neediest = np.argsort(-pool.needs[: len(pool)], kind="stable")[:_CUTS_TRIED]
    sides = [cut.sides(task)[0] for cut in certificate.cuts[:_CUTS_TRIED]]
    sides += list(pool.signs[:, neediest].T > 0)
    found = (Obstacle.at(looser, limit, task.problem.lighter_side(side), target) for side in sides)
    best = max(found, key=lambda it: (it.alone, it.needs is not None, it.needs))
    return best, certificate
