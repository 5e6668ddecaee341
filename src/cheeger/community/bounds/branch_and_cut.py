"""Branch and cut: a relaxation is solved for each case, and its dual becomes a leaf."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np
from numpy.random import Generator

from cheeger.community.bounds.separation import WIDTH, star_keys
from cheeger.community.search.ensemble import best_of, evolve, scored
from cheeger.community.search.leiden import cycle
from cheeger.community.search.objective import Objective
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices
from cheeger.cuts.coarsening import Level, renumber
from cheeger.proofs.modularity_blocks import ModularityBlock, symmetric
from cheeger.proofs.modularity_linear import LinearProof, Multipliers

VIOLATION = 1e-4
"""How far x must be from a limit, or from 0 and 1, for that to count."""

_MOST_CASES = 4000
_MOST_MULTIPLIERS = 1_000_000  # in all the leaves, which are most of the certificate


@dataclass
class Case:
    """Some pairs held apart or together, with the best weights of stars known for that.

    A relaxation may leave its last `x`, from which the children start.
    """

    fixed: dict[int, int] = field(default_factory=dict)
    excess: float = np.inf
    stars: Indices = field(default_factory=lambda: np.empty((0, WIDTH), np.int32))
    weights: Floats = field(default_factory=lambda: np.empty(0))
    x: Floats | None = None
    pair: int = -1
    children: tuple["Case", ...] = ()


def branch(
    block: ModularityBlock,
    root: Case,
    tighten: Callable[[Case], Floats | None],
    rng: Generator,
    run: Run,
) -> Indices | None:
    """Grow a tree of cases under `root`, until a partition turns up that beats the anchor.

    `tighten` lowers the excess of a case, and returns the relaxation's x unless that settles it.
    """
    gains, numbers = np.abs(block.coefficients()), count(1)
    waiting, stored = [(-root.excess, 0, root)], len(root.weights)
    for _ in range(_MOST_CASES):
        if not waiting or stored > _MOST_MULTIPLIERS or run.expired:
            break
        case = heapq.heappop(waiting)[2]
        stored -= len(case.weights)
        x = tighten(case)
        stored += len(case.weights)
        if x is not None and (found := better_partition(block, x, rng, run)) is not None:
            return found
        if x is not None and fractionality(x).any():
            pair = int((fractionality(x) * (gains + 1e-4 * gains.max())).argmax())
            children = tuple(replace(case, fixed=case.fixed | {pair: side}) for side in (0, 1))
            case.pair, case.children, stored = pair, children, stored + len(case.weights)
            for child in children:
                heapq.heappush(waiting, (-child.excess, next(numbers), child))
        case.x = None
    return None


def better_partition(
    block: ModularityBlock, x: Floats, rng: Generator, run: Run, generations: int = 0
) -> Indices | None:
    """Round x, improve that, and recombine for some `generations`. Return what beats the anchor."""
    level = Level(block.csr, block.total * np.column_stack([block.out, block.into]))
    objective = Objective(block.total, block.resolution, block.limit)
    # Put each vertex with the first that it is mostly with.
    mostly = symmetric(x, block.size) + np.eye(block.size) > 0.5
    found, rounded = [block.anchor], mostly.argmax(axis=1).astype(np.int32)
    if renumber(rounded) <= (block.limit or block.size):
        found += [rounded, cycle(level, rounded, objective, rng, run)]
    if generations:
        start = best_of([scored(level, community, objective, run) for community in found])
        found.append(evolve(level, start, objective, rng, run, generations).community)
    gains, anchored = block.coefficients(), block.together()
    leads = [gains @ (block._replace(anchor=one).together() - anchored) for one in found]
    return found[int(np.argmax(leads))] if max(leads) > block.rounding else None


def fractionality(x: Floats) -> Floats:
    """Return how far each pair is from decided."""
    distance = np.minimum(x, 1 - x)
    return np.where(distance > VIOLATION, distance, 0)


def as_proof(root: Case, nudged: bool) -> LinearProof:
    """List the tree in preorder, with each star of its leaves once."""
    splits, leaves, pending = [], [], [root]
    while pending:
        case = pending.pop()
        splits.append(case.pair)
        pending += reversed(case.children)
        if not case.children:
            leaves.append(case)
    stars = np.vstack([leaf.stars for leaf in leaves])
    stars = stars[:, : 1 + np.count_nonzero((stars[:, 1:] >= 0).any(axis=0))]
    _, firsts, places = np.unique(star_keys(stars), return_index=True, return_inverse=True)
    rows = np.split(places.astype(np.int32), np.cumsum([len(leaf.weights) for leaf in leaves[:-1]]))
    multipliers = tuple(map(Multipliers, rows, (leaf.weights for leaf in leaves)))
    return LinearProof(stars[firsts], np.array(splits), multipliers, nudged)
