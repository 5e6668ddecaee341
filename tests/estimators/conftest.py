import pytest

import cheeger


@pytest.fixture(scope="session")
def graphs():
    """Regular graphs on 16 and 17 vertices."""
    return cheeger.dataset([16, 17], 1000, seed=11)


@pytest.fixture(scope="session")
def line(graphs):
    return cheeger.train(graphs, "linear")
