"""The sizes past which input is refused. The manual's page on formats lists them."""

from cheeger.core.errors import InputError

MAX_BYTES = 4_000_000_000
"""Of a file that is read whole, once decompressed. Positions in it fit in 32 bits."""

MAX_SWELLING = 250
FREE_SWELLING_BYTES = 100_000_000
"""Compressed data may grow to this size at any ratio, and beyond it by `MAX_SWELLING` times."""

MAX_VERTICES = 200_000_000
FREE_VERTICES = 1_000_000
"""A file may declare this many vertices, and one more for each of its bytes."""

MAX_LINE_BYTES = 1_000_000_000
"""Of one line of graph6 or sparse6. Their files may be of any length."""

MAX_COLUMNS = 1_000_000

MAX_DEPTH = 100
"""Of nested lists or elements."""


def check_vertices(declared: int, file_bytes: int = MAX_VERTICES) -> None:
    """Refuse a number of vertices before anything is allocated for it."""
    most = min(MAX_VERTICES, FREE_VERTICES + file_bytes)
    if not 0 <= declared <= most:
        raise InputError(f"{declared:,} vertices are declared, past the limit of {most:,}")


def check_swelling(packed: int, unpacked: int) -> None:
    """Refuse compressed data that grows more than any real graph does."""
    if unpacked > max(FREE_SWELLING_BYTES, MAX_SWELLING * packed):
        raise InputError(
            f"the compressed data swells past the limit of {MAX_SWELLING} times its size; "
            "unless the file is damaged, store it uncompressed"
        )


def check_size(size: int) -> None:
    """Refuse a file that is too large to read whole."""
    if size > MAX_BYTES:
        raise InputError(f"the file is larger than the limit of {MAX_BYTES / 1e9:g} GB")
