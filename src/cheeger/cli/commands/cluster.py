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
from cheeger.core.errors import InputError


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
    columns: Columns,
    output: Output,
    searching: Patient,
    reading: Reading,
    clusters: Annotated[
        str, typer.Option("--clusters", "-k", metavar="COUNT", help="How many to make, or auto.")
    ] = "auto",
    min_cluster_size: Annotated[
        int | None, typer.Option(min=1, help="The fewest points. Default: by the data.")
    ] = None,
    method: Annotated[Method, typer.Option(case_sensitive=False)] = Method.RESISTANCE,
    p: Annotated[
        float | None, typer.Option("--p", "-p", help="Default: 100, or 1.2 for spectral.")
    ] = None,
    neighbors: Annotated[int, typer.Option(min=1, help="How many each point is joined to.")] = 10,
    metric: Annotated[str, typer.Option(metavar="NAME", help="Such as cosine.")] = "euclidean",
    refine: Annotated[bool, typer.Option(help="Or keep the medoids' own clusters.")] = True,
    shares: Annotated[
        bool, typer.Option("--shares", help="Write each cluster's share of each point too.")
    ] = False,
    distances: Annotated[
        bool, typer.Option("--distances", help="Write the p-resistance from each medoid too.")
    ] = False,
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
    if not (clusters.lower() == "auto" or (clusters.isdecimal() and int(clusters) > 0)):
        raise typer.BadParameter(f"give a count or auto, not {clusters!r}", param_hint="--clusters")
    if (shares or distances) and output.output is None:
        raise InputError("--shares and --distances add columns to the table of -o FILE.csv")
    if distances and method is not Method.RESISTANCE:
        raise InputError("--distances needs the medoids of --method resistance")
    given, interrupted = read_points(file, columns, reading), False
    for notice in given.notices:
        if notice not in getattr(given.data, "notices", ()):  # a graph's are shown as it is read
            note(notice)
    resistance = method is Method.RESISTANCE
    model = PResistanceClustering(refine=refine) if resistance else PSpectralClustering()
    with searching.options() as options, warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the result says that it timed out
        model.set_params(
            n_clusters=int(clusters) if clusters.isdecimal() else "auto",
            min_cluster_size=min_cluster_size,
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
    medoids = model.medoid_indices_ if resistance and not model.timed_out_ else ()
    result = Clustering(
        method=method,
        p=float(model.p),
        ids=given.ids,
        labels=model.labels_,
        medoids=tuple(given.ids[row] for row in medoids),
        timed_out=interrupted or model.timed_out_,
        interrupted=interrupted,
        notices=tuple(dict.fromkeys([*given.notices, *model.notices_])),
        **scored,
    )
    if output.output is None and not output.as_json:
        note("Add -o labels.csv to write each point's cluster.")
    found = {"cluster": result.labels}
    tables = {"share": model.predict_proba(given.data)} if shares else {}
    tables |= {"distance": model.transform(given.data)} if distances else {}
    for name, table in tables.items():
        found |= {f"{name}_{cluster}": column for cluster, column in enumerate(table.T)}
    labelled = {"id" if given.heading in found else given.heading: result.ids, **found}
    output.finish(result, store=lambda path: write_table(path, labelled))
