"""The answer of `analyze`."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from cheeger.core.graph import Graph
from cheeger.core.result import Check
from cheeger.core.run import Run
from cheeger.io.atomic import atomic_write
from cheeger.report.sections import Part, Sections, studied_part


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Analysis(Sections):
    """The headline results for one graph.

    Attributes
    ----------
    constant, profile
        The edge expansion, and the least conductance at each size, of the largest component.
    communities, sparsifier
        Of the whole graph.
    bands
        The tightest set and the leakiest community, for each range of sizes.
    eigenvalues
        Estimates of λ₂, λ₃, … of the largest component's normalized Laplacian, if they converged.
    out_of_time
        The parts that more time may improve.
    """

    @classmethod
    def migrate(cls, record: dict[str, Any]) -> dict[str, Any]:
        """Return a record of format version 1 as it is stored now.

        It had no `timed_out`. Its leakiest communities were measured in the whole graph, and not
        in the largest component, so they are found again.
        """
        bands = [
            {name: band[name] for name in band if name not in ("leakiest", "leak")}
            for band in record["bands"]
        ]
        return {"timed_out": bool(record["out_of_time"])} | record | {"bands": bands}

    def to_html(self, path: str | os.PathLike[str] | None = None) -> str:
        """Return the report as one page that works offline, and write it to `path` if given."""
        from cheeger.report.page import render

        page = render(self)
        if path is not None:
            with atomic_write(path) as file:
                file.write(page.encode())
        return page

    def to_dict(self) -> dict[str, Any]:
        """Return the results as JSON data, without the sparsifier's edges."""
        record = super().to_dict()
        record["sparsifier"].pop("graph", None)
        return record

    def statement(self) -> str:
        """Return the claims of the four parts that have certificates."""
        parts = self.constant, self.profile, self.communities, self.sparsifier
        claims = (part.statement() for part in parts)
        cut, groups, communities, edges = (claim[0].lower() + claim[1:-1] for claim in claims)
        return f"In the largest component, {cut}, and {groups}. In all, {communities}, and {edges}."

    def audit(self, graph: Graph, run: Run) -> Iterator[Check]:
        """Check that each part answers the question that it is shown under, and then the part."""
        yield Check("stored graph", self.graph.fingerprint == graph.fingerprint, "it is the same")
        cut, groups, found = self.constant, self.profile, self.communities
        asked = (
            (cut.measure, cut.terminals, groups.measure, groups.terminals)
            == ("edge", None, "conductance", None)
        ) and found.plain
        asked &= cut.masses is None and groups.masses is None and not cut.failures
        yield Check("parts", asked, "they are of edge expansion, conductance and plain modularity")
        core = studied_part(graph)
        for part, result, about in (
            (Part.CUT, cut, core),
            (Part.COMMUNITIES, found, graph),
            (Part.GROUPS, groups, core),
            (Part.EDGES, self.sparsifier, graph),
        ):
            for check in result.audit(about, run):
                yield check._replace(subject=f"{part}, {check.subject}")
