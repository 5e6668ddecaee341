"""The former name of `HINTS.ordering`."""

from cheeger.core.run import Pacer
from cheeger.core.types import Csr
from cheeger.linalg.hints import HINTS
from cheeger.proofs.hints import Ordering


def minimum_degree(csr: Csr, most_products: float, pacer: Pacer) -> Ordering | None:
    """Order the vertices for elimination."""
    return HINTS.ordering(csr, most_products, pacer.run)
