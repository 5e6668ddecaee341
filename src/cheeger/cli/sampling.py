"""The options that say what a sparsifier must survive."""

from dataclasses import dataclass
from typing import Annotated

import typer


@dataclass(frozen=True)
class Surviving:
    """Which faults a sparsifier must survive."""

    faults: Annotated[int, typer.Option(min=0, help="How many faults the error must survive.")] = 0
    fault_type: Annotated[str, typer.Option(metavar="edge|vertex", help="What may fail.")] = "edge"
