"""The options that say how to read a graph, the same on every command."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cheeger.cli.output import note
from cheeger.core.errors import InputError

if TYPE_CHECKING:
    from cheeger.core.graph import Graph

GraphFile = Annotated[
    str, typer.Argument(metavar="FILE", help="A graph file, or - to read a pipe.")
]

ChecksFlag = Annotated[
    bool,
    typer.Option(
        "--checks", help="Read a check matrix mod 2: rows of 0s and 1s, Matrix Market or alist."
    ),
]

_FORMATS = (
    "edgelist, csv, tsv, matrix, mtx, metis, dimacs, pajek, gml, graphml, gexf, graph6, sparse6, "
    "json, sif, excel, parquet or npz. Default: by content and ending."
)
_MOST_NOTICES = 20  # of a stream of graphs


@dataclass(frozen=True)
class Reading:
    """How to read a graph file."""

    format: Annotated[str | None, typer.Option(metavar="NAME", help=_FORMATS)] = None
    source: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="One end: a name, or a number from 1.")
    ] = None
    target: Annotated[str | None, typer.Option(metavar="COLUMN", help="The other end.")] = None
    weight: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The column or attribute of the weights.")
    ] = None
    unweighted: Annotated[bool, typer.Option("--unweighted", help="Ignore weights.")] = False
    min_weight: Annotated[
        float | None, typer.Option(metavar="WEIGHT", help="Leave out lighter edges.")
    ] = None
    parallel: Annotated[
        str | None, typer.Option(metavar="RULE", help="For repeated pairs: sum, max or once.")
    ] = None
    largest_component: Annotated[
        bool, typer.Option("--largest-component", help="Keep only the largest component.")
    ] = False
    encoding: Annotated[
        str | None, typer.Option(metavar="NAME", help="Of the text, if it is not UTF-8.")
    ] = None
    separator: Annotated[
        str | None, typer.Option(metavar="MARK", help="Between fields: a character, tab or space.")
    ] = None
    decimal: Annotated[str | None, typer.Option(metavar="MARK", help="In numbers: . or ,")] = None
    header: Annotated[
        bool | None,
        typer.Option("--header/--no-header", help="Whether the first row names columns."),
    ] = None
    comments: Annotated[
        bool | None,
        typer.Option("--comments/--no-comments", help="Whether # and % start comments."),
    ] = None

    def options(self) -> dict[str, Any]:
        """Return the keyword arguments of `read`."""
        if self.unweighted and self.weight is not None:
            raise InputError("give --weight or --unweighted, but not both")
        options = dict(vars(self), weight=self.weight or not self.unweighted)
        del options["unweighted"], options["largest_component"]
        return options

    def trimmed(self, graph: "Graph") -> "Graph":
        """Return the part of a graph that was asked for."""
        return graph.largest_component() if self.largest_component else graph

    def graph(self, file: str, checks: bool = False, quiet: bool = False) -> "Graph":
        """Read the one graph of a file, or with `checks` its check matrix, and show its notices.

        If `quiet`, that is left to the result, since some may not apply to it.
        """
        from cheeger.io.reading import read

        graph = self._check_graph(file) if checks else self.trimmed(read(file, **self.options()))
        for notice in () if quiet else graph.notices:
            note(notice)
        return graph

    def graphs(self, file: str) -> Iterator["Graph"]:
        """Read each graph of a file in turn, and show each different notice once."""
        from cheeger.io.reading import read_all

        shown: set[str] = set()
        for graph in map(self.trimmed, read_all(file, **self.options())):
            for notice in graph.notices:
                if notice not in shown and len(shown) < _MOST_NOTICES:
                    shown.add(notice)
                    note(notice)
            yield graph

    def _check_graph(self, file: str) -> "Graph":
        from cheeger.io.checks import CheckMatrix

        given = {name: v for name, v in vars(self).items() if v != getattr(Reading, name)}
        for name in sorted(
            given.keys() - {"format", "encoding", "separator", "header", "comments"}
        ):
            raise InputError(f"--{name.replace('_', '-')} is for graphs, and not for --checks")
        return CheckMatrix(file, **given).graph
