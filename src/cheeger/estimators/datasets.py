"""Graphs with their spectra and proved constants: in memory, and in Parquet."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from cheeger.core.adjacency import row_of_entries
from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.text import counted
from cheeger.core.types import Floats, Integers, Mask
from cheeger.expansion.batches.blocks import GraphBlock
from cheeger.io.atomic import atomic_write
from cheeger.io.formats.graph6 import line_graph
from cheeger.io.versioned import StoredFormat

DATASET_FORMAT = StoredFormat("cheeger-dataset", 1)

SCHEMA = pa.schema(
    {
        "graph6": pa.string(),
        "family": pa.string(),
        "n": pa.int64(),
        "degree": pa.int64(),
        "spectrum": pa.list_(pa.float64()),
        "constant": pa.float64(),
        "boundary": pa.int64(),
        "cut": pa.list_(pa.int16()),
    },
    metadata={"cheeger": json.dumps(DATASET_FORMAT.header)},
)

_RESOLUTION = 1e-9  # far above the rounding error of a spectrum
_ROWS_A_GROUP = 1 << 15


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Connected graphs with distinct spectra, so that no two are isomorphic.

    ``data["constant"]`` is a column as an array, and ``data[mask]`` is some of the rows.

    Attributes
    ----------
    table
        An Arrow table. Each row has a graph's ``graph6`` text, ``family``, size ``n``, ``degree``
        (the mean, outside the regular family), adjacency ``spectrum`` from the largest down, proved
        edge expansion as ``constant``, and the ``cut`` that attains it with ``boundary`` edges.
    """

    table: Any

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Dataset:
        """Read a file that `dataset` or `save` wrote."""
        try:
            with pq.ParquetFile(os.fspath(path), page_checksum_verification=True) as file:
                header = (file.schema_arrow.metadata or {}).get(b"cheeger", b"null")
                DATASET_FORMAT.require(json.loads(header), path)
                data = cls(file.read(SCHEMA.names).cast(SCHEMA))
        except InputError:
            raise
        except FileNotFoundError:
            raise InputError(f"cannot read {path}: no such file") from None
        except (OSError, ValueError, pa.ArrowException) as error:
            raise InputError(f"{path} is damaged, or not a dataset: {error}") from error
        if not data._is_sound():
            raise InputError(f"{path} is damaged: its columns disagree")
        return data

    @classmethod
    def joined(cls, parts: Iterable[Dataset]) -> Dataset:
        """Join datasets, keeping the first graph with each spectrum."""
        whole = cls(pa.concat_tables([SCHEMA.empty_table(), *(part.table for part in parts)]))
        return whole[SeenSpectra().admit(whole)]

    def without(self, other: Dataset) -> Dataset:
        """Return the graphs whose spectra `other` lacks: a fair test of a model trained on it."""
        seen = SeenSpectra()
        seen.admit(other)
        return self[seen.admit(self)]

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the dataset as Parquet."""
        write_parts([self], path)

    def __len__(self) -> int:
        return self.table.num_rows

    def __getitem__(self, chosen: str | Mask | Integers) -> Any:
        if isinstance(chosen, str):
            return self.table[chosen].to_numpy()
        return Dataset(self.table.take(np.arange(len(self))[chosen]))

    def __repr__(self) -> str:
        return f"<Dataset of {describe(Counter(self['n'].tolist()))}>"

    def by_size(self) -> Iterator[tuple[Mask, Dataset]]:
        """Yield the rows of each size, marked and as a dataset."""
        sizes = self["n"]
        for n in np.unique(sizes):
            yield sizes == n, self[sizes == n]

    def spectra(self) -> Floats:
        """Return the spectra of graphs of one size, one a row."""
        return self.table["spectrum"].combine_chunks().flatten().to_numpy().reshape(len(self), -1)

    def graphs(self) -> Iterator[Graph]:
        """Yield each graph."""
        return (line_graph(text.encode()) for text in self["graph6"])

    def matrices(self) -> Mask:
        """Return the adjacency matrices of graphs of one size."""
        csr, n = GraphBlock.of_graphs(list(self.graphs())).csr, int(self["n"][0])
        if len(csr.indptr) - 1 != len(self) * n:
            raise InputError("the dataset is damaged: a graph is not of its stated size")
        rows = np.zeros((len(self) * n, n), np.bool_)
        rows[row_of_entries(csr), csr.indices % n] = True
        return rows.reshape(-1, n, n)

    def _is_sound(self) -> bool:
        if any(column.null_count for column in self.table.columns):
            return False
        spectra, cuts = (self.table[name].combine_chunks() for name in ("spectrum", "cut"))
        sizes = cuts.value_lengths().to_numpy()
        return bool(
            np.array_equal(spectra.value_lengths(), self["n"])
            and np.isfinite(spectra.flatten().to_numpy(zero_copy_only=False)).all()
            and ((sizes > 0) & (2 * sizes <= self["n"]) & (self["boundary"] > 0)).all()
            and np.array_equal(self["constant"], self["boundary"] / sizes)
        )


class SeenSpectra:
    """A set of spectra, each kept as one rounded number.

    Equal spectra give the same number or neighbouring ones, so an isomorphic graph is always
    recognised. A new spectrum is mistaken for an old one a few times in 100,000.
    """

    def __init__(self) -> None:
        self._keys: set[int] = set()

    def admit(self, data: Dataset) -> Mask:
        """Add the spectra of some graphs, and mark those that were new."""
        new, seen = np.zeros(len(data), np.bool_), self._keys
        for rows, part in data.by_size():
            spectra = part.spectra()
            n = spectra.shape[1]
            keys = np.rint(spectra @ (30 * np.sin(np.arange(1, n + 1) ** 2)) / _RESOLUTION)
            for row, key in zip(
                np.flatnonzero(rows).tolist(), map(int, keys.tolist()), strict=True
            ):
                key += n << 52
                new[row] = not (key in seen or key - 1 in seen or key + 1 in seen)
                seen.add(key)
        return new


def write_parts(parts: Iterable[Dataset], path: str | os.PathLike[str]) -> None:
    """Write datasets as one file, holding only a few of them at a time."""
    with (
        atomic_write(path) as file,
        pq.ParquetWriter(
            file, SCHEMA, use_dictionary=["family", "n", "degree"], write_page_checksum=True
        ) as writer,
    ):
        held, rows = [SCHEMA.empty_table()], 0
        for part in parts:
            held.append(part.table)
            rows += len(part)
            if rows >= _ROWS_A_GROUP:
                writer.write_table(pa.concat_tables(held))
                held, rows = held[:1], 0
        writer.write_table(pa.concat_tables(held))


def describe(counts: Counter[int]) -> str:
    """Say how many graphs there are, given the number at each size."""
    graphs, sizes = counted(counts.total(), "graph"), sorted(+counts)
    if not sizes:
        return graphs
    return f"{graphs} on {sizes[0]}{f' to {sizes[-1]}' if len(sizes) > 1 else ''} vertices"
