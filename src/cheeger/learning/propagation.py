"""Semi-supervised learning, by the Laplacian or by minimum cuts."""

from itertools import repeat
from typing import Any

import numpy as np

from cheeger.core.adjacency import components, row_of_entries, row_sums
from cheeger.core.errors import InputError, number_from, one_of
from cheeger.core.run import Run
from cheeger.core.text import label_key
from cheeger.core.types import Csr, Indices, Label
from cheeger.cuts.flow import max_flow, mirror_entries
from cheeger.io.values import VertexValues, by_vertex
from cheeger.learning.domain import Domain
from cheeger.learning.regularised import Regulariser
from cheeger.learning.rescaling import reached_from
from cheeger.learning.results import (
    NO_CLASS,
    Propagated,
    Spread,
    crossing_weight,
    propagation_system,
)
from cheeger.learning.sharpening import class_probabilities

# The pull of a labelled vertex's neighbours, against its own label. A strong one evens out spikes.
_PULL, _CENTRED_PULL = 0.01, 10
_TOLERANCE, _CENTRED_TOLERANCE = 1e-10, 1e-3
_MOST_SCORES = 500_000_000


def propagate_on(
    domain: Domain,
    labels: VertexValues,
    strength: float | None,
    method: str | None,
    tol: float | None,
    regulariser: Regulariser,
) -> Propagated:
    """Spread the user's labels. See `propagate`."""
    default = Spread.CENTRED if strength is None else Spread.LAPLACIAN
    spread = one_of(Spread, default if method is None else method, "method")
    centred = spread is Spread.CENTRED
    classes, given, notices = _numbered(domain, labels)
    labelled, bound, cut, probabilities = given != NO_CLASS, None, None, None
    if spread is Spread.MINCUT:
        if strength is not None:
            raise InputError("a minimum cut takes no strength")
        chosen = _isolate(domain.csr, given, len(classes), regulariser.run)
        scores = (chosen[:, None] == np.arange(len(classes))).astype(np.float64)
        cut = crossing_weight(domain.csr, chosen)
    else:
        if strength is None:
            degrees = row_sums(domain.csr)
            pull, degree = _PULL, degrees[labelled].max()
            if centred:
                pull, degree = _CENTRED_PULL, degrees.mean()
            strength = pull / int(labelled.sum()) / max(float(degree) or 1.0, 1e-98)
        if (strength := number_from(0, strength, "strength")) == 0:
            raise InputError("the strength must be above 0")
        system = propagation_system(domain.csr, given, len(classes), strength)
        tol = (_CENTRED_TOLERANCE if centred else _TOLERANCE) if tol is None else tol
        scores, bound = regulariser.solve(system, tol, domain.epsilon)
        reached = reached_from(labelled, domain.csr)
        scores = scores * reached[:, None]
        probabilities = class_probabilities(domain.csr, given, scores) if centred else None
        best = (scores if probabilities is None else probabilities).argmax(axis=1)
        chosen = np.where(reached, best, NO_CLASS)
    return Propagated(
        chosen=chosen[domain.places].astype(np.int32),
        given=given[domain.places],
        classes=classes,
        scores=scores[domain.places],
        probabilities=None if probabilities is None else probabilities[domain.places],
        method=spread,
        strength=strength,
        cut=cut,
        bound=bound,
        **domain._replace(notices=domain.notices + notices).fields(),
    )


def _numbered(
    domain: Domain, labels: VertexValues
) -> tuple[tuple[Label, ...], Indices, tuple[str, ...]]:
    """Return the classes in order, the number of each vertex's class, and how -1 was read."""
    vertices, names = by_vertex(listing := domain.listing(), labels, "labels")
    names = names.tolist() if isinstance(names, np.ndarray) else list(names)
    try:
        classes = set(filter(_is_present, set(names)))
    except TypeError:
        raise InputError(
            "labels must hold one class for a vertex, such as a number or a name"
        ) from None
    minus_one, notices = {name for name in classes if str(name) in ("-1", "-1.0")}, list[str]()
    if vertices is listing.rank:
        classes -= minus_one
    elif minus_one and len(classes - minus_one) > 1:  # and not the two classes -1 and 1
        complete = len(vertices) == len(domain.labels)
        classes -= minus_one if complete else set()
        meaning, which = ("no label", "every") if complete else ("a class", "not every")
        notices.append(f"Took -1 as {meaning}, since {which} vertex is listed.")
    if not classes:
        raise InputError("no vertex has a label")
    if len(classes) * domain.n > _MOST_SCORES:
        raise InputError(f"{len(classes):,} classes are too many for a graph of this size")
    number = {name: position for position, name in enumerate(sorted(classes, key=label_key))}
    given = np.full(domain.n, NO_CLASS, np.int32)
    given[domain.places[vertices]] = np.fromiter(map(number.get, names, repeat(NO_CLASS)), np.int32)
    return tuple(number), given, tuple(notices)


def _is_present(name: Any) -> bool:
    """Whether a class is none of None, NaN and pandas' NA. Those two do not equal themselves."""
    return name is not None and isinstance(same := name == name, bool | np.bool_) and bool(same)


def _isolate(csr: Csr, given: Indices, n_classes: int, run: Run) -> Indices:
    """Cut each class off from the others, and leave the rest to the class that is dearest to cut.

    With k classes the cut is within 2 - 2/k of the least (Dahlhaus and others), so exact for two.
    """
    count, component = components(csr)
    rows, mirror, degrees = row_of_entries(csr), mirror_entries(csr), row_sums(csr)
    chosen = np.full(len(given), NO_CLASS, np.int32)
    dearest, price = np.full(count, NO_CLASS, np.int32), np.full(count, -1.0)
    for name in range(n_classes):
        # With the class as the sink, what can still reach it is its smallest side: these are
        # disjoint. No vertex can pass on as much as it is supplied with.
        balance = np.where(given == name, -np.inf, (2 * degrees + 1e-300) * (given != NO_CLASS))
        side = ~max_flow(csr, balance, run, mirror=mirror).stranded
        chosen[side & (given == NO_CLASS)] = name
        leaving = side[rows] & ~side[csr.indices]
        weight = np.bincount(component[rows[leaving]], csr.weights[leaving], count)
        dearer = (weight > price) & (np.bincount(component[side], minlength=count) > 0)
        dearest[dearer], price[dearer] = name, weight[dearer]
    return np.where(
        given != NO_CLASS, given, np.where(chosen == NO_CLASS, dearest[component], chosen)
    )
