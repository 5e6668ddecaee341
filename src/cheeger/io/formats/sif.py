"""Cytoscape's simple interaction format: a vertex, a kind of interaction, and any targets."""

from collections.abc import Iterator

import numpy as np

from cheeger.core.errors import InputError
from cheeger.io.edges import Edges
from cheeger.io.options import Options
from cheeger.io.source import Source
from cheeger.io.text.cells import Document
from cheeger.io.text.rows import SPACES, split


def read(source: Source, options: Options) -> Iterator[Edges]:
    """Read the interactions of every kind. If the file has a tab, names may hold spaces."""
    document = Document(source.read(), source.name)
    rows = split(document, "\t" if b"\t" in document.data else SPACES)
    position: dict[str, int] = {}
    ends: list[tuple[int, int]] = []
    for row, fields in enumerate(rows.all_texts()):
        names = fields[:1] + fields[2:]
        if len(fields) == 2 or "" in names:
            raise InputError(f"{rows.where(row)}: expected a name, an interaction and its targets")
        first, *others = (position.setdefault(name, len(position)) for name in names)
        ends += [(first, target) for target in others]
    sources, targets = np.array(ends, np.int32).reshape(-1, 2).T
    yield Edges(list(position), sources, targets)
