"""The answer of `size_profile`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.records import to_plain
from cheeger.core.result import Certified, Check, Guarantee, evidence
from cheeger.core.rounding import decimal_text
from cheeger.core.run import Run
from cheeger.core.text import counted, listed
from cheeger.core.types import Floats, Indices, Label, Mask
from cheeger.expansion.interval import TOLERANCE
from cheeger.expansion.profiles.prefixes import measure_prefixes, pose_profile
from cheeger.expansion.results import MEASURE_NAMES
from cheeger.io.masses import Masses
from cheeger.linalg.hints import HINTS
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.profiles import ProfileProblem, Quantity, last_members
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
    masses
        What each vertex counts toward a size, or None unless masses were given.
    weighted
        Whether any weight other than 1 played a part. None if it was stored without this.
    lower, upper
        For each of the `sizes`, rounded outward.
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
    masses: Masses | None = None
    weighted: bool | None = None
    lower: Floats
    upper: Floats
    orders: tuple[tuple[Label, ...], ...] = evidence()
    sources: Indices = evidence()
    lengths: Indices = evidence()
    searched: Mask = evidence()
    for_constant: LowerBound = evidence()
    by_size: tuple[BoundBySize, ...] = evidence()

    @cached_property
    def sizes(self) -> Sequence[int]:
        """The sizes that a set can have, up to half of the vertices, terminals or mass."""
        if self.masses is None:
            return range(1, len(self.upper) + 1)
        masses = np.array(list(self.masses.values()), np.int64)
        unit = np.gcd.reduce(masses)
        return tuple((unit * np.flatnonzero(last_members(masses // unit) >= 0)).tolist())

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
        return self[self.sizes[-1]]

    def __len__(self) -> int:
        return len(self.upper)

    def __getitem__(self, size: int) -> Entry:
        if size not in self.sizes:
            gaps = "" if self.masses is None else f", and no set has the mass {size} among them"
            raise IndexError(f"the sizes run from {self.sizes[0]} to {self.sizes[-1]}{gaps}")
        index = self.sizes.index(size)
        cut = frozenset(self.orders[self.sources[index]][: self.lengths[index]])
        lower, upper = float(self.lower[index]), float(self.upper[index])
        return Entry(size, lower, upper, bool(self._met(index)), cut)

    def __iter__(self) -> Iterator[Entry]:
        return map(self.__getitem__, self.sizes)

    def landmarks(self, most: int = _ROWS) -> list[Entry]:
        """Return every entry of a short profile, or `most` of a long one at growing intervals."""
        spread = np.unique(np.geomspace(1, len(self), most).round().astype(int)).tolist()
        return list(self) if len(self) <= most else [self[self.sizes[at - 1]] for at in spread]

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
        if self.masses is not None:
            lines.append(f"A size is a sum of the masses {self.masses}.")
        elif self.terminals is not None:
            lines.append(f"A size counts only the terminals: {listed(self.terminals)}.")
        elif self.measure is Quantity.CUT:
            lines.append(f"The bisection width is {_span(self.bisection)}.")
        return "\n".join(lines)

    def statement(self) -> str:
        """Return the whole claim in one sentence."""
        weights = {True: "weighted ", False: "unweighted ", None: ""}[self.weighted]
        members = "vertices" if self.terminals is None else f"terminals ({listed(self.terminals)})"
        members = members if self.masses is None else f"in the masses {self.masses}"
        span = f"{self.sizes[0]:,} to {self.sizes[-1]:,}"
        return (
            f"The least {weights}{self.name} of a set of {span} {members} is within "
            f"the stated bounds, which meet at {counted(int(self._met(slice(None)).sum()), 'size')}"
            f"; at size {self.sizes[-1]:,} it is {_span(self.bisection)} ({self.guarantee})."
        )

    def to_dict(self) -> dict[str, Any]:
        """Return the profile as JSON data, with the sets of the sizes that it prints."""
        return super().to_dict() | {"entries": [to_plain(e._asdict()) for e in self.landmarks()]}

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw both ends against the size."""
        from cheeger.views.expansion import draw_profile

        masses = None if self.masses is None else self.sizes
        return draw_profile(ax, self.lower, self.upper, self.name, masses)

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Measure every set again, and check every bound."""
        profile = pose_profile(graph, self.measure, self.terminals, self.masses)
        problem, counts = profile.problem, profile.problem.counts.astype(np.float64)
        columns = (self.lower, self.upper, self.sources, self.lengths, self.searched)
        if any(column.shape != profile.sizes.shape for column in columns):
            raise InputError("the profile does not have one entry for each size")
        if self.weighted not in (None, weighted := graph.weighted and not problem.by_vertex):
            yield Check("weighted", False, f"weights play {'a' if weighted else 'no'} part")
        if not self._sets_stand(profile) or not (self.lower <= self.upper).all():
            yield Check("sets", False, "one has another size, or a value outside its bounds")
            return
        yield Check("sets", True, "each has its size, and a value within its bounds")
        by_size = [(each, each.by_size(problem.csr, counts, HINTS, run)) for each in self.by_size]
        claimed = self.searched & (self.lower > 0)
        sizes = profile.sizes[claimed].tolist()
        searched = profile.search(dict(zip(sizes, self.lower[claimed], strict=True)), run)
        bounds = profile.bounds(self.for_constant.check(problem, HINTS, run), by_size, searched)
        stand = len(searched) == len(sizes) and (self.lower <= bounds).all()
        detail = f"{counted(len(sizes), 'size')} by a separate search, the rest by certificates"
        yield Check("lower bounds", bool(stand), detail)

    def _sets_stand(self, profile: ProfileProblem) -> bool:
        stand = np.zeros(len(self), np.bool_)
        for source, labels in enumerate(self.orders):
            order, mine = profile.problem.graph.vertices(labels), self.sources == source
            ends = self.lengths[mine] - 1
            if len(np.unique(order)) < len(order) or not ((ends >= 0) & (ends < len(order))).all():
                return False
            sizes, values = measure_prefixes(profile, order)
            valued = values[ends] * (1 - 4 * profile.slack) <= self.upper[mine]
            stand[mine] = (sizes[ends] == profile.sizes[mine]) & valued
        return bool(stand.all() and np.isfinite(self.upper).all())

    def _met(self, index: int | slice) -> Any:
        proved = self.searched[index] | (self.guarantee is Guarantee.PROVED)
        return proved & (self.lower[index] >= self.upper[index] * (1 - float(TOLERANCE)))


def _span(entry: Entry) -> str:
    if entry.exact:
        return decimal_text(entry.upper, digits=6)
    return f"{decimal_text(entry.lower, 'down')} to {decimal_text(entry.upper, 'up')}"
