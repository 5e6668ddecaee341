"""``cheeger estimate``."""

from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.demo import DemoFlag, OptionalGraphFile, file_or_demo
from cheeger.cli.inputs import Reading
from cheeger.cli.numbers import real_numbers
from cheeger.cli.output import Output, show
from cheeger.cli.searching import Searching
from cheeger.core.errors import InputError


def command(
    file: OptionalGraphFile = None,
    *,
    eigenvalues: Annotated[
        str | None,
        typer.Option(metavar="LIST", help="For no file: the largest of a regular graph, as 8,4.1."),
    ] = None,
    vertices: Annotated[
        int | None, typer.Option("--vertices", "-n", help="With --eigenvalues: the graph's size.")
    ] = None,
    model: Annotated[
        Path | None, typer.Option(metavar="FILE", help="From cheeger train. Default: ours.")
    ] = None,
    demo: DemoFlag = False,
    searching: Searching,
    output: Output,
    reading: Reading,
) -> None:
    """Estimate the edge expansion of each graph in a file, or from adjacency eigenvalues alone.

    An estimate proves nothing. Given the graph, cheeger constant does better.
    """
    from cheeger.estimators import Model, estimate, estimate_from_spectrum

    output.check(file, model)
    output.require_json()
    chosen = None if model is None else Model.load(model)
    if eigenvalues is not None or vertices is not None:
        if eigenvalues is None or vertices is None or file is not None or demo:
            raise InputError("give either a graph file, or both --eigenvalues and --vertices")
        values = real_numbers(eigenvalues, "--eigenvalues")
        output.finish(estimate_from_spectrum(values, vertices, chosen))
    file, single = file_or_demo(file, demo), output.output or output.plot
    for graph in [reading.graph(file)] if single else reading.graphs(file):
        with searching.options() as options:
            result = estimate(graph, chosen, **options)
        if single or result.interrupted:
            output.finish(result)
        show(result, output.as_json)
