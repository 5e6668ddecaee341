"""The semidefinite certificate: a sum of squares and of products that no light set makes negative.

The proof is in docs/proofs/search.md.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.rounding import EPSILON, TINY
from cheeger.core.run import Run
from cheeger.core.types import Floats, Indices, Mask
from cheeger.proofs.bound import Bound
from cheeger.proofs.definite import dense_laplacian, least_eigenvalue_bound
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.hints import Hints
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.symmetry import Permutations, automorphisms, orbit

MAX_VERTICES = 300
"""Past this, the program takes longer than the other methods need to do better."""

LEAF = -1


class Branch(NamedTuple):
    """The sets that hold all of `inside` and none of `outside`."""

    inside: Mask
    outside: Mask

    def split(
        self, problem: ExpansionProblem, vertex: int, symmetries: Permutations
    ) -> tuple["Branch", "Branch"]:
        """Return the branches with a vertex, and without its whole orbit.

        The symmetries map any other set of this branch to one of the first.
        """
        generators, (inside, outside) = automorphisms(problem, symmetries), self
        if not (
            0 <= vertex < len(inside) and all((side[generators] == side).all() for side in self)
        ):
            raise InputError(
                "the certificate splits a branch by a vertex or symmetry that it lacks"
            )
        chosen, alike = np.arange(len(inside)) == vertex, orbit(generators, vertex)
        return Branch(inside | chosen, outside), Branch(inside, outside | alike)

    def is_empty(self, problem: ExpansionProblem) -> bool:
        """Whether the branch plainly has no set with mass enough, and at most half."""
        clash = bool((self.inside & self.outside).any())
        too_heavy = 2 * problem.mass(self.inside) > problem.total_mass
        most = problem.mass(~self.outside)
        return clash or too_heavy or most == 0 or most < problem.least_mass

    def variables(self) -> Floats:
        """Map 0/1 variables to vertices: one for all of `inside`, then one for each free vertex."""
        free = np.eye(len(self.inside))[:, ~(self.inside | self.outside)]
        return np.column_stack([self.inside, free]) if self.inside.any() else free


@dataclass(frozen=True, eq=False)
class Dual:
    """Multipliers that prove cut(x) >= level * mass(x) on one branch, up to an eigenvalue.

    Attributes
    ----------
    pairs
        On xᵢxⱼ >= 0, for i < j by rows.
    sizes
        On xᵢ (half − mass(x)) >= 0.
    triples, triangles
        On (xᵢ − xⱼ)(xᵢ − xₖ) >= 0, for each three entries i, j, k of `triples`.
    anchors
        On xᵢ(x₀ − 1) = 0, where the branch fixes x₀ at 1.
    floors
        For a bisection, on xᵢ (mass(x) − the least mass of a side) >= 0.
    """

    level: float
    pairs: Floats
    sizes: Floats
    triples: Indices
    triangles: Floats
    anchors: Floats
    floors: Floats | None = None

    def check(self, problem: ExpansionProblem, branch: Branch, run: Run) -> Bound:
        """Return a lower bound on the ratio of every light set in the branch."""
        variables, laplacian = branch.variables(), dense_laplacian(problem.csr)
        masses = problem.masses @ variables
        # A set's weight under `norms` is at most `spread` times its mass.
        massless = int(np.count_nonzero(masses == 0))
        norms = np.where(masses > 0, masses, masses[masses > 0].min() / max(massless, 1))
        spread = 2 if massless else 1

        rest = variables.T @ laplacian @ variables
        magnitude = variables.T @ np.abs(laplacian) @ variables + TINY  # covers underflow
        roundings = len(problem.csr.indices) + 4 * (len(self.triangles) + len(laplacian)) + 32
        with np.errstate(all="ignore"):
            for rows, columns, values in self._terms(problem, masses, bool(branch.inside.any())):
                np.subtract.at(rest, (rows, columns), values)
                np.add.at(magnitude, (rows, columns), np.abs(values))
            scales = np.outer(norms**-0.5, norms**-0.5)
            error = roundings * EPSILON * ((magnitude + magnitude.T) * scales).sum(axis=1).max()
            least = least_eigenvalue_bound((rest + rest.T) / 2 * scales, run) - 2 * error
        if not (math.isfinite(least) and math.isfinite(self.level)):
            return Bound(Fraction(0))
        shortfall = Fraction(min(least, 0.0)) * spread * Fraction(1001, 1000)
        return Bound(Fraction(self.level) + shortfall)

    def _terms(
        self, problem: ExpansionProblem, masses: Floats, anchored: bool
    ) -> Iterator[tuple[Any, Any, Floats]]:
        """Yield the entries of level * mass(x), and of products that are at least 0."""
        n = len(masses)
        every, first = np.arange(n, dtype=np.int32), np.zeros(n, np.int32)
        floors = np.zeros(n) if self.floors is None else self.floors
        arrays = (self.pairs, self.sizes, self.triples, self.anchors, floors)
        shapes = [(n * (n - 1) // 2,), (n,), (3 * len(self.triangles),), (n,), (n,)]
        in_range = ((self.triples >= 0) & (self.triples < n)).all()
        if [array.shape for array in arrays] != shapes or self.triangles.ndim != 1 or not in_range:
            raise InputError("the semidefinite multipliers do not fit this graph")
        yield every, every, self.level * masses
        yield *np.triu_indices(n, 1), np.maximum(self.pairs, 0)
        if anchored:
            yield every, first, self.anchors
            yield every, every, -self.anchors
        ends = (self.sizes, 1, problem.total_mass / 2), (floors, -1, problem.least_mass)
        for given, sign, end in ends:
            sizes = given.copy() if anchored else np.maximum(given, 0)
            # x₀ - xᵢ is 0 or 1 too, so a negative multiplier moves there.
            sizes[0] = max(sizes[0], -np.minimum(sizes[1:], 0).sum() * (1 + n * EPSILON))
            yield every, every, sign * float(end) * sizes
            yield every[:, None], every, -sign * np.outer(sizes, masses)
        (i, j, k), weights = self.triples.reshape(-1, 3).T, np.maximum(self.triangles, 0)
        yield from ((i, i, weights), (j, k, weights), (i, j, -weights), (i, k, -weights))


@dataclass(frozen=True, eq=False)
class Semidefinite(LowerBound):
    """A tree of branches, with a dual for each leaf that is not empty.

    Attributes
    ----------
    tree
        In preorder, the vertex that each node splits on (inside first), or `LEAF`.
    symmetries
        Unless empty: for each node, automorphisms of its branch, which give its vertex's orbit.
    """

    kind = "semidefinite"

    tree: Indices
    duals: tuple[Dual, ...]
    symmetries: tuple[Permutations, ...] = ()

    @property
    def argument(self) -> str:
        """The argument in a few words."""
        return "a semidefinite bound" + (" with branching" if len(self.tree) > 1 else "")

    def from_leaves(self, problem: ExpansionProblem, bounds: Iterable[Bound]) -> Bound:
        """Return what `check` does, given what each dual's check returns on its leaf."""
        values = [bound.value for _, bound in zip(self._leaves(problem), bounds, strict=True)]
        return self.as_bound(problem, Fraction(min(values)))

    def _bound(self, problem: ExpansionProblem, hints: Hints, run: Run, /) -> Fraction:
        """Return the least bound of any leaf."""
        if problem.graph.n_vertices > MAX_VERTICES:
            return Fraction(0)
        values = []
        for dual, leaf in zip(self.duals, self._leaves(problem), strict=True):
            run.require_time()
            values.append(dual.check(problem, leaf, run).value)
        return Fraction(min(values))

    def _leaves(self, problem: ExpansionProblem) -> list[Branch]:
        """Return the leaves that are not empty. They hold every light set or an image of it."""
        nothing = np.zeros(problem.graph.n_vertices, np.bool_)
        waiting, leaves = [Branch(nothing, nothing)], []
        symmetries = iter(self.symmetries)
        for vertex in self.tree.ravel().tolist():
            if not waiting:
                raise InputError("the certificate's tree goes on past its last branch")
            branch, generators = waiting.pop(), next(symmetries, ())
            if vertex != LEAF:
                waiting.extend(reversed(branch.split(problem, vertex, generators)))
            elif not branch.is_empty(problem):
                leaves.append(branch)
        if waiting or not 0 < len(leaves) == len(self.duals):
            raise InputError("the certificate leaves a branch without a bound")
        return leaves
