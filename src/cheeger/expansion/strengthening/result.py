"""The answer of `strengthen`."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from cheeger.core.checks import CheckGraph
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.result import Certified, Check, evidence
from cheeger.core.rounding import decimal_text, number_text
from cheeger.core.run import Run
from cheeger.core.text import counted, printable
from cheeger.core.types import Indices, Label
from cheeger.expansion.results import Constant, decide
from cheeger.expansion.strengthening.obstacles import LIMIT_NAMES, Obstacle
from cheeger.expansion.strengthening.plans import COST_TOLERANCE, with_edges
from cheeger.io.checks import CheckMatrix
from cheeger.io.masses import masses_by_vertex
from cheeger.linalg.hints import HINTS
from cheeger.proofs.augmentation import Augmentation, Limits
from cheeger.proofs.covering import Covering
from cheeger.proofs.expansion import pose

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_EDGES_NAMED = 20


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Strengthened(Certified):
    """A graph with new edges, its constant, and how little any other plan could cost.

    Attributes
    ----------
    added
        The new edges, each of weight `new_weight`.
    after
        The constant of the new `graph`.
    reached
        Whether that is proved to be at least `target`; None if there was no target.
    cost
        The total price of the new edges, or else their number.
    least_cost
        No plan within the limits, the budget apart, reaches `target` for less; with no target,
        none reaches ``after.lower``. It is infinite if none does at any cost.
    obstacle
        What rules the target out, if that is proved.
    limits, certificate
        What the plan was to keep to, and the evidence for `least_cost`.
    """

    derived = ("optimal", "falls_short")

    added: tuple[tuple[Label, Label], ...]
    new_weight: Fraction
    cost: float
    least_cost: float
    target: Fraction | None
    reached: bool | None
    obstacle: Obstacle | None = None
    after: Constant
    new_graph: Graph | None = evidence()
    new_matrix: tuple[int, Indices, Indices] | None = evidence(default=None)  # columns, then CSR
    limits: Limits = evidence()
    certificate: Covering | None = evidence(default=None)

    @classmethod
    def migrate(cls, record: dict[str, Any]) -> dict[str, Any]:
        """Give a plan without prices its count for a cost, and the bound that needs no proof."""
        fields = {"cost": len(record["added"]), "least_cost": 0, "limits": {}}
        return super().migrate(record) | fields | {"new_graph": record["graph"]}

    @cached_property
    def graph(self) -> Any:
        """The `Graph` with the new edges, or the `CheckMatrix` with the new rows at its end."""
        from scipy.sparse import csr_array

        if self.new_matrix is None:
            return self.new_graph
        columns, indptr, indices = self.new_matrix
        matrix = csr_array((np.ones(len(indices)), indices, indptr), (len(indptr) - 1, columns))
        matrix.check_format()
        return CheckMatrix(matrix)

    @property
    def added_rows(self) -> NDArray[np.int64]:
        """The new rows of a check matrix, as qLDPC's ``with_added_ancillas`` takes them."""
        if self.new_matrix is None:
            raise InputError("only a check matrix gets rows; a graph's new edges are in `added`")
        matrix = self.graph.to_scipy()
        return matrix[matrix.shape[0] - len(self.added) :].toarray()

    @property
    def optimal(self) -> bool:
        """Whether no plan reaches the same for less, to a millionth of the cost."""
        return self.reached is not False and self.least_cost >= self.cost * (1 - COST_TOLERANCE)

    @property
    def falls_short(self) -> bool:
        """Whether the limits are proved to rule the target out."""
        if self.certificate is None:  # stored without bounds: its search ended below the target
            return self.target is not None and self.after.upper < self.target and not self.timed_out
        return self.obstacle is not None

    def statement(self) -> str:
        """Return the whole claim in one sentence."""
        edges = f"{counted(len(self.added), 'new edge')} of weight {number_text(self.new_weight)}"
        after = self.after.statement().removeprefix("The").removesuffix(".")
        if self.target is not None and self.reached:
            after += f", which reaches {number_text(self.target)}"
        claim = f"With {edges}{self._price(' that cost ')}, the{after}"
        if self.certificate is None:
            return f"{claim}."
        goal = (
            number_text(self.after.lower, "down")
            if self.target is None
            else number_text(self.target)
        )
        least = "" if self.least_cost == math.inf else f" with less than {self._least()}"
        return f"{claim}; no plan {self._limits()} reaches {goal}{least}."

    def headline(self) -> str:
        """Return the number of edges and the constant."""
        added = f"{counted(len(self.added), 'edge')} added{self._price(' for ')}"
        return f"{added}, {self.after.headline()}"

    def describe(self) -> str:
        """Return the answer in a few sentences."""
        named = [f"{printable(u)}–{printable(v)}" for u, v in self.added[:_EDGES_NAMED]]
        if len(self.added) > _EDGES_NAMED:
            named[-1] += f" and {len(self.added) - _EDGES_NAMED:,} more"
        thing = "edge" if self.new_matrix is None else "row"
        plan = f"{counted(len(self.added), thing)}{self._price(', at a cost of ')}"
        lines = [f"Add {plan}: {', '.join(named)}." if named else f"Add no {thing}."]
        if self.target is not None:
            lines.append(f"{self._outcome()} the target of {number_text(self.target)}.")
        if self.obstacle:
            lines.append(
                f"It is ruled out by {LIMIT_NAMES[self.obstacle.limit]}. {self.obstacle.describe()}"
            )
        goal = "the target" if self.target is not None else "this constant"
        if self.optimal and self.added:
            lines.append(f"No plan reaches {goal} for less.")
        elif 0 < self.least_cost < math.inf:
            lines.append(f"Any plan that reaches {goal} takes at least {self._least()}.")
        return "\n".join([*lines, self.after.describe()])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the graph with its new edges and weakest cut; if it is large, the two costs."""
        from cheeger.views import strengthening

        return strengthening.draw_plan(
            ax,
            self._stronger,
            self.added,
            self.after.cut,
            (self.cost, self.least_cost),
            self.headline(),
        )

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Add the edges again, check the constant that they make, and then the least cost."""
        plan = np.sort(graph.vertices(end for edge in self.added for end in edge).reshape(-1, 2))
        stronger = with_edges(graph, plan, self.new_weight)
        same = stronger.fingerprint == self._stronger.fingerprint == self.after.fingerprint
        yield Check("added edges", same, "with the given graph, they must make the stored one")
        if not same:
            return
        yield from self.after.audit(stronger, run)
        follows = self.reached is reaches(self.after, self.target)
        yield Check("reached", follows, "it must follow from the lower bound")
        masses = masses_by_vertex(graph, self.after.masses)
        problem = pose(graph, self.after.measure, self.after.terminals, masses, whole=True)
        task = Augmentation(problem, self.new_weight, self.limits)
        permitted = task.permits(plan) and (
            self.new_weight == 1 or not isinstance(graph, CheckGraph)
        )
        yield Check("limits", permitted, f"the plan must be one {self._limits()}")
        if permitted:
            cost = in_money(task, task.cost(plan))
            yield Check("cost", cost == self.cost, f"the new edges cost {_money(cost)}")
            yield from self._audit_bound(task, run)

    def _audit_bound(self, task: Augmentation, run: Run) -> Iterator[Check]:
        goal = Fraction(self.after.lower) if self.target is None else self.target
        if self.obstacle:
            task = replace(task, limits=task.limits.up_to(self.obstacle.limit))
        bound = (
            float(self.certificate.check((task, goal), HINTS, run).value)
            if self.certificate
            else 0.0
        )
        least = in_money(task, bound)
        yield Check("least cost", self.least_cost <= least, f"the weak cuts give {_money(least)}")
        if self.obstacle:
            side = task.problem.graph.mask(self.obstacle.cut)
            found = Obstacle.at(task, self.obstacle.limit, side, goal)
            stands = replace(found, cut=self.obstacle.cut) == self.obstacle and found.needs != 0
            stands &= bound > task.most_cost
            yield Check("obstacle", stands, f"the target must be beyond {LIMIT_NAMES[found.limit]}")

    @property
    def _stronger(self) -> Graph:
        if self.graph is None:
            raise InputError("the result holds no graph")
        return self.graph.graph if isinstance(self.graph, CheckMatrix) else self.graph

    def _outcome(self) -> str:
        if self.reached:
            return "That reaches"
        if self.falls_short:
            return "That falls short of"
        if self.timed_out:
            return "The search was stopped before it reached"
        return "No plan was found to reach, and nothing to rule out,"

    def _price(self, words: str) -> str:
        return "" if self.limits.prices is None else words + _money(self.cost)

    def _least(self) -> str:
        if self.limits.prices is None:
            return counted(math.ceil(self.least_cost), "new edge")
        return f"a cost of {_money(self.least_cost)}"

    def _limits(self) -> str:
        """Name all that the bound assumes of a plan."""
        pairs, degrees, most = self.limits.pairs, self.limits.max_degree, self.limits.max_edges
        joined = "whether joined or not" if self.limits.double else "not yet joined"
        listed = "pairs" if pairs is None else f"the {counted(pairs.size // 2, 'listed pair')}"
        parts = [f"on {listed} {joined}"]
        if degrees is not None:
            alike = len(np.unique(degrees)) == 1
            parts.append(f"within degree {degrees[0]:g}" if alike else "within the listed degrees")
        if most is not None and self.limits.prices is not None:
            parts.append(f"of at most {counted(most, 'edge')}")
        return ", ".join(parts)


def reaches(after: Constant, target: Fraction | None) -> bool | None:
    """Say whether a constant is proved to be at least the target, if there is one."""
    if target is None:
        return None
    return decide(target, Fraction(after.lower), Fraction(after.upper), after.guarantee) is True


def in_money(task: Augmentation, cost: float) -> float:
    """Turn a cost in the task's unit into the nearest float in the user's."""
    return float(Fraction(cost) * task.unit) if task.unit and cost < math.inf else cost


def stored_form(graph: Graph) -> dict[str, Any]:
    """Return the fields in which a result keeps its new graph or matrix."""
    if isinstance(graph, CheckGraph):
        return {"new_graph": None, "new_matrix": (graph.n_vertices, *graph.rows)}
    return {"new_graph": graph}


def _money(cost: float) -> str:
    return decimal_text(cost, digits=10)
