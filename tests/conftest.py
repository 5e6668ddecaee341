import os
import signal
from pathlib import Path
from typing import NamedTuple

import matplotlib
import pytest
from hypothesis import HealthCheck, settings

from cheeger.cli.app import main

matplotlib.use("Agg")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("CHEEGER_EXAMPLES", 60)),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def data():
    """The folder of outside data. A test that needs it is skipped without it."""
    folder = Path(os.environ.get("CHEEGER_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("set CHEEGER_DATA to the folder of outside data")
    return folder


@pytest.fixture(scope="module")
def client():
    """A real Dask cluster on this machine: two worker processes of one thread each."""
    from distributed import Client, LocalCluster

    options = {"threads_per_worker": 1, "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, **options) as cluster,
        Client(cluster, set_as_default=False) as c,
    ):
        yield c


class Run(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def cli(capsys):
    """Run the command line in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Run(int(stop.value.code or 0), *capsys.readouterr())

    return run
