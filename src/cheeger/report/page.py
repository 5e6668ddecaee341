"""An analysis as one HTML page, which loads nothing else."""

from __future__ import annotations

import base64
import io
import warnings
from collections.abc import Callable
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import matplotlib
from matplotlib.figure import Figure

from cheeger.core.text import printable
from cheeger.proofs.exhaustive import Exhaustive
from cheeger.report.page_data import page_data
from cheeger.report.proof_phrases import explained
from cheeger.report.sections import Part, Sections
from cheeger.views.expansion import draw_interval
from cheeger.views.spectrum import plot_values

_STYLE: Any = {"svg.fonttype": "none", "svg.hashsalt": "cheeger", "font.size": 12}


def render(analysis: Sections) -> str:
    """Return the page. Every name reaches it as text, through escaping or JSON."""
    loader = jinja2.PackageLoader("cheeger.report")
    environment = jinja2.Environment(
        loader=loader, autoescape=True, undefined=jinja2.StrictUndefined
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "allow_nan": False}
    searched = [Exhaustive(Fraction(0))] * bool(analysis.profile.searched.any())
    return environment.get_template("page.html").render(
        title=printable(Path(analysis.name).name) or "Network",
        findings=analysis.findings(),
        figures=_figures(analysis),
        proofs={
            Part.CUT: explained(analysis.constant.certificate),
            Part.COMMUNITIES: explained(analysis.communities.certificate),
            Part.GROUPS: explained(
                *searched, analysis.profile.for_constant, *analysis.profile.by_size
            ),
            Part.EDGES: explained(analysis.sparsifier.certificate)
            * bool(analysis.sparsifier.epsilon),
        },
        data=page_data(analysis),
    )


def _figures(analysis: Sections) -> dict[str, str]:
    cut, found = analysis.constant, analysis.communities
    modularity = partial(draw_interval, witness=found.modularity, bound=found.upper or 0.0)
    figures = {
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
