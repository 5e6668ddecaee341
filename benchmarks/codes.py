"""Check matrices of logical operators: beside HiGHS and qldpc, and confirmed."""

import csv
import os
import statistics
from fractions import Fraction
from pathlib import Path

import numpy as np

import cheeger
from benchmarks.harness import median_time, print_table, run_tables, timed

LIMIT = float(os.environ.get("LIMIT", 60))
"""Seconds for each of the large matrices."""


def matrices(data: Path, large: bool) -> dict[str, cheeger.CheckMatrix]:
    with (data / "codes" / "codes.tsv").open() as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    names = [row["matrix"] for row in rows if (int(row["columns"]) > 100) == large]
    return {name: cheeger.CheckMatrix(data / "codes" / f"{name}.txt") for name in names}


def warm_up(data: Path) -> None:
    checks = matrices(data, large=False)["bb756_w80"]
    cheeger.verify(checks, cheeger.constant(checks))


def highs_proves(matrix: np.ndarray, value: Fraction) -> bool:
    """Minimise violated rows − value · size, with one inequality for each odd pattern of a row."""
    from scipy.optimize import Bounds, LinearConstraint, milp

    (m, n), inequalities, floors = matrix.shape, [], []
    for row, columns in enumerate(map(np.flatnonzero, matrix)):
        for code in range(2 ** len(columns)):
            if code.bit_count() % 2:
                inequality = np.zeros(n + m)
                inequality[columns] = 1 - 2 * (code >> np.arange(len(columns)) & 1)
                inequality[n + row] = 1
                inequalities.append(inequality)
                floors.append(1 - code.bit_count())
    is_column = np.append(np.ones(n), np.zeros(m))
    outcome = milp(
        np.where(is_column, -value.numerator, value.denominator),
        constraints=[
            LinearConstraint(np.array(inequalities), floors),
            LinearConstraint(is_column, 1, n // 2),
        ],
        integrality=is_column,
        bounds=Bounds(0, 1),
    )
    return bool(outcome.success and round(outcome.fun) == 0)


def highs(data: Path) -> None:
    ratios = []

    def row(name: str, checks: cheeger.CheckMatrix) -> tuple[object, ...]:
        matrix, result = checks.toarray(), cheeger.constant(checks)
        ours = median_time(lambda: cheeger.constant(cheeger.CheckMatrix(matrix)), 5)
        theirs, agrees = timed(highs_proves, matrix, Fraction(result.upper))
        confirming, verdict = timed(cheeger.verify, checks, result)
        assert all((result.exact, agrees, verdict))
        ratios.append(theirs / ours)
        return name, result.upper, 1000 * ours, 1000 * confirming, theirs, ratios[-1]

    warm_up(data)
    highs_proves(np.ones((1, 2)), Fraction(1))
    header = ["matrix", "constant", "cheeger, ms", "verify, ms", "HiGHS, s", "ratio"]
    print_table(header, (row(*item) for item in matrices(data, large=False).items()))
    print(f"\nThe geometric mean of the ratios is {statistics.geometric_mean(ratios):.0f}.")


def large(data: Path) -> None:
    def row(name: str, checks: cheeger.CheckMatrix) -> tuple[object, ...]:
        seconds, result = timed(cheeger.constant, checks, time_limit=LIMIT)
        return name, result.lower, result.upper, seconds

    warm_up(data)
    rows = (row(*item) for item in matrices(data, large=True).items())
    print_table(["matrix", "lower", "upper", "s"], rows)


def qldpc(data: Path) -> None:
    from qldpc.experimental.surgery.cheeger import _exact_boundary_cheeger

    def row(name: str) -> tuple[object, ...]:
        matrix = matrices(data, large=False)[name].toarray()
        ours = median_time(lambda: cheeger.constant(cheeger.CheckMatrix(matrix)), 5)
        theirs, (value, _) = timed(_exact_boundary_cheeger, matrix)
        assert value == float(cheeger.constant(cheeger.CheckMatrix(matrix)).upper)
        return name, 1000 * ours, theirs, theirs / ours

    warm_up(data)
    print_table(
        ["matrix", "cheeger, ms", "qldpc, s", "ratio"], map(row, ["bb144_w20", "bb144_w24"])
    )


if __name__ == "__main__":
    run_tables(__doc__, highs, large, qldpc)
