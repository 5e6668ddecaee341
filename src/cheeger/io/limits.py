"""The sizes past which input is refused. The manual's page on formats lists them."""

from cheeger.core.errors import InputError

MAX_BYTES = 4_000_000_000
"""Of a file that is read whole, once decompressed. Positions in it fit in 32 bits."""

MAX_SWELLING = 250
FREE_SWELLING_BYTES = 100_000_000
"""Compressed data may grow to this size at any ratio, and beyond it by `MAX_SWELLING` times."""

MAX_VERTICES = 200_000_000
FREE_VERTICES = 5_000_000
"""A file may declare this many vertices, and one more for each of its bytes."""

MAX_DEPTH = 100
"""Of nested lists or elements."""


def check_vertices(declared: int, file_bytes: int = MAX_VERTICES) -> None:
    """Refuse a number of vertices before anything is allocated for it."""
    most = min(MAX_VERTICES, FREE_VERTICES + file_bytes)
    if not 0 <= declared <= most:
        raise InputError(f"{declared:,} vertices are declared, past the limit of {most:,}")
