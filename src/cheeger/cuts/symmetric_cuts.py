"""Cuts that an automorphism keeps. They are few, and the best cut is often among them."""

from collections.abc import Iterator

import numpy as np

from cheeger.core.types import Mask
from cheeger.cuts.symmetry import orbits
from cheeger.cuts.tabu import tabu_search
from cheeger.proofs.contraction import quotient
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.symmetry import Permutations

_PRODUCTS, _POWERS = 12, 6  # of generators, and of each product: more reach rarer subgroups
_FACTORS = 20  # in a product, at least
_MOVES = 16  # of tabu search, for each cycle


def symmetric_cuts(
    problem: ExpansionProblem, symmetries: Permutations, random: np.random.Generator
) -> Iterator[Mask]:
    """Contract the cycles of some automorphisms, one of each cycle type, and cut what is left."""
    generators, n = np.array(symmetries), len(problem.counted)
    tried: set[bytes] = set()
    for product in range(_PRODUCTS):
        element = power = np.arange(n, dtype=np.int32)
        for generator in random.choice(generators, _FACTORS + product):
            element = element[generator]
        for _ in range(_POWERS):
            power = element[power]
            cycle = orbits(power[None])
            lengths = np.bincount(cycle)
            if 2 < len(lengths) < n and (kind := np.sort(lengths).tobytes()) not in tried:
                tried.add(kind)
                if np.count_nonzero((left := quotient(problem, cycle)).counted) > 1:
                    seed = int(random.integers(2**30))
                    yield tabu_search(left, _MOVES * len(lengths), seed)[cycle]
