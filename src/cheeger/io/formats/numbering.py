"""The comment by which a Matrix Market or METIS file of ours keeps names that count from 0."""

from cheeger.io.text.cells import Document

FROM_ZERO = b"% cheeger: vertex k is named k - 1\n"


def first_name(document: Document) -> int:
    """Return the name of the vertex that a file numbers 1."""
    return 0 if document.data.find(FROM_ZERO.strip(), 0, 1000) >= 0 else 1
