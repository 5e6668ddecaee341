"""The answers of `constant` and `at_least`."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from cheeger.core.checks import CheckGraph
from cheeger.core.errors import InputError, UndecidedError
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, Guarantee, circumstances, evidence
from cheeger.core.rounding import decimal_text, number_text, round_down, round_up
from cheeger.core.run import Run
from cheeger.core.text import counted, listed, listed_edges
from cheeger.core.types import Label, Number
from cheeger.expansion.interval import TOLERANCE, Interval
from cheeger.io.masses import Masses, masses_by_vertex
from cheeger.linalg.hints import HINTS
from cheeger.proofs.expansion import ExpansionProblem, pose
from cheeger.proofs.failures import FailureProblem
from cheeger.proofs.lower_bound import LowerBound
from cheeger.proofs.measures import Measure

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MEASURE_NAMES: dict[str, str] = {
    Measure.EDGE: "edge expansion",
    Measure.CONDUCTANCE: "conductance",
    Measure.VERTEX: "vertex expansion",
}
_RELATIONS = {True: "is at least", False: "is below", None: "may or may not reach"}


class Bracketed:
    """An answer that lies between a certificate's bound and the value of a cut."""

    lower: Number
    upper: Number
    certificate: LowerBound

    @property
    def exact(self) -> bool:
        """Whether the bounds are proved to meet; with floats for weights, to 1e-9 relatively."""
        slack = 0 if isinstance(self.upper, Fraction) else TOLERANCE
        return self.guarantee is Guarantee.PROVED and self.lower >= self.upper * (1 - slack)

    @property
    def guarantee(self) -> Guarantee:
        """How far `lower` can be trusted. `upper` is always certain."""
        return self.certificate.guarantee

    @property
    def argument(self) -> str:
        """The argument that gives `lower`, in a few words."""
        return self.certificate.argument


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Constant(Bracketed, Certified):
    """A Cheeger constant, between the value of a cut and a certified bound.

    Attributes
    ----------
    lower, upper
        The constant lies between them. They are fractions where weights are integers or
        fractions, and otherwise floats that are rounded outward.
    cut
        The set whose value is `upper`: the lighter side of the weakest cut found.
    boundary
        What that set costs: the weight that leaves it, or its outside neighbours.
    rows
        Of a check matrix: the rows that meet `cut` an odd number of times, from 0. Otherwise None.
    terminals
        The vertices that count toward a side's size, or None for all.
    masses
        What each vertex counts toward a size, as a mapping, or None unless masses were given.
    failures, failed
        How many edges may fail, and those whose failure gives `cut` its value, each from its end
        in `cut`. There are fewer only if the cut has no more.
    weighted
        Whether any weight other than 1 played a part.
    certificate
        The evidence for `lower`.
    """

    derived = ("exact", "guarantee", "argument")

    measure: Measure
    lower: Number
    upper: Number
    cut: frozenset[Label]
    boundary: float
    rows: tuple[int, ...] | None = None
    terminals: frozenset[Label] | None
    masses: Masses | None = None
    failures: int = 0
    failed: tuple[tuple[Label, Label], ...] = ()
    weighted: bool
    certificate: LowerBound = evidence()

    @property
    def name(self) -> str:
        """What was measured, in words."""
        relative = "" if self.terminals is None else " relative to the terminals"
        relative += "" if self.masses is None else " by mass"
        return ("weighted " if self.weighted else "") + self._quantity() + relative + self._after()

    def headline(self) -> str:
        """Return the value or the interval."""
        if self.exact:
            return f"{self.name} {number_text(self.upper)}"
        return f"{self.name} {self._range()}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        if self.upper == 0:
            cause = "the graph is disconnected" if self.rows is None else "Hx = 0 for a small set x"
            cause = "that can disconnect the graph" if self.failed else cause
            return f"The {self.name} is 0: {cause}.\n{self._witness()}"
        if self.exact:
            claim = f"is {number_text(self.upper)}, proved by {self.argument}"
        else:
            claim = f"is {self._range()}; the lower bound is {self.guarantee}, by {self.argument}"
        return f"The {self.name} {claim}.\n{self._witness()}"

    def statement(self) -> str:
        """Return the whole claim in one sentence."""
        value = number_text(self.upper) if self.exact else self._range()
        return f"The {self._subject()} is {value} ({self.guarantee})."

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the interval."""
        from cheeger.views.expansion import draw_interval

        return draw_interval(ax, float(self.upper), float(self.lower), self.headline())

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Measure the cut again, and check the certificate."""
        if not isinstance(self.upper, Fraction) and not graph.integral and self.masses is None:
            graph = replace(graph, big=None)  # it was answered for the floats nearest to fractions
        problem = pose(graph, self.measure, self.terminals, masses_by_vertex(graph, self.masses))
        if (weighted := _uses_weights(graph, self.measure)) != self.weighted:
            yield Check("weighted", False, f"weights play {'a' if weighted else 'no'} part")
        try:
            side = problem.graph.mask(self.cut)
        except InputError as error:
            yield Check("cut", False, str(error))
            return
        problem = FailureProblem.of(problem, self.failures)
        if isinstance(problem, FailureProblem):
            cost, value = problem.after(side, problem.entries_of(self.failed, side))
        elif self.failed:
            raise InputError("edges have failed, where none may")
        else:
            cost, value = problem.cost(side), problem.value(side)
        if value is None or side.sum() != len(self.cut):
            yield Check("cut", False, "it is empty, repeats a vertex or is the heavier side")
            return
        if (rows := _odd_rows(graph, self.cut)) != self.rows:
            yield Check("rows", False, f"the cut meets {listed(rows or ()) or 'none'} oddly")
        upper, boundary = upper_end(problem, value), float(cost)
        same_type = isinstance(upper, Fraction) == isinstance(self.upper, Fraction)
        stated = same_type and (self.upper, self.boundary) == (upper, boundary)
        detail = f"its value is {number_text(upper)}" + _unless(stated, self.upper)
        yield Check("cut", stated, detail)
        bound = Fraction(self.certificate.check(problem, HINTS, run).value)
        stands = self.lower <= min(bound, value)
        detail = f"{self.argument} gives {number_text(lower_end(problem, bound), 'down')}"
        yield Check("lower bound", stands, detail + _unless(stands, self.lower))
        if isinstance(self, Decision):
            holds = decide(self.threshold, bound, value, self.guarantee)
            yield Check("holds", holds is self.holds, f"the evidence gives {holds}")

    def _subject(self) -> str:
        """Name the constant in full: its measure, weights, masses and terminals."""
        weights = "weighted " if self.weighted else "unweighted " * (self.rows is None)
        name = weights + self._quantity()
        if self.masses is not None:
            name += f" by the masses {self.masses}"
        if self.terminals is None:
            return name + self._after()
        return f"{name} relative to the terminals ({listed(self.terminals)}){self._after()}"

    def _after(self) -> str:
        worst = "failure" if self.failures == 1 else f"{self.failures:,} failures"
        return f" after the worst {worst}" if self.failures else ""

    def _quantity(self) -> str:
        if self.rows is None or self.measure is Measure.VERTEX:
            return MEASURE_NAMES[self.measure]
        kind = "Cheeger constant" if self.measure is Measure.EDGE else "conductance"
        return f"boundary {kind} mod 2"

    def _range(self) -> str:
        return f"between {number_text(self.lower, 'down')} and {number_text(self.upper, 'up')}"

    def _witness(self) -> str:
        if not self.failed:
            return self._set()
        edges = "edge that fails is" if len(self.failed) == 1 else "edges that fail are"
        then = self._set()
        return f"The {edges} {listed_edges(self.failed)}.\nThen {then[0].lower()}{then[1:]}"

    def _set(self) -> str:
        if self.measure is Measure.VERTEX:
            cost = counted(int(self.boundary), "neighbour")
        elif self.weighted:
            cost = f"edges of total weight {decimal_text(self.boundary, digits=6)}"
        else:
            cost = counted(int(self.boundary), "edge")
        by_rows = self.rows is not None and self.measure is not Measure.VERTEX
        size = counted(len(self.cut), *(("column",) if by_rows else ("vertex", "vertices")))
        if self.masses is not None:
            size += f" with {self.masses.share(self.cut)}"
        if by_rows:
            weakest = "weakest set" if self.exact else "weakest set found"
            rows = (
                f"{counted(len(self.rows), 'check')} (rows {listed(self.rows)})"
                if self.rows
                else "no check"
            )
            return f"The {weakest} violates {rows} with {size}: {listed(self.cut)}."
        if self.upper == 0:
            return f"No edge leaves a set of {size}: {listed(self.cut)}."
        weakest = "weakest cut" if self.exact else "weakest cut found"
        return f"The {weakest} removes {cost} to split off {size}: {listed(self.cut)}."


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Decision(Constant):
    """Whether a constant reaches a threshold. ``bool(decision)`` is `holds`, and raises if None.

    Attributes
    ----------
    holds
        True with a proof, False with a `cut` below the threshold, None if time ran out.
    """

    threshold: Fraction
    holds: bool | None

    def __bool__(self) -> bool:
        if self.holds is None:
            raise UndecidedError(f"{self.headline()}; allow more time, or look at `holds`")
        return self.holds

    def headline(self) -> str:
        """Return the answer."""
        return f"the {self.name} {_RELATIONS[self.holds]} {number_text(self.threshold)}"

    def statement(self) -> str:
        """Return the whole claim in one sentence."""
        claim = f"The {self._subject()} {_RELATIONS[self.holds]} {number_text(self.threshold)}"
        if self.holds is None:
            return f"{claim}, and is {self._range()} ({self.guarantee})."
        return f"{claim} ({Guarantee.PROVED})."

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        if self.holds:
            return f"Yes: {self.headline()}, proved by {self.argument}."
        if self.holds is None:
            return f"Undecided: {self.headline()}. It is {self._range()}.\n{self._witness()}"
        value = number_text(self.upper, "up")
        return f"No: {self.headline()}, as a cut has the value {value}.\n{self._witness()}"


def decide(threshold: Fraction, lower: Fraction, upper: Fraction, trust: Guarantee) -> bool | None:
    """Say whether an interval lies at or above a threshold, below it, or across it."""
    if upper < threshold:
        return False
    return True if threshold <= 0 or (lower >= threshold and trust is Guarantee.PROVED) else None


def upper_end(problem: ExpansionProblem, value: Fraction) -> Number:
    """Return an upper bound as results state it."""
    return value if problem.denominators else round_up(value)


def lower_end(problem: ExpansionProblem, value: Fraction) -> Number:
    """Return a lower bound as results state it."""
    return value if problem.denominators else round_down(value)


def masses_of(problem: ExpansionProblem) -> Masses | None:
    """Return a problem's own masses as results keep them."""
    return None if problem.given is None else Masses.of(problem.graph, problem.given.values)


def conclude(graph: Graph, interval: Interval) -> Constant:
    """Freeze an interval of `graph` as a `Constant`, or a `Decision` if it has a threshold."""
    problem, threshold = interval.problem, interval.threshold
    cut = frozenset(problem.graph.labels_of(interval.side))
    fields: dict[str, Any] = {
        **circumstances(interval.run, graph.notices),
        "timed_out": interval.run.timed_out and not interval.settled,
        "fingerprint": graph.fingerprint,
        "measure": problem.measure,
        "lower": lower_end(problem, interval.lower),
        "upper": upper_end(problem, interval.upper),
        "cut": cut,
        "boundary": float(interval.upper * problem.mass(interval.side)),
        "rows": _odd_rows(graph, cut),
        "terminals": problem.terminals_in(graph),
        "masses": masses_of(problem),
        "weighted": _uses_weights(graph, problem.measure),
        "certificate": interval.certificate,
    }
    if isinstance(problem, FailureProblem):
        fields["failures"], fields["failed"] = problem.failures, problem.failed(interval.side)
        fields["boundary"] = float(problem.cost(interval.side))
    if threshold is None:
        return Constant(**fields)
    holds = decide(threshold, interval.lower, interval.upper, interval.guarantee)
    return Decision(**fields, threshold=threshold, holds=holds)


def _uses_weights(graph: Graph, measure: Measure) -> bool:
    return graph.weighted and measure is not Measure.VERTEX and not isinstance(graph, CheckGraph)


def _odd_rows(graph: Graph, cut: frozenset[Label]) -> tuple[int, ...] | None:
    if not isinstance(graph, CheckGraph):
        return None
    return tuple(graph.rows.odd(graph.mask(cut)).nonzero()[0].tolist())


def _unless(agrees: bool, stated: Number) -> str:
    return "" if agrees else f", but the result states {number_text(stated)}"
