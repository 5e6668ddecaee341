"""How the long loops of linear algebra keep to a budget."""

from cheeger.core.budget import Budget
from cheeger.core.errors import ConvergenceError

_WORK_BETWEEN_LOOKS = 10_000_000


class OutOfTimeError(ConvergenceError):
    """The budget ran out, or the user pressed Ctrl-C, before an iteration converged."""


class Pacer:
    """Counts work, in about nanoseconds, and looks at the budget after every 10 ms or so.

    A small job therefore ends even on a spent budget, and gives the same answer as on any other.
    """

    def __init__(self, budget: Budget | None = None) -> None:
        self.budget = budget or Budget()
        self._work = 0.0

    def spend(self, work: float) -> None:
        """Count `work`, and raise `OutOfTimeError` if the job must stop."""
        self._work += work
        if self._work >= _WORK_BETWEEN_LOOKS:
            if self.budget.expired:
                raise OutOfTimeError("time ran out before the iteration converged")
            self._work = 0.0


def out_of_reach(subject: str, tol: float) -> ConvergenceError:
    """Return the error for an iteration that more time would not help."""
    return ConvergenceError(
        f"the {subject} did not reach the tolerance {tol:g}: "
        "ask for less, or narrow the range of the weights"
    )
