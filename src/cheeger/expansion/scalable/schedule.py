"""The order in which cuts and certificates are sought. It goes by work done, never by the clock."""

import itertools
from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.budget import Budget
from cheeger.core.tasks import task_map
from cheeger.core.types import Mask
from cheeger.cuts.improve import improve_by_flow
from cheeger.cuts.sweep import best_prefix
from cheeger.expansion.interval import Interval
from cheeger.expansion.scalable import witnesses
from cheeger.expansion.scalable.drains import find_drain, hub_cores, trimmed_core
from cheeger.expansion.scalable.findings import Brief, Findings, brief_from
from cheeger.expansion.scalable.gap import spectral_findings
from cheeger.expansion.scalable.provers import Prover, tree_work, try_core
from cheeger.expansion.scalable.router import Router

Job = Callable[[Brief], Findings]

_SMALL = 400_000  # entries: up to here, a flow that proves little costs little
_FIRST_EFFORT = 4_000_000
_FIRST_TREES = 128  # at most, so that the rounds on a tiny graph are brief
_MOST_RESTARTS = 256
_NEAR = 0.85  # of the goal: a routing this good may be held back only by tight outlying cuts
_MARGINS = (1.3, 2.0, 1.1)


def first_interval(
    interval: Interval, budget: Budget, seed: int = 0, threads: int | None = None
) -> None:
    """Find quick cuts and a first positive bound on a connected graph, in near-linear time.

    The cuts and the bound of one tree come even if the budget has expired.
    """
    top = int(row_sums(interval.problem.csr).argmax())
    quick = partial(witnesses.quick_cuts, root=top)
    _run(interval, [quick, partial(_one_tree, seed=seed)], budget, threads, always=True)
    _run(interval, [partial(_drain_to_vertex, top=top)], budget, 1)


def _one_tree(brief: Brief, seed: int) -> Findings:
    csr, masses = brief.problem.csr, brief.problem.masses
    router = Router(csr, masses, np.random.default_rng(seed))
    router.start()
    certificate = router.certificate
    proofs = [(certificate, certificate.check(brief.problem))]
    return Findings([best_prefix(csr, masses, router.last_order).side], proofs)


def _drain_to_vertex(brief: Brief, top: int) -> Findings:
    findings = Findings()
    floor = brief.lower if len(brief.problem.csr.indices) <= _SMALL else brief.goal / 4
    if drain := find_drain(brief, np.array([top], np.int32), floor, findings):
        findings.add_checked(drain.certificate, brief)
    return findings


def narrow(
    interval: Interval,
    budget: Budget,
    seed: int = 0,
    threads: int | None = None,
    rounds: int | None = None,
) -> None:
    """Narrow the interval of a connected graph in rounds, each with twice the effort of the last.

    It returns once the interval is settled, `rounds` are done, neither end is still moving, or
    only the time for a last check is left.
    """
    if interval.settled or budget.expired:
        return
    working = budget.share(1, budget.remaining - min(0.12 * budget.remaining, 2.5))
    search, quiet_rounds = _Search(interval, seed), 0
    for number in itertools.count() if rounds is None else range(rounds):
        upper = interval.upper
        if number == 0:
            for job in search.hub_jobs(brief_from(interval, working)):
                _run(interval, [job], working, 1)
        _run(interval, search.main_jobs(number), working, threads)
        _run(interval, [search.trim], working, 1)
        search.next_round(brief_from(interval, working))
        quiet_rounds = quiet_rounds + 1 if interval.upper > upper * 0.999 else 0
        if interval.settled or working.expired or (quiet_rounds >= 3 and not search.provers):
            return


class _Search:
    """What lasts from round to round: the routings in the making, and the effort."""

    def __init__(self, interval: Interval, seed: int) -> None:
        csr, masses = interval.problem.csr, interval.problem.masses
        self._seed, self._random, self._round = seed, np.random.default_rng(seed), 0
        self._tree_work = tree_work(csr)
        self._effort = int(
            np.clip(_FIRST_EFFORT, 8 * self._tree_work, _FIRST_TREES * self._tree_work)
        )
        self._whole = Prover(csr, masses, self._fresh())
        self._outer: Mask | None = None
        self.provers = [self._whole]

    def _fresh(self) -> np.random.Generator:
        return self._random.spawn(1)[0]

    def hub_jobs(self, brief: Brief) -> Iterable[Job]:
        """Yield a job for each core of hubs."""
        return (partial(self._try_core, core=core) for core in hub_cores(brief))

    def main_jobs(self, number: int) -> list[Job]:
        """Return the jobs of a round that may run side by side."""
        restarts = min(_MOST_RESTARTS, max(1, self._effort // (12 * self._tree_work + 100_000)))
        jobs: list[Job] = [partial(spectral_findings, seed=self._seed)] if number == 0 else []
        jobs += [partial(self._route, prover=prover) for prover in self.provers]
        return [*jobs, partial(witnesses.bisections, restarts=restarts, random=self._fresh())]

    def _route(self, brief: Brief, prover: Prover) -> Findings:
        findings = prover.advance(brief, self._effort)
        if prover is self._whole and not brief.budget.expired:
            csr, masses = brief.problem.csr, brief.problem.masses
            remoteness = prover.router.remoteness
            self._outer = witnesses.outer_half(masses, remoteness)
            passes = witnesses.flow_passes(csr)
            findings.sides += witnesses.sweeps(brief, [remoteness]).sides
            findings.sides.append(improve_by_flow(csr, masses, self._outer, brief.budget, passes))
        return findings

    def trim(self, brief: Brief) -> Findings:
        """Drain the tight outlying parts exactly, if routing alone comes near the goal."""
        if self._outer is None or self._whole.estimate < _NEAR * brief.goal:
            return Findings()
        core = trimmed_core(brief, self._outer, _MARGINS[self._round % len(_MARGINS)])
        self._outer = None
        return Findings() if core is None else self._try_core(brief, core)

    def _try_core(self, brief: Brief, core: np.ndarray) -> Findings:
        findings, prover = try_core(brief, core, self._effort, self._fresh())
        self.provers += [prover] if prover else []
        return findings

    def next_round(self, brief: Brief) -> None:
        """Double the effort, and go on with the whole graph and the best core, while they gain."""
        self._effort, self._round = 2 * self._effort, self._round + 1
        alive = [prover for prover in self.provers if prover.promising(brief.goal)]
        if self._whole.estimate * 4 ** (8 - self._round) < brief.lower:
            alive = [prover for prover in alive if prover is not self._whole]
        cores = [p for p in alive if p is not self._whole and p.estimate > 0.9 * brief.lower]
        cores.sort(key=lambda prover: -prover.estimate)
        self.provers = [prover for prover in alive if prover is self._whole] + cores[:1]


def _run(
    interval: Interval, jobs: list[Job], budget: Budget, threads: int | None, always: bool = False
) -> None:
    """Run jobs side by side and take their findings in order, until the interval is settled."""
    if interval.settled or (budget.expired and not always):
        return
    brief = brief_from(interval, budget.share(1))
    if len(brief.problem.csr.indices) < 5_000 or len(jobs) == 1:
        threads = 1

    def start(job: Job) -> Findings:
        return job(brief) if always or not brief.budget.expired else Findings()

    for findings in task_map(start, jobs, threads):
        if not interval.settled:
            findings.offer(interval)
        if interval.settled:
            brief.budget.interrupt()
