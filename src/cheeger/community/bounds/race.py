"""Sharing the time among methods that each give better proofs for more work."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from cheeger.core.errors import OutOfTimeError
from cheeger.proofs.bound import Bound
from cheeger.proofs.modularity_blocks import BlockProof

# A method's recent gains are projected to so many times its work: in choosing the next method, and
# in giving one up. Looking further favours those that start slowly.
_CHOOSING, _GIVING_UP = 6, 150
_LEAST_GAIN = 0.004  # of the excess, for a method to earn another step


class Attempt(NamedTuple):
    """The excess that a method expects, a way to write out its proof, and the bound if checked."""

    excess: float
    proof: Callable[[], BlockProof]
    bound: Bound | None = None


def race(
    methods: Mapping[Iterator[Attempt], float], excess: float, enough: float
) -> Iterator[Attempt]:
    """Yield each attempt that lowers `excess`, always from the method that promises most.

    Each method comes with the factor by which its work grows from step to step.
    """
    history: dict[Iterator[Attempt], list[float]] = {method: [] for method in methods}

    def gain(method: Iterator[Attempt]) -> float:
        recent = history[method][-3:]
        return (recent[0] - recent[-1]) / (len(recent) - 1)

    def promise(method: Iterator[Attempt], work: float) -> float:
        steps = math.log(work, methods[method])
        return history[method][-1] - steps * gain(method) if history[method][1:] else -math.inf

    while history and excess > enough:
        method = min(history, key=lambda one: promise(one, _CHOOSING))
        try:
            attempt = next(method, None)
        except OutOfTimeError:
            return
        if attempt is None:
            del history[method]
            continue
        history[method].append(min([attempt.excess, *history[method][-1:]]))
        if attempt.excess < excess:
            excess = attempt.excess
            yield attempt
        for one in [one for one in history if len(history[one]) >= 3]:
            if not (gain(one) > _LEAST_GAIN * excess and promise(one, _GIVING_UP) < excess):
                del history[one]
