"""An analysis as one HTML page, which loads nothing else."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
import numpy as np
from matplotlib.figure import Figure

from cheeger.core.adjacency import to_pairs
from cheeger.core.rounding import decimal_text
from cheeger.core.text import listed, printable
from cheeger.report.sections import Sections
from cheeger.views.expansion import draw_interval
from cheeger.views.network import MOST_VERTICES
from cheeger.views.spectrum import plot_values

_MOST_CUT_EDGES = 20_000
_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "cheeger", "font.size": 11}


def render(analysis: Sections) -> str:
    """Return the page. Every name reaches it as text, through escaping or JSON."""
    loader = jinja2.PackageLoader("cheeger.report")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {"decimal": decimal_text, "listed": listed}
    return environment.get_template("page.html").render(
        title=printable(Path(analysis.name).name) or "Network",
        findings=analysis.findings(),
        figures=_figures(analysis),
        by_community=analysis.n_vertices > MOST_VERTICES,
        entries=analysis.profile.landmarks(14),
        data=_tables(analysis),
    )


def _figures(analysis: Sections) -> dict[str, str]:
    cut, found = analysis.constant, analysis.communities
    modularity = partial(draw_interval, witness=found.modularity, bound=found.upper or 0.0)
    figures = {
        "network": _picture(analysis.plot, 6.4, 5.6),
        "cut": _picture(
            partial(
                draw_interval, witness=float(cut.upper), bound=float(cut.lower), quantity=cut.name
            ),
            4.6,
            1.6,
        ),
        "modularity": _picture(partial(modularity, quantity="modularity"), 4.6, 1.7),
        "profile": _picture(analysis.profile.plot, 4.6, 3.2),
    }
    if analysis.eigenvalues is not None:
        figures["spectrum"] = _picture(partial(plot_values, analysis.eigenvalues, True), 4.6, 3.2)
    return figures


def _picture(draw: Callable[..., object], width: float, height: float) -> str:
    """Draw a figure as the address of an SVG image that holds its own data."""
    file = io.BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the browser has the fonts
        figure = Figure((width, height), layout="constrained")
        draw(ax=figure.subplots())
        figure.savefig(file, format="svg", metadata={"Date": None})
    return "data:image/svg+xml;base64," + base64.b64encode(file.getvalue()).decode()


def _tables(analysis: Sections) -> dict[str, Any]:
    """Return what the searchable tables show, with vertices by falling degree."""
    graph, leaks = analysis.graph, analysis.leaks
    side = graph.mask(analysis.constant.cut)
    order = np.argsort(-graph.degrees, kind="stable").astype(np.int32)
    row = np.argsort(order)
    low, high, weights = to_pairs(graph.csr)
    cut = np.flatnonzero(side[low] != side[high])
    inner, outer = np.where(side[low], [low, high], [high, low])[:, cut[:_MOST_CUT_EDGES]]
    return {
        "names": list(map(printable, graph.labels_of(order))),
        "community": leaks.community[order].tolist(),
        "degree": graph.degrees[order].tolist(),
        "inCut": side[order].astype(int).tolist(),
        "sizes": leaks.sizes.tolist(),
        "conductance": leaks.conductance.tolist(),
        "cutSize": len(cut),
        "cut": list(
            zip(row[inner].tolist(), row[outer].tolist(), weights[cut].tolist(), strict=False)
        ),
    }
