"""What the commands that partition a graph share: the objective, and the table of communities."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cheeger.cli.inputs import Reading
from cheeger.cli.output import Output
from cheeger.cli.terminals import terminal_file, terminal_names

if TYPE_CHECKING:
    from cheeger.core.graph import Graph

_GRAPH_ENDINGS = {".graphml", ".gexf"}


@dataclass(frozen=True)
class Partitioning:
    """What to maximise, and how hard."""

    effort: Annotated[
        str, typer.Option(metavar="fast|default|best", help="How hard to search.")
    ] = "default"
    objective: Annotated[
        str, typer.Option(metavar="modularity|cpm", help="cpm is the constant Potts model.")
    ] = "modularity"
    directed: Annotated[
        bool | None,
        typer.Option(
            "--directed/--undirected", help="Whether directions count. Default: as the file says."
        ),
    ] = None
    bipartite: Annotated[
        str | None,
        typer.Option(metavar="NAMES", help="One side: a,b,c or @FILE with one name a line."),
    ] = None

    def options(self) -> dict[str, Any]:
        """Return the keyword arguments of `communities` and `hierarchy`."""
        return dict(vars(self), bipartite=terminal_names(self.bipartite))

    def graph(self, file: str, reading: Reading, output: Output, *tables: Path | None) -> "Graph":
        """Check the output, and read the graph. Only the result knows which notices hold."""
        from cheeger.io.reading import read

        output.check(file, terminal_file(self.bipartite), *tables)
        if output.output is None or not _is_graph(output.output):
            output.require_table()
        return reading.trimmed(read(file, **reading.options()))


def by_vertex_writer(graph: "Graph", columns: Mapping[str, Any]) -> Callable[[Path], None]:
    """Return what stores arrays in the graph's order, as a table or as attributes of the graph."""

    def store(path: Path) -> None:
        from cheeger.io import write, write_table

        lists = {name: values.tolist() for name, values in columns.items() if values is not None}
        if _is_graph(path):
            named = {k: dict(zip(graph.labels, v, strict=True)) for k, v in lists.items()}
            write(graph, path, attributes=named)
        else:
            write_table(path, {"vertex": graph.labels, **lists})

    return store


def _is_graph(path: Path) -> bool:
    from cheeger.io.source import ending_of

    return ending_of(path) in _GRAPH_ENDINGS
