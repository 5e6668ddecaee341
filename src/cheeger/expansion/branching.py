"""Branch and bound on the semidefinite relaxation, for graphs on which the plain search stalls."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from cheeger.cuts.sweep import sweep_cut
from cheeger.cuts.symmetry import find_automorphisms
from cheeger.expansion.interval import Interval
from cheeger.expansion.relaxation import Relaxation
from cheeger.proofs.bound import Bound
from cheeger.proofs.semidefinite import LEAF, Branch, Dual, Semidefinite
from cheeger.proofs.symmetry import Permutations

_MOST_STEPS = 40  # on one branch
_PATIENCE = 3  # steps that fail to close a tenth of the gap, before a branch splits
_WIDEST = 1e13  # an edge over the constant: past this, the check's rounding takes the whole bound
_MOST_MULTIPLIERS = 5_000_000  # keeps a stored certificate under about 100 MB


@dataclass(eq=False)
class _Node:
    branch: Branch
    dual: Dual | None = None
    checked: Bound | None = None  # what the dual's check returned
    vertex: int = LEAF  # the one to split on
    symmetries: Permutations = ()
    children: tuple[_Node, ...] = ()

    @property
    def bound(self) -> Fraction:
        return Fraction(self.checked.value if self.checked else 0)

    def preorder(self) -> Iterator[_Node]:
        yield self
        for child in self.children:
            yield from child.preorder()


def branch_and_bound(interval: Interval) -> Iterator[int]:
    """Raise the lower end by ever splitting the weakest branch. Yield the work of each step."""
    problem, n = interval.problem, interval.problem.graph.n_vertices
    if not problem.csr.weights.max() < _WIDEST * float(interval.upper) * problem.masses.mean():
        return
    root = _Node(Branch(np.zeros(n, np.bool_), np.zeros(n, np.bool_)))
    fresh, symmetric = [root], True
    while True:
        for node in fresh:
            for work in _bound(node, interval):
                if node is fresh[-1]:
                    _offer(root, interval)
                yield work
        leaves = [node for node in root.preorder() if node.dual and not node.children]
        weakest = min(leaves, key=lambda node: node.bound)
        if weakest.vertex == LEAF or len(leaves) * n * n > 2 * _MOST_MULTIPLIERS:
            return
        if symmetric:
            weakest.symmetries = find_automorphisms(problem, interval.run, *weakest.branch)
            symmetric = bool(root.symmetries)
        branches = weakest.branch.split(problem, weakest.vertex, weakest.symmetries)
        weakest.children = tuple(map(_Node, branches))
        fresh = [node for node in weakest.children if not node.branch.is_empty(problem)]


def _bound(node: _Node, interval: Interval) -> Iterator[int]:
    """Solve a node's relaxation while that pays, and take cuts from its solutions."""
    problem, idle = interval.problem, 0
    relaxation = Relaxation(problem, node.branch, float(interval.upper))
    for _ in range(_MOST_STEPS):
        dual = relaxation.step(interval.run)
        checked = dual.check(problem, node.branch, interval.run.unlimited())
        bound = checked.value
        idle = (
            0 if 10 * (bound - node.bound) > interval.goal - node.bound or bound < 0 else idle + 1
        )
        if node.dual is None or bound > node.bound:
            node.dual, node.checked = dual, checked
        matrix = relaxation.matrix
        scores = relaxation.variables @ matrix[matrix.diagonal().argmax()]
        interval.offer_cut(sweep_cut(problem.csr, problem.masses, -scores).side)
        yield relaxation.step_work
        if idle == _PATIENCE or problem.sharpen(node.bound) >= interval.goal:
            break
    free = ~(node.branch.inside | node.branch.outside)
    if free.any():  # the vertex that the relaxation relies on most
        weight = relaxation.variables @ matrix.diagonal() * problem.graph.degrees
        node.vertex = int(np.where(free, weight, -np.inf).argmax())


def _offer(root: _Node, interval: Interval) -> None:
    nodes = list(root.preorder())
    leaves = [node for node in nodes if node.dual and not node.children]
    tree = np.array([node.vertex if node.children else LEAF for node in nodes], np.int32)
    symmetries = tuple(node.symmetries for node in nodes) if root.symmetries else ()
    certificate = Semidefinite(tree, tuple(node.dual for node in leaves if node.dual), symmetries)
    bounds = [node.checked for node in leaves if node.checked]
    interval.offer_bound(certificate, certificate.from_leaves(interval.problem, bounds))
