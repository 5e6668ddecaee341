"""Estimates of the edge expansion, from a graph or from its eigenvalues."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.result import Guarantee, Result
from cheeger.core.rounding import decimal_text, round_up
from cheeger.core.run import Listener, Run
from cheeger.core.tasks import thread_count
from cheeger.core.types import Weight
from cheeger.estimators.bounds import certified, classical_bounds, is_connected, low_eigenpairs
from cheeger.estimators.features import Kind, Sample
from cheeger.estimators.models import Model, as_model
from cheeger.estimators.predictors import COVERAGE, Prediction
from cheeger.estimators.spectra import checked_spectrum
from cheeger.io.objects import GraphLike, as_graph
from cheeger.proofs.measures import cut_weight

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_NO_GAP = 1e-13  # for each unit of degree: a given eigenvalue this near the degree repeats it


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Estimate(Result):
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
    """

    derived = ("guarantee",)

    value: float
    interval: tuple[float, float]
    calibrated: bool
    bounds: tuple[float, float]
    bounds_guarantee: Guarantee = Guarantee.PROVED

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
        if not self.calibrated:
            unlike = "The model was not validated on graphs like this, so the interval is the"
            return f"{opening}.\n{unlike} {bounds}"
        low, high = map(decimal_text, self.interval)
        interval = f"with a {COVERAGE:.0%} interval of {low} to {high}"
        return f"{opening}, {interval}.\nIt is within the {bounds}"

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
    model, seed = as_model(model, Kind.GRAPH), whole_number(seed, "the seed")
    thread_count(threads)
    with Run(time_limit, progress) as run:
        graph = as_graph(graph, weight)
        if not is_connected(graph):
            return _within(0.0, (0.0, 0.0))
        run.report("finding eigenvectors")
        count = model.predictors[0].eigenvalues or graph.n_vertices
        pairs = low_eigenpairs(graph, run.share(0.6), count - 1, seed, threads)
        run.report("bounding the spectral gap")
        classical = certified(graph, pairs, run)
    sample = Sample.of_eigenpairs(graph.csr, pairs.values[None], pairs.vectors[None])
    irregular = sample.largest[0] > sample.degrees[0]
    usable = not graph.weighted and (model.kind is Kind.GRAPH or not irregular)
    upper = classical.upper
    if model.kind is Kind.GRAPH or not usable:
        upper = min(upper, _best_cut(graph, sample))
    return _within(
        model.apply(sample) if usable else upper,
        (classical.lower, upper),
        bounds_guarantee=classical.guarantee,
        interrupted=run.interrupted,
    )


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
    model, classical = as_model(model, Kind.SPECTRUM), classical_bounds(eigenvalues=values, n=n)
    if model.kind is Kind.GRAPH:
        raise InputError("a graph model needs the graph; train one of the kind spectrum")
    bounds = classical.lower, classical.upper
    if values[1] >= values[0] * (1 - _NO_GAP):
        return _within(0.0, bounds)
    return _within(model.apply(Sample.of_spectra(n, values[None])), bounds)


def _best_cut(graph: Graph, sample: Sample) -> float:
    """Measure the best sweep cut exactly."""
    assert sample.sweeps is not None
    side = sample.sweeps.best[0]
    size = int(np.count_nonzero(side))
    return round_up(cut_weight(graph, side) / min(size, sample.n - size))


def _within(found: Prediction | float, bounds: tuple[float, float], **fields: Any) -> Estimate:
    """State a model's prediction, or a bare value, within checked bounds."""
    if isinstance(found, float):
        return Estimate(value=found, interval=bounds, calibrated=False, bounds=bounds, **fields)
    value, low, high = np.clip(np.concatenate(found[:3]), *bounds).tolist()
    calibrated = bool(found.calibrated[0])
    interval = (low, high) if calibrated else bounds
    return Estimate(value=value, interval=interval, calibrated=calibrated, bounds=bounds, **fields)
