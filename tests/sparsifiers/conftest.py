import pytest

from cheeger.sparsifiers import dense


@pytest.fixture
def unfactored(monkeypatch):
    """Treat every piece as too large to factor."""
    monkeypatch.setattr(dense, "MAX_VERTICES", 0)
