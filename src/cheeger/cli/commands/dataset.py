"""``cheeger dataset``."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.destinations import require_ending, require_writable
from cheeger.cli.numbers import whole_numbers
from cheeger.cli.output import JsonFlag, Status, note, say
from cheeger.cli.scheduler import Scheduler, connected
from cheeger.cli.searching import Searching
from cheeger.core.errors import InputError


def command(
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The Parquet file to write.")
    ],
    sizes: Annotated[
        str, typer.Option(metavar="LIST", help="Numbers of vertices, as 12-20,25,30.")
    ] = "12-30",
    count: Annotated[
        str, typer.Option(metavar="LIST", help="Graphs at each size: one number, or one for each.")
    ] = "1000",
    degrees: Annotated[
        str | None, typer.Option(metavar="LIST", help="As 3-8. Default: from 3 to the size less 2.")
    ] = None,
    family: Annotated[
        str, typer.Option(metavar="NAME", help="regular, uniform, geometric, skewed or planted.")
    ] = "regular",
    scheduler: Scheduler = None,
    as_json: JsonFlag = False,
    searching: Searching,
) -> None:
    """Draw random graphs, and store each with its spectrum and proved edge expansion.

    The time limit is for each graph, and one that is not proved by then is left out. After an
    interruption, the same command resumes.
    """
    from cheeger.estimators.datasets import describe
    from cheeger.estimators.labelling import Labeller, Recipe
    from cheeger.expansion.batches.stream import open_stream
    from cheeger.expansion.questions import Question

    require_writable([output], ())
    require_ending(output, ".parquet", "a dataset")
    chosen, counts = whole_numbers(sizes, "--sizes"), whole_numbers(count, "--count", ranges=False)
    if len(counts) not in (1, len(chosen)):
        raise InputError(f"--count takes one number, or one for each of the {len(chosen)} sizes")
    each = counts[0] if len(counts) == 1 else dict(zip(chosen, counts, strict=True))
    wanted = None if degrees is None else whole_numbers(degrees, "--degrees")
    with searching.options() as options:
        recipe = Recipe.checked(chosen, each, wanted, family)
        with connected(scheduler) as client:
            labeller = Labeller(recipe, *open_stream(Question(), **options, client=client))
            try:
                labeller.write(output)
            except KeyboardInterrupt:
                note("Interrupted. The same command resumes from here.")
                raise typer.Exit(Status.INTERRUPTED) from None
    summary = {"graphs": labeller.kept.total(), "unproved": labeller.unproved.total()}
    say(json.dumps(summary) if as_json else f"Wrote {describe(labeller.kept)} to {output}.")
