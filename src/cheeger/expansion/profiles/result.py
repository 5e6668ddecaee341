"""The answer of `size_profile`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.records import to_plain
from cheeger.core.result import Certified, Check, Guarantee, evidence
from cheeger.core.rounding import decimal_text, round_down
from cheeger.core.run import Run
from cheeger.core.text import counted, listed
from cheeger.core.types import Floats, Indices, Label, Mask
from cheeger.expansion.interval import TOLERANCE, goal_below
from cheeger.expansion.profiles.problem import ProfileProblem, Quantity
from cheeger.expansion.results import MEASURE_NAMES
from cheeger.expansion.search.tree import MAX_VERTICES, ThresholdSearch
from cheeger.linalg.hints import HINTS
from cheeger.proofs.exhaustive import tree_of
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.sizes import BoundBySize

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_ROWS = 32  # in a printed table


class Entry(NamedTuple):
    """One size of a profile: the best set found, its value `upper`, and a bound on all others."""

    size: int
    lower: float
    upper: float
    exact: bool
    cut: frozenset[Label]


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class SizeProfile(Certified):
    """The best set and a lower bound at each size. ``profile[size]`` is an `Entry`.

    Attributes
    ----------
    lower, upper
        For sizes 1, 2, ..., rounded outward.
    orders, sources, lengths
        The set at index i is the first ``lengths[i]`` labels of ``orders[sources[i]]``.
    searched
        The sizes that an exhaustive search settled.
    for_constant, by_size
        The certificates for the other sizes.
    """

    derived = ("exact", "guarantee")

    measure: Quantity
    terminals: frozenset[Label] | None
    lower: Floats
    upper: Floats
    orders: tuple[tuple[Label, ...], ...] = evidence()
    sources: Indices = evidence()
    lengths: Indices = evidence()
    searched: Mask = evidence()
    for_constant: LowerBound = evidence()
    by_size: tuple[BoundBySize, ...] = evidence()

    @property
    def sizes(self) -> range:
        """The sizes, from 1 to half of the vertices or terminals."""
        return range(1, len(self.upper) + 1)

    @property
    def guarantee(self) -> Guarantee:
        """How far `lower` can be trusted."""
        proved = all(c.guarantee is Guarantee.PROVED for c in (self.for_constant, *self.by_size))
        return Guarantee.PROVED if proved else Guarantee.PROBABLE

    @property
    def exact(self) -> bool:
        """Whether the bounds are proved to meet at every size, to 1e-9 relatively."""
        return bool(self._met(slice(None)).all())

    @property
    def bisection(self) -> Entry:
        """The largest size. For the measure ``"cut"``, its value is the bisection width."""
        return self[len(self)]

    def __len__(self) -> int:
        return len(self.upper)

    def __getitem__(self, size: int) -> Entry:
        if size not in self.sizes:
            raise IndexError(f"the sizes run from 1 to {len(self)}")
        index = size - 1
        cut = frozenset(self.orders[self.sources[index]][: self.lengths[index]])
        lower, upper = float(self.lower[index]), float(self.upper[index])
        return Entry(size, lower, upper, bool(self._met(index)), cut)

    def __iter__(self) -> Iterator[Entry]:
        return map(self.__getitem__, self.sizes)

    def landmarks(self, most: int = _ROWS) -> list[Entry]:
        """Return every entry of a short profile, or `most` of a long one at growing intervals."""
        spread = np.unique(np.geomspace(1, len(self), most).round().astype(int)).tolist()
        return [self[size] for size in (self.sizes if len(self) <= most else spread)]

    @property
    def name(self) -> str:
        """What was measured, in words."""
        return MEASURE_NAMES.get(self.measure, "cut weight")

    def headline(self) -> str:
        """Say how many sizes are settled."""
        settled = int(self._met(slice(None)).sum())
        return f"least {self.name} at {counted(len(self), 'size')}, exact at {settled:,}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        lines = [f"The {self.headline()}; lower bounds are {self.guarantee}."]
        lines.append(f"{'size':>7}  {self.name:<20}  best set found")
        lines += [f"{e.size:>7}  {_span(e):<20}  {listed(e.cut, 6)}" for e in self.landmarks()]
        if self.measure is Quantity.CUT and self.terminals is None:
            lines.append(f"The bisection width is {_span(self.bisection)}.")
        return "\n".join(lines)

    def to_dict(self) -> dict[str, Any]:
        """Return the profile as JSON data, with the sets of the sizes that it prints."""
        return super().to_dict() | {"entries": [to_plain(e._asdict()) for e in self.landmarks()]}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw both ends against the size."""
        from cheeger.views.expansion import draw_profile

        return draw_profile(ax, self.lower, self.upper, self.name)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Measure every set again, and check every bound."""
        scale = ProfileProblem.of(graph, self.measure, self.terminals)
        problem = scale.problem
        columns = (self.lower, self.upper, self.sources, self.lengths, self.searched)
        if any(column.shape != scale.sizes.shape for column in columns):
            raise InputError("the profile does not have one entry for each size")
        yield Check("sets", self._sets_stand(scale), "each has its size and its stated value")
        by_size = [each.by_size(problem.csr, scale.counts, HINTS, run) for each in self.by_size]
        constant = Fraction(self.for_constant.check(problem, HINTS, run).value)
        bounds = scale.floor(constant, [] if problem.by_vertex else by_size)
        for size in scale.sizes[self.searched].tolist():
            side = problem.graph.mask(self[size].cut)
            proved = _search_again(scale, side, size, self.lower[size - 1])
            bounds[size - 1] = max(bounds[size - 1], proved)
        detail = f"{counted(int(self.searched.sum()), 'size')} searched again, the rest certified"
        yield Check("lower bounds", bool((self.lower <= bounds).all()), detail)

    def _sets_stand(self, scale: ProfileProblem) -> bool:
        stand = np.zeros(len(self), np.bool_)
        for source, labels in enumerate(self.orders):
            order, mine = scale.problem.graph.vertices(labels), self.sources == source
            ends = self.lengths[mine] - 1
            if len(np.unique(order)) < len(order) or not ((ends >= 0) & (ends < len(order))).all():
                return False
            sizes, values = scale.along(order)
            valued = np.isclose(values[ends], self.upper[mine], rtol=1e-12, atol=0)
            stand[mine] = (sizes[ends] == scale.sizes[mine]) & valued
        return bool(stand.all())

    def _met(self, index: int | slice) -> Any:
        proved = self.searched[index] | (self.guarantee is Guarantee.PROVED)
        return proved & (self.lower[index] >= self.upper[index] * (1 - float(TOLERANCE)))


def _search_again(scale: ProfileProblem, side: Mask, size: int, stated: float) -> float:
    """Return the bound that an exhaustive search proves at one size, or 0 if it beats `side`."""
    # With real weights, a slightly better set may have turned up after the bound was proved.
    ratio, claim = scale.ratio(side), Fraction(stated) / scale.from_ratio(Fraction(1), size)
    goal = max(goal_below(scale.problem, ratio), min(claim, ratio))
    if goal == 0 or len(side) > MAX_VERTICES:
        return 0.0
    search = ThresholdSearch(tree_of(scale.problem, goal, by_count=True), goal, size)
    beaten = any(scale.ratio(found) < goal for found in search.run(Run()))
    return round_down(
        scale.from_ratio(Fraction(0) if beaten or not search.finished else goal, size)
    )


def _span(entry: Entry) -> str:
    if entry.exact:
        return decimal_text(entry.upper, digits=6)
    return f"{decimal_text(entry.lower, 'down')} to {decimal_text(entry.upper, 'up')}"
