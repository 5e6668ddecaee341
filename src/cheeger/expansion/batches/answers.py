"""One question put to a list of graphs: by the block kernel where it can, and else one by one."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import lru_cache
from itertools import compress
from typing import NamedTuple

import numpy as np

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.run import Run
from cheeger.core.types import Label
from cheeger.expansion.batches.blocks import MAX_VERTICES, GraphBlock, solve_block
from cheeger.expansion.interval import Interval
from cheeger.expansion.questions import Question, answer
from cheeger.expansion.results import Constant, conclude
from cheeger.proofs.connectivity import Connectivity
from cheeger.proofs.exhaustive import Exhaustive, on_trust
from cheeger.proofs.measures import Measure


@dataclass(frozen=True)
class BatchQuestion:
    """What is asked of every graph, and for how long. Unlike a run, it can go to a worker."""

    question: Question
    time_limit: float | None
    seed: int

    def run_within(self, stream: Run | None) -> Run:
        """Return the run of one graph, on one thread. It ends early if that of its stream does."""
        limit = float("inf") if self.time_limit is None else self.time_limit
        return (stream or Run(seed=self.seed)).share(at_most=limit, quiet=True, threads=1)

    def __repr__(self) -> str:
        """Return the text by which version 1 of the journal knows this question."""
        asked = self.question
        terminals = None if asked.terminals is None else tuple(asked.terminals)
        return (
            f"Question(measure={asked.measure!r}, threshold={asked.threshold!r}, "
            f"terminals={terminals!r}, time_limit={self.time_limit!r}, seed={self.seed!r})"
        )


class Answer(NamedTuple):
    """A result in two parts, so that graphs whose cuts have the same numbers can share one.

    `shared` is right for this graph in all but its cut and its fingerprint.
    """

    shared: Constant
    cut: list[Label]
    fingerprint: str

    def result(self) -> Constant:
        """Return the whole result."""
        return replace(self.shared, cut=frozenset(self.cut), fingerprint=self.fingerprint)


def answer_all(
    graphs: Sequence[Graph | InputError], asked: BatchQuestion, stream: Run | None
) -> list[Answer | InputError]:
    """Answer for each graph, on this thread. An error stands in the place of its graph."""
    small = [
        graph
        for graph in graphs
        if isinstance(graph, Graph)
        and 1 < len(graph.labels) <= MAX_VERTICES
        and not (graph.notices or np.count_nonzero(graph.loops))
    ]
    quick = _answer_block(small, asked) if small and _suits_blocks(asked.question) else {}
    return [
        graph if isinstance(graph, InputError) else quick.get(graph) or _alone(graph, asked, stream)
        for graph in graphs
    ]


def search_one(graph: Graph, asked: BatchQuestion, stream: Run | None) -> Constant:
    """Answer for one graph with every method, on this thread."""
    with asked.run_within(stream) as run:
        result = answer(graph, asked.question, run)
    if run.interrupted:  # a stream has no use for half an answer
        raise KeyboardInterrupt
    return result


def _alone(graph: Graph, asked: BatchQuestion, stream: Run | None) -> Answer | InputError:
    try:
        result = search_one(graph, asked, stream)
    except InputError as error:
        return error
    return Answer(result, graph.labels_of(graph.mask(result.cut)), result.fingerprint)


def _suits_blocks(question: Question) -> bool:
    plain = question.terminals is None and question.measure is not Measure.VERTEX
    plain &= question.masses is None and not question.failures
    return plain and (question.threshold is None or 0 < question.threshold <= MAX_VERTICES)


def _answer_block(graphs: list[Graph], asked: BatchQuestion) -> dict[Graph, Answer]:
    question, run = asked.question, Run(threads=1)
    block, by_volume = GraphBlock.of_graphs(graphs), question.measure is Measure.CONDUCTANCE
    suitable, totals = block.suitable(), block.totals(by_volume)
    aims = np.zeros((len(graphs), 2), np.int64)
    if question.threshold is not None:
        # The graphs that suit the kernel have no weights, so their aim depends on the total alone.
        for total in np.unique(totals[suitable]):
            alike = np.flatnonzero(suitable & (totals == total))
            aims[alike] = question.interval(graphs[alike[0]], run).aim.as_integer_ratio()
    cuts = solve_block(block, suitable, by_volume, asked.seed, aims)
    keys = zip(totals.tolist(), cuts.weights.tolist(), cuts.masses.tolist(), strict=True)
    known = _shared_results(question.measure, question.threshold)
    sides, starts, answers = cuts.sides.tolist(), block.starts.tolist(), {}
    for index, key in compress(enumerate(keys), cuts.settled.tolist()):
        graph, places = graphs[index], slice(starts[index], starts[index + 1])
        if key not in known:
            searched = key[1:] if question.threshold is None else aims[index].tolist()
            interval = question.interval(graph, run, cuts.sides[places])
            known[key] = _conclude(graph, interval, Fraction(*searched))
        cut = list(compress(graph.canonical_labels, sides[places]))
        answers[graph] = Answer(known[key], cut, graph.fingerprint)
    return answers


@lru_cache(maxsize=4)
def _shared_results(*question: object) -> dict[tuple[int, int, int], Constant]:
    """Return the results met so far, by the graph's mass and the weight and mass of its cut."""
    return {}


def _conclude(graph: Graph, interval: Interval, searched: Fraction) -> Constant:
    """State what the block kernel has shown: a cut below `searched`, or that there is none."""
    if interval.upper < searched:
        interval.offer_certificate(Connectivity())
    else:
        claim = Exhaustive(searched)
        interval.offer_bound(claim, on_trust(claim, interval.problem))
    return replace(conclude(graph, interval), interrupted=False)
