import pytest

from cheeger.proofs import sparsifier


@pytest.fixture
def unfactored(monkeypatch):
    """Treat every piece as too large to factor."""
    monkeypatch.setattr(sparsifier, "LARGEST_FACTORED", 0)
