"""Rebuild the shipped models in place, from a dataset that is made first if it is missing."""

import argparse
import logging
from pathlib import Path

from cheeger.estimators import Dataset, dataset, train
from cheeger.estimators.features import ModelKind
from cheeger.estimators.models import shipped_path

_SEED = 1
_COUNTS = {
    n: 3000 if n <= 30 else 600 if n <= 40 else 200 if n <= 50 else 100 for n in range(12, 61)
}


def training_data(path: Path) -> Dataset:
    """Return the graphs that the shipped models learn from. Labelling them can be resumed."""
    if path.exists():
        return Dataset.load(path)
    return dataset(_COUNTS, _COUNTS, path=path, time_limit=None, seed=_SEED)


def main() -> None:
    """Train both models, and write them into the package."""
    parser = argparse.ArgumentParser("python -m cheeger.estimators.shipped", description=__doc__)
    parser.add_argument("dataset", type=Path, help="the Parquet file of the training graphs")
    logging.basicConfig(level=logging.INFO, format="%(message)s")
    data = training_data(parser.parse_args().dataset)
    for kind in (ModelKind.GRAPH, ModelKind.SPECTRUM):
        model = train(data, kind)
        model.save(shipped_path(kind))
        logging.info("%s", model)


if __name__ == "__main__":
    main()
