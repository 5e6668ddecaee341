"""Estimates of the edge expansion, from a graph or from its eigenvalues."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cheeger.core.errors import InputError, UndecidedError
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, circumstances, evidence
from cheeger.core.rounding import decimal_text, round_up
from cheeger.core.run import Listener, Run
from cheeger.core.types import Floats, Mask, Weight
from cheeger.estimators.bounds import certified, classical_bounds, low_eigenpairs
from cheeger.estimators.features import GraphSample, ModelKind
from cheeger.estimators.models import Model, as_model
from cheeger.estimators.predictors import COVERAGE, Prediction
from cheeger.estimators.spectra import checked_spectrum
from cheeger.io.objects import GraphLike, as_graph
from cheeger.linalg.hints import HINTS
from cheeger.proofs.cheeger_inequalities import bounds_of
from cheeger.proofs.measures import cut_weight
from cheeger.proofs.second_eigenvalue import SecondEigenvalue

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NO_GAP = 1e-13  # for each unit of degree: a given eigenvalue this near the degree repeats it


@dataclass(frozen=True, eq=False)
class EstimateEvidence:
    """A certificate for λ₂, a vector whose Rayleigh quotient is near it, and a sweep cut."""

    gap: SecondEigenvalue
    vector: Floats
    side: Mask


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Estimate(Certified):
    """A learned estimate of the edge expansion. Its `value` and `interval` prove nothing.

    Attributes
    ----------
    value, interval
        The estimate, and an interval around it. Both lie within `bounds`.
    calibrated
        Whether the graph is like those that the model was validated on, so that the interval holds
        the constant for 90% of such graphs. If not, the interval is `bounds`.
    bounds
        The classical bounds, and the value of a cut if that is less than the upper one.
    bounds_guarantee
        How far the lower of those can be trusted. The upper is certain.
    witnesses
        What `verify` needs to check the bounds. It is None if only eigenvalues were given.
    """

    derived = ("guarantee",)

    value: float
    interval: tuple[float, float]
    calibrated: bool
    bounds: tuple[float, float]
    bounds_guarantee: Guarantee = Guarantee.PROVED
    fingerprint: str = ""
    witnesses: EstimateEvidence | None = evidence(default=None)

    @property
    def guarantee(self) -> Guarantee:
        """An estimate is never more than `measured`."""
        return Guarantee.MEASURED

    def headline(self) -> str:
        """Return the estimate."""
        return f"edge expansion estimated at {decimal_text(self.value)}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        opening = f"The estimate of the edge expansion is {decimal_text(self.value)}"
        lower, upper = decimal_text(self.bounds[0], "down"), decimal_text(self.bounds[1], "up")
        bounds = f"{self.bounds_guarantee} bounds, {lower} to {upper}."
        if self.witnesses is None:
            bounds = f"classical bounds, {lower} to {upper}, if the eigenvalues are right."
        if not self.calibrated:
            unlike = "The model was not validated on graphs like this, so the interval is the"
            return f"{opening}.\n{unlike} {bounds}"
        low, high = map(decimal_text, self.interval)
        interval = f"with a {COVERAGE:.0%} interval of {low} to {high}"
        return f"{opening}, {interval}.\nIt is within the {bounds}"

    def statement(self) -> str:
        """Return the bounds, which are all that an estimate claims."""
        lower, upper = decimal_text(self.bounds[0], "down"), decimal_text(self.bounds[1], "up")
        return f"The edge expansion is between {lower} and {upper} ({self.bounds_guarantee})."

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Check both bounds, and that the estimate lies between them."""
        if (found := self.witnesses) is None:
            raise UndecidedError("this estimate holds no evidence; make it again, from the graph")
        ones = np.ones(graph.n_vertices)
        gap = found.gap.check((graph.csr, ones), HINTS, run)
        lower, *uppers = bounds_of(graph, gap, found.vector)
        upper = min(*(bound.value for bound in uppers), _value_of(graph, found.side))
        (low, high), (least, most) = self.interval, self.bounds
        trusted = self.bounds_guarantee in (lower.guarantee, Guarantee.PROBABLE)
        gives = f"λ₂/2 is at least {decimal_text(lower.value, 'down')} ({lower.guarantee})"
        yield Check("lower bound", least <= lower.value and trusted, gives)
        yield Check("upper bound", most >= upper, f"the evidence gives {decimal_text(upper, 'up')}")
        inside = least <= low <= self.value <= high <= most
        yield Check("estimate", inside, "it and its interval must lie within the bounds")

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the estimate and its interval between the bounds."""
        from cheeger.views.estimates import draw_estimate

        return draw_estimate(
            ax, self.value, self.interval if self.calibrated else None, self.bounds
        )


def estimate(
    graph: GraphLike,
    model: Model | str | os.PathLike[str] | None = None,
    *,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
) -> Estimate:
    """Estimate a graph's edge expansion from its lowest eigenvectors.

    This is a quick screen. `constant` takes longer, comes closer and proves its answer. For a graph
    of a kind that the model has not seen, the estimate is the value of the best sweep cut.

    Parameters
    ----------
    graph, weight, seed, threads, progress
        As for `constant`.
    model
        A `Model` or its file. The default was trained on regular graphs of 12 to 60 vertices.
    time_limit
        Seconds for the eigenvectors and the lower bound of a large graph, or None for no limit.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> result = cheeger.estimate(nx.random_regular_graph(8, 40, seed=1))
    >>> result.calibrated, result.interval[0] <= result.value <= result.interval[1]
    (True, True)
    """
    with Run(time_limit, progress, seed, threads) as run:
        model, graph = as_model(model, ModelKind.GRAPH), as_graph(graph, weight)
        run.report("finding eigenvectors")
        count = model.predictors[0].eigenvalues or graph.n_vertices
        pairs = low_eigenpairs(graph, run.share(0.6), count - 1)
        run.report("bounding the spectral gap")
        gap, classical = certified(graph, pairs, run)
    fields = circumstances(run, graph.notices)
    fields |= {"fingerprint": graph.fingerprint, "bounds_guarantee": classical.guarantee}
    if pairs is None:
        witnesses = EstimateEvidence(gap, np.zeros(0), graph.components[1] == 0)
        return _within(0.0, (0.0, 0.0), witnesses=witnesses, **fields)
    sample = GraphSample.of_eigenpairs(graph.csr, pairs.values[None], pairs.vectors[None])
    assert sample.sweeps is not None
    witnesses = EstimateEvidence(gap, pairs.vectors[:, 0], sample.sweeps.best[0])
    irregular = sample.largest[0] > sample.degrees[0]
    usable = not graph.weighted and (model.kind is ModelKind.GRAPH or not irregular)
    upper = classical.upper
    if model.kind is ModelKind.GRAPH or not usable:
        upper = min(upper, _value_of(graph, witnesses.side))
    found = model.apply(sample) if usable else upper
    return _within(found, (classical.lower, upper), witnesses=witnesses, **fields)


def estimate_from_spectrum(
    eigenvalues: Any, n: int, model: Model | str | os.PathLike[str] | None = None
) -> Estimate:
    """Estimate the edge expansion of a regular graph from its eigenvalues alone.

    Parameters
    ----------
    eigenvalues
        The largest two or more of the adjacency matrix, in any order. The largest is the degree.
    n
        The number of vertices.
    model
        A `Model` of any kind but ``graph``, or its file. The default was trained on 12 to 60
        vertices. It reads the whole spectrum if that is given, and otherwise the largest two.

    Examples
    --------
    >>> import cheeger
    >>> cheeger.estimate_from_spectrum([8, 4.1], 30)
    <Estimate: edge expansion estimated at 2.4>
    """
    values, n = checked_spectrum(eigenvalues, n)
    model, classical = (
        as_model(model, ModelKind.SPECTRUM),
        classical_bounds(eigenvalues=values, n=n),
    )
    if model.kind is ModelKind.GRAPH:
        raise InputError("a graph model needs the graph; train one of the kind spectrum")
    bounds = classical.lower, classical.upper
    if values[1] >= values[0] * (1 - _NO_GAP):
        return _within(0.0, bounds)
    return _within(model.apply(GraphSample.of_spectra(n, values[None])), bounds)


def _value_of(graph: Graph, side: Mask) -> float:
    """Measure a cut exactly, and round up."""
    size = int(np.count_nonzero(side))
    return round_up(cut_weight(graph, side) / min(size, graph.n_vertices - size))


def _within(found: Prediction | float, bounds: tuple[float, float], **fields: Any) -> Estimate:
    """State a model's prediction, or a bare value, within checked bounds."""
    if isinstance(found, float):
        return Estimate(value=found, interval=bounds, calibrated=False, bounds=bounds, **fields)
    value, low, high = np.clip(np.concatenate(found[:3]), *bounds).tolist()
    calibrated = bool(found.calibrated[0])
    interval = (low, high) if calibrated else bounds
    return Estimate(value=value, interval=interval, calibrated=calibrated, bounds=bounds, **fields)
