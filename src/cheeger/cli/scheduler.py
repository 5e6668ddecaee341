"""The option that sends work to a Dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

import typer

from cheeger.cli.output import note
from cheeger.core.errors import InputError

Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run on this Dask scheduler, as tcp://host:8786."),
]

_CONNECT_SECONDS = 4


@contextmanager
def connected(address: str | None) -> Iterator[Any]:
    """Give a client of the scheduler at `address`, or None if there is no address."""
    if address is None:
        yield None
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("--scheduler needs Dask, from the extra named distributed") from None
    try:
        if not address.strip():
            raise ValueError("the address is empty")
        client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError, RuntimeError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from None
    with client:
        if not client.nthreads():
            note(f"The scheduler at {address} has no workers yet.")
        yield client
