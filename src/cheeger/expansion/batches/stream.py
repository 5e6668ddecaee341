"""A stream of graphs in, and a stream of results out."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain
from typing import Any, Generic, TypeVar

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.run import Listener, Run
from cheeger.core.tasks import task_map
from cheeger.core.text import counted
from cheeger.core.types import Label, Number, Weight
from cheeger.expansion.batches.answers import BatchQuestion, answer_all
from cheeger.expansion.batches.blocks import effort
from cheeger.expansion.questions import Question
from cheeger.expansion.results import Constant
from cheeger.io.formats.graph6 import line_graph
from cheeger.io.objects import GraphLike, as_graph
from cheeger.io.reading import OnError, read_all

_Item = TypeVar("_Item")

_TASK_EFFORT = 512  # some 30 ms on a thread
_REMOTE_TASK_EFFORT = 8192  # a task on a cluster costs milliseconds to send


def constants(
    graphs: Iterable[GraphLike] | str | os.PathLike[str],
    measure: str = "edge",
    terminals: Iterable[Label] | None = None,
    *,
    at_least: Number | str | None = None,
    weight: Weight = True,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
    client: Any = None,
    on_error: OnError = None,
) -> Iterator[Constant]:
    """Yield the `constant` of each graph, in order, reading only a little ahead.

    Small graphs are solved a block at a time, which is far quicker. Where cuts tie, the cut may
    be another than `constant` returns. Ctrl-C ends the stream with `KeyboardInterrupt`.

    Parameters
    ----------
    graphs
        A file of graphs, or an iterable of whatever `as_graph` takes. An item that is `bytes` is a
        line of graph6 or sparse6, so an open binary file or pipe of those will do.
    measure, terminals, weight, seed, threads, progress
        As for `constant`.
    at_least
        A threshold. Each graph then gets the `Decision` of the function `at_least`.
    time_limit
        Seconds for each graph.
    client
        A Dask client, whose workers share the graphs.
    on_error
        A function that is given the error of each bad graph, which then has no result. Without
        one, the error is raised once every earlier result has been yielded.

    Examples
    --------
    >>> import cheeger, networkx as nx
    >>> [str(result.upper) for result in cheeger.constants(map(nx.cycle_graph, range(4, 8)))]
    ['1', '1', '2/3', '2/3']
    >>> [bool(answer) for answer in cheeger.constants([b"C~", b"Ch"], at_least=1)]
    [True, False]
    """
    run, asked = open_stream(
        Question.of(measure, terminals, at_least), time_limit, progress, seed, threads, client
    )
    if isinstance(graphs, str | os.PathLike):
        graphs = read_all(graphs, weight=weight, on_error=on_error)
    elif not isinstance(graphs, Iterable) or hasattr(graphs, "adj") or hasattr(graphs, "nnz"):
        raise InputError("constants takes a list, a stream or a file of graphs; see constant")
    loaded = (_load(item, weight) for item in graphs if not _is_blank(item))
    batches = Batches(loaded, _effort_of, remote=client is not None)

    def results() -> Iterator[Constant]:
        with shared_with_tasks(run) as stream:
            task = partial(answer_all, asked=asked, stream=stream)
            answers = chain.from_iterable(task_map(task, batches, run.threads, client))
            for number, answer in enumerate(answers, 1):
                if not isinstance(answer, InputError):
                    yield answer.result()
                elif on_error is None:
                    raise InputError(f"graph {number:,}: {answer}")
                else:
                    on_error(InputError(f"graph {number:,}: {answer}"))
                if run.watched and (number < 100 or number % 100 == 0):
                    run.report(counted(number, "graph"))
        batches.raise_failure()

    return results()


def open_stream(
    question: Question, time_limit: float | None, *options: Any, **named: Any
) -> tuple[Run, BatchQuestion]:
    """Return the run of a stream, and what it asks. The time limit is for each graph alone."""
    run = Run(time_limit, *options, **named).unlimited()
    return run, BatchQuestion(question, time_limit, run.seed)


class Batches(Generic[_Item]):
    """Items in lists that are each one task's worth. The first are short, to answer soon.

    If reading the items fails, the lists end there, so that no finished work is lost.
    """

    def __init__(
        self, items: Iterable[_Item], effort_of: Callable[[_Item], float], remote: bool
    ) -> None:
        self._items, self._effort_of = items, effort_of
        self._most = _REMOTE_TASK_EFFORT if remote else _TASK_EFFORT
        self._failure: Exception | None = None

    def __iter__(self) -> Iterator[list[_Item]]:
        batch, load, room = [], 0.0, 1.0
        try:
            for item in self._items:
                batch.append(item)
                load += self._effort_of(item)
                if load >= room:
                    yield batch
                    batch, load, room = [], 0.0, min(1.5 * room, self._most)
        except Exception as error:
            self._failure = error
        if batch:
            yield batch

    def raise_failure(self) -> None:
        """Raise what ended the reading early, if anything did."""
        if self._failure is not None:
            raise self._failure


@contextmanager
def shared_with_tasks(run: Run) -> Iterator[Run | None]:
    """Give tasks on threads a run that ends with the block, so that none outlives its stream."""
    stream = run.unlimited()
    try:
        yield stream if run.client is None else None
    finally:
        stream.interrupt()


def _is_blank(item: object) -> bool:
    return isinstance(item, bytes) and not item.strip()


def _load(item: GraphLike, weight: Weight) -> Graph | InputError:
    try:
        if isinstance(item, bytes):
            item = line_graph(item.strip().rpartition(b"<<")[2])
        return as_graph(item, weight)
    except InputError as error:
        return error


def _effort_of(graph: Graph | InputError) -> float:
    return effort(graph.n_vertices) if isinstance(graph, Graph) else 1.0
