"""``cheeger train``."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cheeger.cli.destinations import require_ending, require_writable
from cheeger.cli.output import JsonFlag, say
from cheeger.cli.searching import ProgressLine


def command(
    datasets: Annotated[
        list[Path], typer.Argument(metavar="DATASET...", help="Files from cheeger dataset.")
    ],
    *,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The JSON file to write.")
    ],
    kind: Annotated[
        str, typer.Option(metavar="NAME", help="graph, spectrum, linear or network.")
    ] = "graph",
    eigenvalues: Annotated[
        int | None, typer.Option(min=1, help="How many a linear or network model takes (2).")
    ] = None,
    epochs: Annotated[int | None, typer.Option(min=1, help="Passes over the data.")] = None,
    restarts: Annotated[int, typer.Option(min=1, help="Keep the best of so many runs.")] = 1,
    seed: Annotated[int, typer.Option(min=0, help="Seed of the split and the training.")] = 0,
    as_json: JsonFlag = False,
) -> None:
    """Fit a model for cheeger estimate, and calibrate its intervals on graphs kept aside."""
    from cheeger.estimators.training import train

    require_writable([output], datasets)
    require_ending(output, ".json", "a model")
    model = train(
        datasets,
        kind,
        eigenvalues=eigenvalues,
        epochs=epochs,
        restarts=restarts,
        seed=seed,
        progress=ProgressLine(),
    )
    model.save(output)
    say(json.dumps(model.summary()) if as_json else model)
