"""What a user may require of a partition besides its objective, checked for contradictions."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from cheeger.community.search.objective import Objective, in_columns, posed
from cheeger.core.errors import InputError, whole_number
from cheeger.core.graph import Graph
from cheeger.core.text import counted, printable
from cheeger.core.types import Indices
from cheeger.cuts.coarsening import Level, renumber
from cheeger.proofs.modularity import ModularityProblem


class Constraints(NamedTuple):
    """The limits that no bound takes into account.

    Attributes
    ----------
    exact_count
        Whether there must be as many communities as the problem allows.
    fixed
        A number from 0 up for each fixed vertex, and -1 for the others. Vertices with the same
        number stay together, and those with different ones apart.
    """

    exact_count: bool = False
    min_size: int | None = None
    max_size: int | None = None
    fixed: Indices | None = None

    @property
    def binding(self) -> bool:
        """Whether any is given."""
        return any(self[:3]) or self.fixed is not None

    @property
    def allow_splitting(self) -> bool:
        """Whether the parts of an allowed community are allowed too."""
        return not self.exact_count and (self.min_size or 1) == 1 and self.fixed is None


def pose_count(n_communities: object, max_communities: object) -> object:
    """Return the most communities that two of a user's arguments allow."""
    if n_communities is None:
        return max_communities
    count = whole_number(n_communities, "n_communities", least=1)
    if max_communities is not None and whole_number(max_communities, "max_communities") < count:
        raise InputError(f"n_communities={count} contradicts max_communities={max_communities}")
    return count


def pose_constraints(
    problem: ModularityProblem,
    exact_count: bool,
    min_size: object,
    max_size: object,
    fixed: Indices | None,
) -> Constraints:
    """Return a user's constraints if some partition keeps them, or else name those at odds."""
    least, most = (
        None if size is None else whole_number(size, name, least=1)
        for size, name in ((min_size, "min_size"), (max_size, "max_size"))
    )
    constraints = Constraints(exact_count, least, most, fixed)
    if constraints.binding:
        _require_feasible(problem.source, problem.max_communities, constraints)
    return constraints


def _require_feasible(graph: Graph, limit: int | None, constraints: Constraints) -> None:
    exact_count, min_size, max_size, fixed = constraints
    n, least = graph.n_vertices, min_size or 1
    most, held = max_size or max(n, least), _fixed_sizes(fixed)
    if least > most:
        raise InputError(f"min_size={least} contradicts max_size={most}")
    if fixed is not None and held.max() > most:
        name = printable(graph.labels_of(fixed == held.argmax())[0])
        raise InputError(
            f"fixed keeps {held.max():,} vertices with {name}, which contradicts max_size={most}"
        )
    # Each reason names the number of communities that it needs, or that it allows.
    needs = [(len(held), "fixed"), (-(-n // most), f"max_size={most}" if max_size else "the graph")]
    spare = n - sum(max(size, least) for size in held.tolist())
    room = f"min_size={least}" if min_size else "the graph"
    allows = [(len(held) + spare // least, room + (" with fixed" if len(held) else ""))]
    if limit is not None:
        allows.append((limit, f"{'n' if exact_count else 'max'}_communities={limit}"))
        needs += allows[-1:] * exact_count
    (needed, needing), (allowed, allowing) = max(needs), min(allows)
    if needed > allowed:
        raise InputError(
            f"no partition of {counted(n, 'vertex', 'vertices')} keeps these limits: "
            f"{needing} needs {counted(needed, 'community', 'communities')}, "
            f"and {allowing} allows {max(allowed, 0):,}"
        )


def _fixed_sizes(fixed: Indices | None) -> NDArray[np.intp]:
    return np.bincount(np.empty(0, np.int32) if fixed is None else fixed[fixed >= 0])


def posed_with(
    problem: ModularityProblem, constraints: Constraints
) -> tuple[Level, Objective, Indices | None]:
    """Return a problem as the search takes it, and the group of each vertex if some are merged.

    The vertices that are fixed together become one.
    """
    level, objective = posed(problem)
    level, objective = in_columns(level), objective._replace(total=objective.total or 1.0)
    if not constraints.binding:
        return level, objective, None
    n, fixed = level.size, constraints.fixed
    objective = objective._replace(
        limit=(problem.max_communities or 0) if constraints.exact_count else objective.limit,
        exactly=constraints.exact_count,
        min_size=float(constraints.min_size or 1),
        max_size=float(min(constraints.max_size or n, n)),
        size_penalty=4 * objective.total * (1 + objective.resolution),  # more than a move can gain
    )
    volumes = np.column_stack([level.volumes[:, [0, -1]], np.ones(n), np.zeros(n)])
    level = Level(level.csr, np.ascontiguousarray(volumes))
    if fixed is None:
        return level, objective, None
    group = np.where(fixed < 0, np.arange(n, dtype=np.int32), n + fixed)
    renumber(group)
    level = level.coarsened(group)
    level.volumes[group[fixed >= 0], -1] = 1
    return level, objective, group
