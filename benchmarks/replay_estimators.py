"""The experiments of "Estimating the Cheeger constant using machine learning", on our graphs."""

from functools import cache
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

import cheeger
from benchmarks.harness import print_table
from cheeger.estimators import Dataset, Model
from cheeger.estimators.bounds import from_gaps
from cheeger.estimators.training import split
from cheeger.views.figures import MUTED, PALETTE, axes_for

PAPER_TABLE = {
    12: (15176, 0.18, 0.61), 13: (55128, 0.23, 0.61), 14: (115663, 0.18, 0.60),
    15: (118702, 0.22, 0.63), 16: (22635, 0.18, 0.65), 17: (20024, 0.21, 0.61),
    18: (35774, 0.18, 0.66), 19: (20436, 0.20, 0.59), 20: (56016, 0.18, 0.64),
    21: (1606, 0.19, 0.56), 22: (1626, 0.17, 0.61), 23: (1636, 0.19, 0.55),
    24: (1825, 0.16, 0.59), 25: (1385, 0.18, 0.53), 26: (1829, 0.16, 0.57),
    27: (1722, 0.17, 0.52), 28: (1097, 0.16, 0.57), 29: (958, 0.20, 0.62),
    30: (872, 0.16, 0.59),
}  # fmt: skip
"""By size, as the paper gives them: its graphs, and the mean errors of the two bounds."""

SIZES = list(PAPER_TABLE)
TEACHERS = (12, 13, 16, 17)
LONG = "network trained long"
LONG_VISITS = 6_000_000  # epochs times graphs
ERROR = "mean relative error, %"


class Study:
    """The graphs by size, and the models trained on one size each."""

    def __init__(self, data: Dataset) -> None:
        self.graphs = {int(part["n"][0]): part for _, part in data.by_size()}
        self.model, self.errors = cache(self._train), cache(self._errors)

    def _train(self, kind: str, n: int, count: int) -> Model:
        """Train a line, the best of three networks for 50 epochs, or one for `LONG`."""
        if kind == LONG:
            epochs = LONG_VISITS // len(self.graphs[n])
            return cheeger.train(self.graphs[n], "network", eigenvalues=count, epochs=epochs)
        restarts = 3 if kind == "network" else 1
        return cheeger.train(self.graphs[n], kind, eigenvalues=count, restarts=restarts)

    def _errors(self, kind: str, trained: int, tested: int, count: int = 2) -> np.ndarray:
        """Return the errors in per cent. As in the paper, no output is moved within the bounds."""
        graphs = self.graphs[tested]
        raw = self.model(kind, trained, count).predict(graphs).raw
        return 100 * np.abs(raw / graphs["constant"] - 1)

    def halves(self, kind: str, n: int, count: int = 2) -> dict[str, np.ndarray]:
        """Return the errors of a model at its own size, on each part of the split."""
        errors = self.errors(kind, n, n, count)
        fitted = split(len(errors), self.model(kind, n, count).kind)
        return {"training": errors[fitted], "validation": errors[~fitted]}

    def validation(self, kind: str, n: int, count: int = 2) -> float:
        """Return a model's mean error on the graphs of its own size that it did not see."""
        return float(self.halves(kind, n, count)["validation"].mean())


def reproduce(data: Dataset, folder: Path) -> None:
    study = Study(data)
    header = ["n", "graphs", "lower bound", "paper", "upper bound", "paper"]
    print_table(header, (bounds_row(n, graphs) for n, graphs in study.graphs.items()))
    print()
    print_table(["finding", "ours"], findings(study))
    drawings = {1: fits, 2: coefficients, 3: lines, 5: histograms, 6: splits, 7: rivals, 8: spreads}
    for number, draw in drawings.items():
        panels = 1 if number in (1, 2, 6) else 2
        figure = Figure(figsize=(2.6 + 2.8 * panels, 3.1), layout="constrained")
        axes = [axes_for(ax) for ax in figure.subplots(1, panels, squeeze=False, sharey=True)[0]]
        for panel, ax in enumerate(axes):
            ax.set_prop_cycle(color=PALETTE)
            ax.set(xlabel="vertices", ylabel=ERROR)
            ax.locator_params("x", integer=True)
            draw(study, ax, panel)
            ax.label_outer()
            ax.margins(y=0.05 if number in (1, 2, 5) else 0.25)  # room for the legend
            ax.legend(frameon=False, fontsize="small", ncols=1 if number in (1, 2, 5) else 2)
        figure.savefig(folder / f"estimators-{number}.png", dpi=90)


def bounds_row(n: int, graphs: Dataset) -> list[object]:
    degrees, second = graphs.spectra()[:, :2].T
    bounds = from_gaps(n, degrees, degrees, degrees - second) / graphs["constant"]
    errors = 1 - bounds[0].mean(), PAPER_TABLE[n][1], bounds[1:].min(axis=0).mean() - 1
    return [n, len(graphs), *(f"{error:.2f}" for error in (*errors, PAPER_TABLE[n][2]))]


def findings(study: Study) -> list[list[str]]:
    def listed(values: object) -> str:
        return ", ".join(f"{value:.2f}%" for value in values)

    rows = []
    for n in (12, 20, 29, 30):
        slopes = ", ".join(f"{value:.3f}" for value in study.model("linear", n, 2).coefficients)
        rows.append([f"coefficients of λ₀, λ₁ and 1, n = {n}", slopes])
    for n in (12, 30):
        errors = (study.validation("linear", n, count) for count in (1, 2, 3, 4))
        rows.append([f"linear in 1, 2, 3, 4 eigenvalues, n = {n}", listed(errors)])
    for n in (12, 16):
        errors = (study.validation(LONG, n, count) for count in (2, 4, n))
        rows.append([f"{LONG} on 2, 4, all eigenvalues, n = {n}", listed(errors)])
    for kind in ("linear", "network", LONG):
        for n in (29, 30):
            errors = (study.errors(kind, trained, n).mean() for trained in TEACHERS)
            rows.append([f"{kind} from n = 12, 13, 16, 17, tested at {n}", listed(errors)])
    deviations = (study.errors("network", *sizes).std() for sizes in ((17, 29), (16, 30)))
    rows.append(["deviation of the network's error, 17 to 29 and 16 to 30", listed(deviations)])
    gaps = -np.diff(study.graphs[20].spectra()[:, :2])[:, 0]
    for name, chosen in (("below 2", gaps < 2), ("above 8", gaps > 8)):
        errors = (study.errors(kind, 20, 20)[chosen].mean() for kind in ("linear", LONG))
        rows.append([f"linear, network at n = 20, gap {name}", listed(errors)])
    return rows


def fits(study: Study, ax: Axes, _: int) -> None:
    for count in (1, 2, 3, 4):
        errors = [study.validation("linear", n, count) for n in SIZES]
        ax.semilogy(SIZES, errors, ".-", label=f"largest {count}")
    ax.set_yticks([2, 3, 5, 10], ["2", "3", "5", "10"])
    ax.minorticks_off()


def coefficients(study: Study, ax: Axes, _: int) -> None:
    slopes = np.array([study.model("linear", n, 2).coefficients[:2] for n in SIZES])
    ax.plot(SIZES, slopes, ".-", label=["of λ₀, beside 1/2", "of λ₁, beside −1/3"])
    ax.hlines([1 / 2, -1 / 3], SIZES[0], SIZES[-1], MUTED, "dashed")
    ax.set_ylabel("coefficient")


def transfer(study: Study, ax: Axes, odd: int, kind: str, trained: int) -> None:
    sizes = SIZES[odd::2]
    errors = [study.errors(kind, trained, n).mean() for n in sizes]
    ax.plot(sizes, errors, ".-" if kind == "linear" else "s--", label=f"{kind}, from {trained}")
    ax.set(title=f"{'odd' if odd else 'even'} sizes", xticks=sizes)


def lines(study: Study, ax: Axes, odd: int) -> None:
    for trained in TEACHERS:
        transfer(study, ax, odd, "linear", trained)


def histograms(study: Study, ax: Axes, panel: int) -> None:
    count = 2 + 2 * panel
    for name, errors in study.halves(LONG, 12, count).items():
        label = f"{name}, mean {errors.mean():.2f}%"
        ax.hist(errors, np.arange(0, 20.5, 0.5), histtype="step", label=label)
    ax.set(title=f"largest {count} eigenvalues", xlabel="relative error, %", ylabel="graphs")


def splits(study: Study, ax: Axes, _: int) -> None:
    sizes = np.arange(13, 21)
    for shift, name in ((-0.1, "training"), (0.1, "validation")):
        errors = [study.halves(LONG, int(n))[name] for n in sizes]
        error_bars(ax, sizes + shift, errors, name)


def rivals(study: Study, ax: Axes, odd: int) -> None:
    for kind in ("linear", "network"):
        for trained in TEACHERS[odd::2]:
            transfer(study, ax, odd, kind, trained)


def spreads(study: Study, ax: Axes, odd: int) -> None:
    trained = 16 + odd
    sizes = np.arange(trained, 31, 2)
    errors = [study.errors("network", trained, int(n)) for n in sizes]
    error_bars(ax, sizes, errors, f"network, from {trained}")
    ax.set_xticks(sizes)


def error_bars(ax: Axes, places: np.ndarray, errors: list[np.ndarray], label: str) -> None:
    means, deviations = ([summary(part) for part in errors] for summary in (np.mean, np.std))
    ax.errorbar(places, means, deviations, fmt="o", capsize=3, label=label)
    ax.set_ylabel("error, %: mean ± deviation")
