"""Making datasets: draw graphs, prove their constants, and keep those that are new."""

from __future__ import annotations

import logging
import math
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from cheeger.core.errors import InputError, one_of, whole_number
from cheeger.core.run import Listener, Run
from cheeger.core.text import counted
from cheeger.core.types import Integers, Mask
from cheeger.estimators.datasets import SCHEMA, Dataset, SeenSpectra, write_parts
from cheeger.estimators.families import Family, draw
from cheeger.expansion.batches.answers import BatchQuestion, search_one
from cheeger.expansion.batches.blocks import GraphBlock, effort, solve_block
from cheeger.expansion.batches.stream import open_stream, shared_with_tasks
from cheeger.expansion.questions import Question
from cheeger.io.formats.graph6 import encode
from cheeger.io.journal import Journal, journal_of
from cheeger.io.objects import as_graph

MAX_SIZE = 200
"""No constant of a random graph this large can be proved, unless it is very sparse."""

_TASK_EFFORT = 2048
_PATIENCE = 500  # draws in a row with nothing new, after which a size counts as used up
_log = logging.getLogger("cheeger")


def dataset(
    sizes: int | Iterable[int] = range(12, 31),
    count: int | Mapping[int, int] = 1000,
    *,
    degrees: int | Iterable[int] | None = None,
    family: str = "regular",
    path: str | os.PathLike[str] | None = None,
    time_limit: float | None = 10,
    seed: int = 0,
    threads: int | None = None,
    progress: Listener = None,
    client: Any = None,
) -> Dataset:
    """Draw connected random graphs with distinct spectra, and prove the edge expansion of each.

    The same arguments give the same rows on any number of threads or workers.

    Parameters
    ----------
    sizes
        The numbers of vertices.
    count
        How many graphs at each size, or a mapping from sizes to that. A size gets fewer if no more
        can be found.
    degrees
        The degrees to draw equally often, where a size allows them. The default is 3 to n − 2.
    family
        ``regular``, or one of the irregular families ``uniform``, ``geometric``, ``skewed`` and
        ``planted``, in which a degree is the mean degree.
    path
        A Parquet file to write. A run that was interrupted or killed resumes when called again.
    time_limit
        Seconds for each graph. A graph whose constant is not proved by then is left out.
    seed, threads, progress, client
        As for `constants`.

    Examples
    --------
    >>> import cheeger
    >>> cubic = cheeger.dataset(8, 100, degrees=3)
    >>> cubic, sorted(cubic["constant"].tolist())
    (<Dataset of 5 graphs on 8 vertices>, [0.5, 1.0, 1.0, 1.0, 1.0])
    """
    recipe = Recipe.checked(sizes, count, degrees, family)
    labeller = Labeller(
        recipe, *open_stream(Question(), time_limit, progress, seed, threads, client)
    )
    if path is None:
        parts = labeller.parts(Journal(None, None))
        return Dataset(pa.concat_tables([part.table for part in parts]).combine_chunks())
    labeller.write(path)
    return Dataset.load(path)


@dataclass(frozen=True)
class Recipe:
    """How many graphs to draw at each size, and of which degrees."""

    counts: dict[int, int]
    degrees: dict[int, tuple[int, ...]]
    family: Family

    @classmethod
    def checked(cls, sizes: Any, count: Any, degrees: Any, family: str) -> Recipe:
        """Return the recipe that the arguments of `dataset` give, or say what is impossible."""
        kind, sizes = one_of(Family, family, "family"), _numbers(sizes, "a size", 2)
        wanted = None if degrees is None else _numbers(degrees, "a degree", 1)
        allowed = {
            n: tuple(k for k in wanted or range(3, n - 1) if kind.allows(n, k)) for n in sizes
        }
        lacking = [(n, (wanted or [3])[0]) for n in sizes if not allowed[n]]
        lacking += [
            (sizes[-1], k) for k in wanted or () if not any(kind.allows(n, k) for n in sizes)
        ]
        for n, degree in lacking:
            if wanted is None:
                raise InputError(f"{n} vertices allow no degree from 3 to n − 2; name the degrees")
            reason = "size × degree must be even" if 1 < degree < n else "it must be 2 to n − 1"
            raise InputError(
                f"no connected {kind} graph has {n} vertices and degree {degree}: {reason}"
            )
        each = count if isinstance(count, Mapping) else dict.fromkeys(sizes, count)
        counts = {n: whole_number(each.get(n), f"the count at size {n}", 1) for n in sizes}
        return cls(counts, allowed, kind)


def _numbers(given: Any, name: str, least: int) -> list[int]:
    numbers = set()
    for value in given if isinstance(given, Iterable) else [given]:
        if isinstance(value, Integral) and int(value) > MAX_SIZE:
            raise InputError(f"{name} may be at most {MAX_SIZE}, not {value}")
        numbers.add(whole_number(value, name, least))
    if not numbers:
        raise InputError(f"give at least {name}")
    return sorted(numbers)


class _Lot(NamedTuple):
    """One task: so many `draws` on `n` vertices, from the draw numbered `first`."""

    n: int
    degrees: tuple[int, ...]
    first: int
    draws: int


class Labeller:
    """Follows a recipe in rounds, each of which draws about as many graphs as are still missing.

    Attributes
    ----------
    kept, unproved
        By size: the graphs in the dataset so far, and those left out for want of time.
    """

    def __init__(self, recipe: Recipe, run: Run, asked: BatchQuestion) -> None:
        self._recipe, self._run, self._asked = recipe, run, asked
        self.kept: Counter[int] = Counter()
        self.unproved: Counter[int] = Counter()
        self._drawn: Counter[int] = Counter()
        self._barren: Counter[int] = Counter()  # draws since the last new graph

    def write(self, path: str | os.PathLike[str]) -> None:
        """Write the dataset, keeping finished work beside it until it is whole."""
        with journal_of(path, (self._recipe.family, self._asked)) as journal:
            write_parts(self.parts(journal), path)
        if journal.recalled:
            _log.info("Resumed %s from an earlier run.", counted(journal.recalled, "task"))

    def parts(self, journal: Journal) -> Iterator[Dataset]:
        """Yield the dataset piece by piece."""
        recipe, seen = self._recipe, SeenSpectra()
        with shared_with_tasks(self._run) as stream:
            task = partial(_label, recipe.family, self._asked, stream)
            while lots := [lot for n in recipe.counts for lot in self._next_lots(n)]:
                outcomes = journal.map(task, lots, self._run.threads, self._run.client)
                for lot, outcome in zip(lots, outcomes, strict=True):
                    yield self._accept(lot, pa.ipc.open_stream(outcome).read_all(), seen)
        if self.unproved.total():
            _log.warning(
                "Left out %s whose constant was not proved in time; raise the time limit.",
                counted(self.unproved.total(), "graph"),
            )
        for n in filter(self._missing, recipe.counts):
            _log.info("Found only %s on %d vertices.", counted(self.kept[n], "distinct graph"), n)

    def _missing(self, n: int) -> int:
        return self._recipe.counts[n] - self.kept[n] - self.unproved[n]

    def _next_lots(self, n: int) -> list[_Lot]:
        missing, first = self._missing(n), self._drawn[n]
        if not missing or self._barren[n] >= _PATIENCE:
            return []
        # Graphs repeat where they are few, so draw at the rate of success so far.
        draws = math.ceil(missing * (first + 1) / (self.kept[n] + self.unproved[n] + 1))
        draws = min(draws + self._barren[n], max(first, 10 * _PATIENCE))
        self._drawn[n] = end = first + draws
        step, degrees = math.ceil(_TASK_EFFORT / max(1, effort(n))), self._recipe.degrees[n]
        return [_Lot(n, degrees, at, min(step, end - at)) for at in range(first, end, step)]

    def _accept(self, lot: _Lot, table: Any, seen: SeenSpectra) -> Dataset:
        n, drawn = lot.n, Dataset(table.replace_schema_metadata(SCHEMA.metadata))
        unproved = min(int(table.schema.metadata[b"unproved"]), self._missing(n))
        self.unproved[n] += unproved
        new = drawn[np.flatnonzero(seen.admit(drawn))[: self._missing(n)]]
        self.kept[n] += len(new)
        self._barren[n] = 0 if len(new) or unproved else self._barren[n] + lot.draws
        self._run.report(f"{self.kept.total():,} of {sum(self._recipe.counts.values()):,} graphs")
        return new


def _label(family: Family, asked: BatchQuestion, stream: Run | None, lot: _Lot) -> bytes:
    """Draw a lot, and return its connected graphs with proved constants, in Arrow's stream form."""
    n = lot.n
    # Degrees take turns in a shuffled order, so that a short run is a fair sample of them too.
    turns = np.random.default_rng([asked.seed, n]).permutation(lot.degrees)
    degrees = turns[(lot.first + np.arange(lot.draws)) % len(turns)]
    matrices = draw(family, n, degrees, np.random.default_rng([asked.seed, n, lot.first + 1]))
    block = GraphBlock.of_matrices(matrices)
    aims = np.zeros((lot.draws, 2), np.int64)
    proved, boundaries, _, sides = solve_block(block, block.suitable(), False, asked.seed, aims)
    sides, connected = sides.reshape(-1, n), block.connected()
    for index in np.flatnonzero(connected & ~proved):
        result = search_one(as_graph(matrices[index].astype(np.float64)), asked, stream)
        proved[index], boundaries[index] = result.exact, result.boundary
        sides[index] = [vertex in result.cut for vertex in range(n)]
    table = _rows(family, degrees[proved], matrices[proved], boundaries[proved], sides[proved])
    table = table.replace_schema_metadata({"unproved": str(np.count_nonzero(connected & ~proved))})
    sink = pa.BufferOutputStream()
    with pa.ipc.new_stream(sink, table.schema) as writer:
        writer.write_table(table)
    return sink.getvalue().to_pybytes()


def _rows(family: Family, degrees: Integers, matrices: Mask, cuts: Integers, sides: Mask) -> Any:
    count, n = sides.shape
    spectra, sizes = np.linalg.eigvalsh(matrices.astype(np.float64))[:, ::-1], sides.sum(axis=1)
    columns = [
        [text.decode() for text in encode(count, n, *np.triu(matrices, 1).nonzero())],
        [str(family)] * count,
        np.full(count, n),
        degrees,
        pa.ListArray.from_arrays(np.arange(count + 1) * n, spectra.ravel()),
        cuts / sizes,
        cuts,
        pa.ListArray.from_arrays(np.append(0, sizes.cumsum()), sides.nonzero()[1].astype(np.int16)),
    ]
    return pa.table(columns, schema=SCHEMA)
