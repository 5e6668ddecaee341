"""Weights and masses in the units that keep the search exact wherever it can be."""

import math
from dataclasses import replace
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from cheeger.core.checks import hyperedges_of
from cheeger.core.types import Csr, Floats, Indices
from cheeger.proofs.expansion import ExpansionProblem
from cheeger.proofs.measures import GivenMasses, Measure

_EXACT = 2**52  # a product of two totals below this is computed without rounding
_MOST_STEPS = 2048  # a wider table is slower than masses that are only near their steps
_COARSE_STEPS = 1024


class ScaledGraph(NamedTuple):
    """A graph with masses, and the small whole sizes by which the search tabulates them.

    Attributes
    ----------
    steps, unit
        A vertex's mass is about `unit` times its step.
    proportional
        Whether it is exactly that.
    whole
        Whether weights and masses are integers so small that no cut times a mass is rounded.
    """

    csr: Csr
    masses: Floats
    steps: Indices
    unit: float
    proportional: bool
    whole: bool


def scale_graph(problem: ExpansionProblem, by_count: bool = False) -> tuple[ScaledGraph, Fraction]:
    """Return a problem's scaled, and the factor by which its ratios are the true ones.

    With `by_count`, the size of a set is the sum of the problem's `counts`, whatever the masses.
    """
    mass_unit = Fraction(1)
    if problem.given is not None and (lowest := problem.given.in_lowest_terms)[0].sum() < _EXACT:
        problem, mass_unit = replace(problem, given=GivenMasses(lowest[0].astype(float))), lowest[1]
    csr, masses, grain = problem.csr, problem.masses, Fraction(1)
    by_volume = problem.measure is Measure.CONDUCTANCE
    whole = problem.integral and _is_small(csr, masses)
    divisible = (by_volume or problem.whole_masses) and not hyperedges_of(problem.graph)
    if not whole and divisible and (divided := _divide_by_grain(problem)) is not None:
        csr, masses, grain = divided
        whole = True
    steps, unit = (problem.counts if by_count else problem.counted).astype(np.int32), 1.0
    if uneven := by_volume or (problem.given is not None and not by_count):
        steps, unit = (steps, masses.sum() / steps.sum()) if by_count else _steps(masses, whole)
    proportional = not uneven or (whole and unit % 1 == 0 and (steps * unit == masses).all())
    scaled = ScaledGraph(csr, masses, steps, float(unit), bool(proportional), bool(whole))
    return scaled, Fraction(1) if by_volume else grain / mass_unit


def _is_small(csr: Csr, masses: Floats) -> bool:
    return float(csr.weights.sum()) * float(masses.sum()) < _EXACT


def _divide_by_grain(problem: ExpansionProblem) -> tuple[Csr, Floats, Fraction] | None:
    """Divide the weights by their greatest common divisor, if that leaves small integers."""
    graph = problem.graph
    values, place = np.unique(
        np.concatenate(graph.big or (graph.csr.weights, graph.loops)), return_inverse=True
    )
    exact = [Fraction(value) for value in values.tolist()]
    denominator = math.lcm(*(value.denominator for value in exact))
    grain = Fraction(math.gcd(*(int(value * denominator) for value in exact)), denominator)
    if not 0 < exact[-1] < grain * _EXACT:
        return None
    divided = np.array([float(value / grain) for value in exact])[place]
    edges, loops = np.split(divided, [len(graph.csr.weights)])
    coarse = replace(graph, csr=graph.csr._replace(weights=edges), loops=loops, big=None)
    masses = replace(problem, graph=coarse).masses
    return (coarse.csr, masses, grain) if _is_small(coarse.csr, masses) else None


def _steps(masses: Floats, whole: bool) -> tuple[Indices, float]:
    total = float(masses.sum())
    unit = float(np.gcd.reduce(masses.astype(np.int64))) if whole else 0.0
    if total > _MOST_STEPS * unit:
        unit = total / max(_COARSE_STEPS, len(masses))
    return np.rint(masses / unit).astype(np.int32), unit
