"""Inputs that may hold features or a graph."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import typer

from cheeger.cli.inputs import Reading
from cheeger.core.errors import InputError


@dataclass(frozen=True)
class Columns:
    """What the file and its columns hold."""

    graph: Annotated[
        bool | None,
        typer.Option("--graph/--features", help="What the file holds. Default: by its content."),
    ] = None
    identifier: Annotated[
        str | None, typer.Option("--id", metavar="COLUMN", help="Carry this column to the output.")
    ] = None
    truth: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN",
            help="Score against these classes. For a graph: a file of vertices and classes.",
        ),
    ] = None
    ignore: Annotated[
        list[str] | None, typer.Option(metavar="COLUMN", help="Leave out a column; may repeat.")
    ] = None
    standardize: Annotated[
        bool, typer.Option("--standardize", help="Scale each feature to variance 1.")
    ] = False


class Input(NamedTuple):
    """A `Graph` or a matrix of features, with the ids of its rows and any known classes."""

    data: Any
    heading: str
    ids: tuple[Any, ...]
    truth: list[Any] | None
    notices: list[str]


def read_points(file: str, columns: Columns, reading: Reading, numeric: bool = False) -> Input:
    """Read a table of features, an AnnData file or a graph, whichever the file holds."""
    from cheeger.io.features import features_of
    from cheeger.io.table import read_by_vertex

    source, notices = _rereadable(file), list[str]()
    if (table := _feature_table(source, columns, reading, notices)) is not None:
        roles = columns.identifier, columns.truth, columns.ignore or ()
        features = features_of(table, *roles, numeric)
        matrix, notices = features.matrix, notices + features.notices
        if columns.standardize:
            from sklearn.preprocessing import StandardScaler

            matrix = StandardScaler(with_mean=not hasattr(matrix, "nnz")).fit_transform(matrix)
        return Input(matrix, features.heading, tuple(features.ids), features.truth, notices)
    if columns.identifier or columns.ignore or columns.standardize:
        raise InputError(f"{file} holds a graph: --id, --ignore and --standardize need features")
    graph, truth = reading.graph(_rewound(source)), None
    if columns.truth is not None:
        options: dict[str, Any] = {"skip_strangers": True, "encoding": reading.encoding}
        found = read_by_vertex(columns.truth, graph, ("class", "label"), numeric=False, **options)
        truth = [found.columns[0].get(str(vertex), "") for vertex in graph.labels]
        notices += found.notices
    return Input(graph, "vertex", graph.labels, truth, [*notices, *graph.notices])


def _feature_table(source: Any, columns: Columns, reading: Reading, notices: list[str]) -> Any:
    """Read the file as a table of features, unless the options or its content say it is a graph."""
    from cheeger.io import anndata
    from cheeger.io.features import holds_graph
    from cheeger.io.registry import find_format, named_format
    from cheeger.io.source import opened, path_and_sheet
    from cheeger.io.table import read_table

    text = {
        name: getattr(reading, name)
        for name in ("encoding", "separator", "header", "comments", "decimal")
    }
    if columns.graph or (columns.graph is None and reading != Reading(reading.format, **text)):
        return None
    with opened(source, reading.encoding) as content:
        format = named_format(reading.format) if reading.format else find_format(content)
        if format.name == "h5ad":
            data = anndata.load(content, with_features=True)
            return data if columns.graph is False or anndata.has_features(data) else None
    if columns.graph is None and format.module_name not in ("table", "parquet"):
        return None
    roles = [name for name in (columns.identifier, columns.truth) if name and not name.isdecimal()]
    table = read_table(_rewound(source), names=[*roles, "source", "target", "from", "to"], **text)
    scored = columns.truth and not Path(path_and_sheet(columns.truth)[0]).exists()
    by_options = scored or columns.identifier or columns.ignore or columns.standardize
    if columns.graph is False or by_options:
        return table
    if holds_graph(table):
        notices.append("Read the file as a graph; --features reads it as a table of features.")
        return None
    if len(table.columns) in (2, 3) and table.is_whole(0, 1):
        notices.append("Read the file as a table of features; --graph reads it as a list of edges.")
    return table


def _rereadable(file: str) -> Any:
    """Return the path of a file, or the content of a pipe, which can be read only once."""
    from cheeger.io.source import opened

    if file != "-" and Path(file).is_file():
        return file
    with opened(file) as pipe:
        content = io.BytesIO(pipe.read())
        content.name = pipe.name
        return content


def _rewound(source: Any) -> Any:
    if not isinstance(source, str):
        source.seek(0)
    return source
