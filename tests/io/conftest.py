import pytest

import cheeger


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("files")


@pytest.fixture(scope="session")
def saved(folder):
    """Save text or bytes, and give the path."""

    def save(content, name="graph"):
        path = folder / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture(scope="session")
def read(saved):
    """Read text or bytes as the graph of a file."""
    return lambda content, name="graph", **options: cheeger.read(saved(content, name), **options)
