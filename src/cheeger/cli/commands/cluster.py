"""``cheeger cluster``."""

import math
import warnings
from dataclasses import dataclass
from enum import StrEnum
from typing import Annotated, Any

import typer

from cheeger.cli.features import Columns, read_points
from cheeger.cli.inputs import Reading
from cheeger.cli.output import Output, note
from cheeger.cli.searching import Searching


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
    given, interrupted = read_points(file, columns, reading), False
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
