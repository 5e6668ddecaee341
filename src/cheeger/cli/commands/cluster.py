"""``cheeger cluster``."""

import io
import math
import warnings
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

from cheeger.cli.inputs import Reading
from cheeger.cli.output import Output, note
from cheeger.cli.searching import Searching
from cheeger.core.errors import InputError

if TYPE_CHECKING:
    from cheeger.io.columns import Table


class Method(StrEnum):
    """The two estimators."""

    RESISTANCE = "resistance"
    SPECTRAL = "spectral"


@dataclass(frozen=True)
class Patient(Searching):
    """The options of a search that ends by itself, so that it needs no time limit."""

    time_limit: Annotated[
        float, typer.Option(metavar="SECONDS", min=0, help="For the work after building the graph.")
    ] = math.inf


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


class _Input(NamedTuple):
    data: Any
    heading: str
    ids: tuple[Any, ...]
    truth: list[str] | None
    notices: list[str]


def command(
    file: Annotated[
        str, typer.Argument(metavar="FILE", help="A table of features, a graph, or - for a pipe.")
    ],
    clusters: Annotated[int, typer.Option("--clusters", "-k", min=1, help="How many to make.")],
    columns: Columns,
    output: Output,
    searching: Patient,
    reading: Reading,
    method: Annotated[Method, typer.Option(case_sensitive=False)] = Method.RESISTANCE,
    p: Annotated[
        float | None, typer.Option("--p", "-p", help="Default: 100, or 1.2 for spectral.")
    ] = None,
    neighbors: Annotated[int, typer.Option(min=1, help="How many each point is joined to.")] = 10,
    metric: Annotated[str, typer.Option(metavar="NAME", help="Such as cosine.")] = "euclidean",
    refine: Annotated[bool, typer.Option(help="Improve on the medoids' clusters.")] = True,
) -> None:
    """Cluster the rows of a table of features, or the vertices of a graph.

    With -o FILE.csv, writes each id with its cluster.
    """
    from sklearn.exceptions import ConvergenceWarning

    from cheeger.clustering import PResistanceClustering, PSpectralClustering
    from cheeger.clustering.summary import Clustering, scores
    from cheeger.io.table import write_table

    output.check(file, columns.truth)
    output.require_table()
    given, interrupted = _read(file, columns, reading), False
    for notice in given.notices:
        if notice not in getattr(given.data, "notices", ()):  # a graph's are shown as it is read
            note(notice)
    resistance = method is Method.RESISTANCE
    model = PResistanceClustering(refine=refine) if resistance else PSpectralClustering()
    with searching.options() as options, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the result says that it timed out
        model.set_params(
            n_clusters=clusters,
            p=model.p if p is None else p,
            n_neighbors=neighbors,
            metric=metric.lower(),
            random_state=options.pop("seed"),
            n_jobs=options.pop("threads"),
            **options,
        )
        try:
            model.fit(given.data)
        except KeyboardInterrupt:
            if not (interrupted := hasattr(model, "labels_")):
                raise
    scored: dict[str, Any] = {} if given.truth is None else scores(given.truth, model.labels_)
    result = Clustering(
        method=method,
        p=float(model.p),
        ids=given.ids,
        labels=model.labels_,
        medoids=tuple(given.ids[row] for row in getattr(model, "medoid_indices_", ())),
        timed_out=interrupted or model.timed_out_,
        interrupted=interrupted,
        notices=tuple(dict.fromkeys([*given.notices, *model.notices_])),
        **scored,
    )
    if output.output is None and not output.as_json:
        note("Add -o labels.csv to write each point's cluster.")
    heading = "id" if given.heading == "cluster" else given.heading
    labelled = {heading: result.ids, "cluster": result.labels}
    output.finish(result, store=lambda path: write_table(path, labelled))


def _read(file: str, columns: Columns, reading: Reading) -> _Input:
    from cheeger.io.features import features_of
    from cheeger.io.table import read_by_vertex

    source, notices = _rereadable(file), list[str]()
    if (table := _feature_table(source, columns, reading, notices)) is not None:
        features = features_of(table, columns.identifier, columns.truth, columns.ignore or ())
        matrix, notices = features.matrix, notices + features.notices
        if columns.standardize:
            from sklearn.preprocessing import StandardScaler

            matrix = StandardScaler().fit_transform(matrix)
        return _Input(matrix, features.heading, tuple(features.ids), features.truth, notices)
    if columns.identifier or columns.ignore or columns.standardize:
        raise InputError(f"{file} holds a graph: --id, --ignore and --standardize need features")
    graph, truth = reading.graph(_rewound(source)), None
    if columns.truth is not None:
        options: dict[str, Any] = {"skip_strangers": True, "encoding": reading.encoding}
        found = read_by_vertex(columns.truth, graph, ("class", "label"), numeric=False, **options)
        truth = [found.columns[0].get(str(vertex), "") for vertex in graph.labels]
        notices += found.notices
    return _Input(graph, "vertex", graph.labels, truth, [*notices, *graph.notices])


def _feature_table(
    source: Any, columns: Columns, reading: Reading, notices: list[str]
) -> "Table | None":
    """Read the file as a table of features, unless the options or its content say it is a graph."""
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
    if columns.graph is None:
        with opened(source, reading.encoding) as content:
            format = named_format(reading.format) if reading.format else find_format(content)
        if format.module_name not in ("table", "parquet"):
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
