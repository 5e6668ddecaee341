"""Graphs from files."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any, NamedTuple, TypeAlias

from cheeger.core.errors import InputError
from cheeger.core.graph import Graph
from cheeger.core.types import Weight
from cheeger.io.options import Options
from cheeger.io.registry import find_format, named_format
from cheeger.io.source import Readable, opened

OnError: TypeAlias = Callable[[InputError], object] | None


class Understood(NamedTuple):
    """A graph, and how its file was understood: the format, the separator and the columns."""

    graph: Graph
    details: dict[str, str]


def read(
    path: Readable,
    *,
    format: str | None = None,
    source: str | int | None = None,
    target: str | int | None = None,
    weight: Weight = True,
    min_weight: float | None = None,
    parallel: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
    header: bool | None = None,
    comments: bool | None = None,
    decimal: str | None = None,
) -> Graph:
    r"""Read the graph of a file, which may be compressed with gzip, bzip2 or xz.

    Whatever is left as None is worked out from the file. Each merge, drop or guess adds a line to
    the graph's `notices`. Names are text, exactly as written.

    Parameters
    ----------
    path
        A path, ``-`` for standard input, or an open file.
    format
        ``edgelist``, ``csv``, ``tsv``, ``matrix``, ``mtx``, ``metis``, ``dimacs``, ``pajek``,
        ``gml``, ``graphml``, ``gexf``, ``graph6``, ``sparse6``, ``json``, ``sif``, ``excel``,
        ``parquet``, ``npz`` or ``h5ad``.
    source, target
        The columns that hold the ends of the edges, by name or by number from 1.
    weight
        True for the weights that the file has, a column or attribute, or None to ignore weights.
    min_weight
        Leave out the edges that weigh less, negative ones included. Their ends stay.
    parallel
        ``sum``, ``max`` or ``once``: one rule for all the rows that join the same two vertices.
    encoding
        That of the text, if it is not UTF-8.
    separator, decimal
        What separates the fields of a table, and the decimal mark of its numbers.
    header, comments
        Whether a table has a header, and whether its lines that start with ``#`` or ``%`` are
        comments.

    Raises
    ------
    InputError
        If the file cannot be read, is malformed, has two readings or holds several graphs.

    Examples
    --------
    >>> from io import StringIO
    >>> graph = read(StringIO("From;To;Capacity\n007;NA;1,5\nNA;7;2"))
    >>> graph, graph.labels
    (<Graph with 3 vertices and 2 weighted edges>, ('007', 'NA', '7'))
    """
    options = Options(
        format=format,
        source=source,
        target=target,
        weight=weight,
        min_weight=min_weight,
        parallel=parallel,
        encoding=encoding,
        separator=separator,
        header=header,
        comments=comments,
        decimal=decimal,
    )
    with closing(understand(path, options)) as graphs:
        graph = next(graphs).graph
        if next(graphs, None) is not None:
            advice = "cheeger constant takes a stream of graph6, and read_all any file"
            graphs.throw(InputError(f"there are several graphs where one is needed; {advice}"))
    return graph


def read_all(path: Readable, *, on_error: OnError = None, **options: Any) -> Iterator[Graph]:
    r"""Yield each graph of a file, with the options of `read`.

    Lines of graph6 and sparse6 are read as they are needed, in constant memory. If there is
    an `on_error` function, it is given the error of each bad line, and reading goes on.

    Examples
    --------
    >>> from io import StringIO
    >>> [graph.n_edges for graph in read_all(StringIO("Bw\nC~\n"))]
    [3, 6]
    """
    return (found.graph for found in understand(path, Options(**options), on_error))


def understand(
    path: Readable, options: Options, on_error: OnError = None
) -> Generator[Understood, None, None]:
    """Yield each graph of a file, and at least one, with how it was understood."""
    given = None if options.format is None else named_format(options.format)
    with opened(path, options.encoding) as source:
        if not source.head:
            raise InputError("the file is empty")
        format, found = given or find_format(source), None
        for found in format.module.read(source, options):
            if isinstance(found, InputError):
                if on_error is None:
                    raise found
                on_error(found)
            elif isinstance(found, Graph):
                yield Understood(found, {"format": format.name})
            else:
                graph = found.graph(options, source.name)
                yield Understood(graph, {"format": format.name} | found.details)
        if found is None:
            raise InputError(f"there is no graph in the format {format.name}")
