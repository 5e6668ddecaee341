"""Sharing a search among workers so that its course never depends on how many there are."""

from collections.abc import Callable
from typing import TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from cheeger.core.run import Run
from cheeger.core.tasks import task_map

OUTSIDE, INSIDE, FREE = 0, 1, 2

Prefixes: TypeAlias = NDArray[np.uint8]
"""Subtrees, one a row: the side of each vertex that is decided, and `FREE` for the others."""

TASK_WORK = 50_000
"""The work in one task on a thread. A unit is about one node, or a tenth of a microsecond."""

_REMOTE_TASK_WORK = 2_000_000
_PATIENCE = 1.0  # seconds: a busy cluster delays a search by no more than this in a round
_TASKS = 64  # in a round, at most

_Finding = TypeVar("_Finding")


def run_round(
    task: Callable[[tuple[Prefixes, int]], tuple[_Finding, Prefixes, int]],
    prefixes: Prefixes,
    allowance: int,
    run: Run,
) -> tuple[list[_Finding], Prefixes, int]:
    """Deal subtrees to tasks, and collect their findings, the subtrees left and the work done.

    A task is given its subtrees and its allowance of work, and returns those three things. No task
    hears of another's findings until the round is over.
    """
    client = run.client if allowance >= 2 * _REMOTE_TASK_WORK else None
    each = min(allowance, TASK_WORK if client is None else _REMOTE_TASK_WORK)
    count = min(allowance // each, _TASKS, len(prefixes))
    if count == 1:
        finding, left, work = task((prefixes, each))
        return [finding], left, work
    # Small subtrees go first, so that they are finished rather than piled up.
    prefixes = prefixes[np.argsort((prefixes == FREE).sum(axis=1), kind="stable")]
    hands = [prefixes[first::count].copy() for first in range(count)]
    findings, total = [], 0
    outcomes = task_map(task, [(hand, each) for hand in hands], run.threads, client, _PATIENCE)
    for index, (finding, left, work) in enumerate(outcomes):
        hands[index] = left
        findings.append(finding)
        total += work
        if run.expired:
            break
    return findings, np.concatenate(hands), total
