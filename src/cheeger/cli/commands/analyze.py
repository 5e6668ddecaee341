"""``cheeger analyze``."""

from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.demo import DemoFlag, OptionalGraphFile, file_or_demo
from cheeger.cli.inputs import Reading
from cheeger.cli.output import Output, note, write_result
from cheeger.cli.searching import Searching


def command(
    file: OptionalGraphFile = None,
    *,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a report that works offline.")
    ] = None,
    demo: DemoFlag = False,
    searching: Searching,
    output: Output,
    reading: Reading,
) -> None:
    """Report the weakest cut, communities, groups and spare edges.

    -o stores them as JSON, for `cheeger verify`, or writes each vertex's community and side of the
    cut to a .csv, .tsv or .parquet table. --html writes a page to explore.
    """
    from cheeger.cli.ahead import compiling_ahead
    from cheeger.io.table import write_table
    from cheeger.report.analysis import analyze

    file = file_or_demo(file, demo)
    output.check(file, page=html)
    output.require_table()
    graph = reading.graph(file)
    with searching.options() as options, compiling_ahead(graph.n_vertices, searching.threads):
        analysis = analyze(graph, **options)
    try:
        output.finish(analysis, store=lambda path: write_table(path, analysis.membership_table()))
    finally:  # the answer is printed first, so that a page that cannot be written loses nothing
        if html is not None:
            note(f"Wrote {write_result(html, analysis, analysis.to_html)}.")
