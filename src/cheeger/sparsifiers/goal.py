"""What a sparsifier is asked to be."""

from enum import StrEnum
from typing import NamedTuple

from cheeger.core.errors import InputError, one_of, whole_number
from cheeger.core.rounding import as_written, round_down
from cheeger.proofs.faults import Faults


class SparsifierKind(StrEnum):
    """What is kept within the error: every Laplacian quadratic form, or every cut."""

    SPECTRAL = "spectral"
    CUT = "cut"


class SamplingMethod(StrEnum):
    """How the edges are chosen."""

    LEVERAGE = "leverage"
    SPANNER = "spanner"


class Goal(NamedTuple):
    """An error to stay within, or else a number of edges. See `sparsify` for the fields."""

    epsilon: float | None
    edges: int | None
    faults: Faults
    kind: SparsifierKind = SparsifierKind.SPECTRAL
    method: SamplingMethod = SamplingMethod.LEVERAGE
    paths: int | None = None
    rounds: int | None = None


def checked_goal(
    epsilon: object,
    edges: object,
    faults: Faults,
    kind: object,
    method: object,
    paths: object = None,
    rounds: object = None,
) -> Goal:
    """Read a user's arguments. With no target at all, the error is one half."""
    chosen = one_of(SamplingMethod, method, "method")
    if sum(target is not None for target in (epsilon, edges, paths)) > 1:
        raise InputError("give only one of epsilon, edges and paths")
    if chosen is not SamplingMethod.SPANNER and (paths is not None or rounds is not None):
        raise InputError("paths and rounds belong to the spanner method")
    error = None
    if edges is None and paths is None:
        error = round_down(as_written(0.5 if epsilon is None else epsilon, "epsilon"))
        if not 0 <= error < 1:
            raise InputError(f"epsilon must be at least 0 and below 1, not {epsilon!r}")
    return Goal(
        error,
        None if edges is None else whole_number(edges, "edges"),
        faults,
        one_of(SparsifierKind, kind, "kind"),
        chosen,
        None if paths is None else whole_number(paths, "paths", least=1),
        None if rounds is None else whole_number(rounds, "rounds", least=1),
    )
