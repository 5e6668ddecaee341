"""Semi-supervised learning, by the Laplacian or by minimum cuts."""

from collections.abc import Mapping

import numpy as np

from cheeger.core.adjacency import components, row_of_entries, row_sums
from cheeger.core.errors import InputError, one_of
from cheeger.core.text import label_key
from cheeger.core.types import Csr, Indices, Label
from cheeger.cuts.flow import max_flow, mirror_entries
from cheeger.learning.faint import reached_from
from cheeger.learning.regularised import Domain, Regulariser
from cheeger.learning.results import Propagated, Spread
from cheeger.sparsifiers.goal import number_from

_NONE = -1
_DEFAULT_PULL = 0.01  # of a labelled vertex's neighbours, against its own label
_MOST_SCORES = 500_000_000


def propagate_on(
    domain: Domain,
    labels: Mapping[Label, Label],
    strength: float | None,
    method: str,
    tol: float,
    regulariser: Regulariser,
) -> Propagated:
    """Spread the user's labels. See `propagate`."""
    spread = one_of(Spread, method, "method")
    classes, given = _numbered(domain, labels)
    labelled, bound, cut = given != _NONE, None, None
    if spread is Spread.MINCUT:
        if strength is not None:
            raise InputError("a minimum cut takes no strength")
        chosen = _isolate(domain.csr, given, len(classes))
        scores = (chosen[:, None] == np.arange(len(classes))).astype(np.float64)
        crossing = chosen[row_of_entries(domain.csr)] != chosen[domain.csr.indices]
        cut = float(domain.csr.weights.sum(where=crossing)) / 2
    else:
        count = int(np.count_nonzero(labelled))
        if strength is None:
            heaviest = float(row_sums(domain.csr)[labelled].max()) or 1.0
            strength = _DEFAULT_PULL / count / max(heaviest, 1e-100)
        if (strength := number_from(0, strength, "strength")) == 0:
            raise InputError("the strength must be above 0")
        targets = (given[:, None] == np.arange(len(classes))).astype(np.float64)
        scores, bound = regulariser.solve(domain, labelled, targets, strength * count, tol)
        reached = reached_from(labelled, domain.csr)
        scores = scores * reached[:, None]
        chosen = np.where(reached, scores.argmax(axis=1), _NONE)
    return Propagated(
        chosen=chosen[domain.places].astype(np.int32),
        classes=classes,
        scores=scores[domain.places],
        method=spread,
        strength=strength,
        cut=cut,
        bound=bound,
        epsilon=domain.epsilon,
        guarantee=domain.guarantee,
        vertices=domain.labels,
    )


def _numbered(domain: Domain, labels: Mapping[Label, Label]) -> tuple[tuple[Label, ...], Indices]:
    """Return the classes in order, and the number of each vertex's class."""
    try:
        # Only NaN differs from itself. Like None, it stands for no label.
        pairs = [(v, name) for v, name in labels.items() if name is not None and name == name]
        classes = tuple(sorted({name for _, name in pairs}, key=label_key))
    except (AttributeError, TypeError, ValueError):
        raise InputError("labels must map some vertices to their classes") from None
    if not classes:
        raise InputError("no vertex has a label")
    if len(classes) * domain.n > _MOST_SCORES:
        raise InputError(f"{len(classes):,} classes are too many for a graph of this size")
    number = {name: position for position, name in enumerate(classes)}
    given = np.full(domain.n, _NONE, np.int32)
    for vertex, name in pairs:
        place = domain.place(vertex)
        if given[place] not in (_NONE, number[name]):
            raise InputError(f"the vertex {vertex!r} is given two classes")
        given[place] = number[name]
    return classes, given


def _isolate(csr: Csr, given: Indices, n_classes: int) -> Indices:
    """Cut each class off from the others, and leave the rest to the class that is dearest to cut.

    With k classes the cut is within 2 - 2/k of the least (Dahlhaus and others), so exact for two.
    """
    count, component = components(csr)
    rows, mirror, degrees = row_of_entries(csr), mirror_entries(csr), row_sums(csr)
    chosen = np.full(len(given), _NONE, np.int32)
    dearest, price = np.full(count, _NONE, np.int32), np.full(count, -1.0)
    for name in range(n_classes):
        # With the class as the sink, what can still reach it is its smallest side: these are
        # disjoint. No vertex can pass on as much as it is supplied with.
        balance = np.where(given == name, -np.inf, (2 * degrees + 1e-300) * (given != _NONE))
        side = ~max_flow(csr, balance, mirror=mirror).stranded
        chosen[side & (given == _NONE)] = name
        leaving = side[rows] & ~side[csr.indices]
        weight = np.bincount(component[rows[leaving]], csr.weights[leaving], count)
        dearer = (weight > price) & (np.bincount(component[side], minlength=count) > 0)
        dearest[dearer], price[dearer] = name, weight[dearer]
    return np.where(given != _NONE, given, np.where(chosen == _NONE, dearest[component], chosen))
