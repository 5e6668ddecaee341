"""The options that say how to read a graph, the same on every command."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from cheeger.cli.output import note

if TYPE_CHECKING:
    from cheeger.core.graph import Graph

GraphFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A graph file, or - to read a pipe.")
]


@dataclass(frozen=True)
class Reading:
    """How to read a graph file."""

    unweighted: Annotated[bool, typer.Option("--unweighted", help="Ignore weights.")] = False

    def graph(self, file: str) -> "Graph":
        """Read the one graph of a file, and show its notices."""
        from cheeger.io.reading import read

        graph = read(file, weight=not self.unweighted)
        for notice in graph.notices:
            note(notice)
        return graph

    def graphs(self, file: str) -> Iterator["Graph"]:
        """Read each graph of a file in turn."""
        yield self.graph(file)
