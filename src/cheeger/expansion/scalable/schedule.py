"""The order in which cuts and certificates are sought. It goes by work done, never by the clock."""

import itertools
from functools import partial

import numpy as np

from cheeger.core.adjacency import row_sums
from cheeger.core.run import Run
from cheeger.core.tasks import task_map
from cheeger.cuts.sweep import best_prefix
from cheeger.expansion.interval import Interval
from cheeger.expansion.scalable.cores import Core
from cheeger.expansion.scalable.drains import find_drain
from cheeger.expansion.scalable.findings import Brief, Findings, Job, brief_from
from cheeger.expansion.scalable.provers import tree_work
from cheeger.expansion.scalable.rounds import Rounds
from cheeger.expansion.scalable.router import Router
from cheeger.expansion.scalable.witnesses import bisections, quick_cuts

_SMALL = 400_000  # entries: up to here, a tree or a flow that proves little costs little
_WORTH_THREADS = 2_000  # entries
_LAST_STEP = 1.2e-7  # seconds for each unit of a tree's work: the longest step, and the conclusion


def first_interval(interval: Interval, run: Run, seed: int = 0, threads: int | None = None) -> None:
    """Find quick cuts and a first positive bound on a connected graph, in near-linear time.

    The cuts come even if the budget has expired. So does the bound, unless the graph is large.
    """
    top, working = int(row_sums(interval.problem.csr).argmax()), _less_a_last_step(interval, run)
    jobs: list[Job] = [partial(quick_cuts, root=top)]
    if affords_a_step(interval, run):
        jobs.append(partial(_one_tree, seed=seed))
    _run(interval, jobs, run, threads, always=True)
    _run(interval, [partial(_drain_to_vertex, top=top)], working, 1)


def seek_cuts(interval: Interval, random: np.random.Generator) -> None:
    """Look briefly for a cut below the goal, with the cheapest methods first, and prove nothing."""
    top = int(row_sums(interval.problem.csr).argmax())
    jobs = [partial(bisections, restarts=restarts, random=random) for restarts in (2, 5)]
    for job in (partial(quick_cuts, root=top), *jobs):
        _run(interval, [job], interval.run, 1)


def affords_a_step(interval: Interval, run: Run) -> bool:
    """Say whether a few passes over the graph would end in time, or take next to none."""
    small = len(interval.problem.csr.indices) <= _SMALL
    return small or not _less_a_last_step(interval, run).expired


def _less_a_last_step(interval: Interval, run: Run, checking: float = 0) -> Run:
    """Return a budget that ends early by `checking` seconds, or by what cannot be cut short."""
    kept = max(checking, _LAST_STEP * tree_work(interval.problem.csr))
    return run.share(1, max(run.remaining - kept, 0))


def _one_tree(brief: Brief, seed: int) -> Findings:
    csr, masses = brief.problem.csr, brief.problem.masses
    router = Router(csr, masses, np.random.default_rng(seed))
    router.start()
    side, certificate = best_prefix(csr, masses, router.last_order).side, router.certificate
    return Findings([side], [(certificate, certificate.check(brief.problem))])


def _drain_to_vertex(brief: Brief, top: int) -> Findings:
    findings = Findings()
    floor = brief.lower if len(brief.problem.csr.indices) <= _SMALL else brief.goal / 4
    if drain := find_drain(brief, Core(np.array([top], np.int32), brief.goal, floor), findings):
        findings.add_checked(drain.certificate, brief)
    return findings


def narrow(
    interval: Interval,
    run: Run,
    seed: int = 0,
    threads: int | None = None,
    rounds: int | None = None,
) -> None:
    """Narrow the interval of a connected graph in rounds, each with twice the effort of the last.

    It returns once the interval is settled, `rounds` are done, neither end is still moving, or
    only the time for a last check is left.
    """
    working = _less_a_last_step(interval, run, min(0.12 * run.remaining, 2.5))
    if interval.settled or working.expired:
        return
    search, quiet_rounds = Rounds(interval.problem, seed), 0
    _run(interval, [search.first_core], working, threads)
    _run(interval, search.opening_jobs(), working, threads)
    for _ in itertools.count() if rounds is None else range(rounds):
        if interval.settled or working.expired or (quiet_rounds >= 3 and search.exhausted):
            return
        upper = interval.upper
        _run(interval, search.next_jobs(brief_from(interval, working)), working, threads)
        _run(interval, [search.trim], working, threads)
        quiet_rounds = quiet_rounds + 1 if interval.upper > upper * 0.999 else 0


def _run(
    interval: Interval, jobs: list[Job], run: Run, threads: int | None, always: bool = False
) -> None:
    """Run jobs side by side and take their findings in order, until the interval is settled."""
    if interval.settled or (run.expired and not always):
        return
    brief = brief_from(interval, run.share(1))
    if len(brief.problem.csr.indices) < _WORTH_THREADS or len(jobs) == 1:
        threads = 1

    def start(job: Job) -> Findings:
        return job(brief) if always or not brief.run.expired else Findings()

    for findings in task_map(start, jobs, threads):
        if not interval.settled:
            findings.offer(interval)
        if interval.settled:
            brief.run.interrupt()
