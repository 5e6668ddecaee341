"""``cheeger info``."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import TYPE_CHECKING, Any

from cheeger.cli.inputs import GraphFile, Reading
from cheeger.cli.output import JsonFlag, note, say
from cheeger.core.text import counted, printable

if TYPE_CHECKING:
    from cheeger.core.graph import Graph

_ROLES = ("source", "target", "weight")
_COUNTS = (("n_vertices", "vertex", "vertices"), ("n_edges", "edge"), ("n_components", "component"))


def command(file: GraphFile, reading: Reading, as_json: JsonFlag = False) -> None:
    """Show how a file is understood: its format, columns, counts and weights.

    Each merge, drop or guess made in reading it is listed too.
    """
    from cheeger.io.options import Options
    from cheeger.io.reading import understand

    found = understand(file, Options(**reading.options()))
    graphs = ((reading.trimmed(graph), details) for graph, details in found)
    if as_json:
        for graph, details in graphs:
            say(json.dumps(_facts(graph, details)))
            for notice in graph.notices:
                note(notice)
        return
    first = list(islice(graphs, 2))
    if len(first) == 1:
        say("\n".join(f"{title:<12}{text}" for title, text in _description(*first[0])))
        return
    totals: Counter[str] = Counter()
    for number, (graph, details) in enumerate(chain(first, graphs), 1):
        facts = _facts(graph, details)
        totals.update({key: facts[key] for key, *_ in _COUNTS})
        say(" ".join([f"Graph {number}: {_counts(facts)}.", *graph.notices]))
    say(f"In all, {number:,} graphs in {details['format']} format: {_counts(totals)}.")


def _facts(graph: "Graph", details: dict[str, str]) -> dict[str, Any]:
    import numpy as np

    weights = np.append(graph.csr.weights, graph.loops[graph.loops > 0])
    count, component = graph.components
    return {
        "format": details["format"],
        "separator": details.get("separator"),
        "columns": {role: details[role] for role in _ROLES if role in details},
        "n_vertices": graph.n_vertices,
        "n_edges": graph.n_edges,
        "n_loops": len(weights) - 2 * graph.n_edges,
        "n_components": count,
        "n_isolated": int(np.count_nonzero(np.diff(graph.csr.indptr) == 0)),
        "largest_component": int(np.bincount(component).max(initial=0)),
        "weighted": graph.weighted,
        "min_weight": float(weights.min()) if len(weights) else None,
        "max_weight": float(weights.max()) if len(weights) else None,
        "notices": list(graph.notices),
    }


def _counts(facts: Any) -> str:
    return ", ".join(counted(facts[key], *nouns) for key, *nouns in _COUNTS)


def _description(graph: "Graph", details: dict[str, str]) -> Iterator[tuple[str, str]]:
    facts = _facts(graph, details)
    separator = f", separated by {facts['separator']}" if facts["separator"] else ""
    yield "Format", facts["format"] + separator
    if columns := facts["columns"]:
        yield "Columns", ", ".join(f"{role} = {printable(name)}" for role, name in columns.items())
    examples = f" ({', '.join(map(printable, graph.labels[:4]))}{', ...' * (graph.n_vertices > 4)})"
    yield "Vertices", f"{graph.n_vertices:,}" + examples * (graph.n_vertices > 0)
    loops = f", and {counted(facts['n_loops'], 'loop')}" if facts["n_loops"] else ""
    yield "Edges", f"{graph.n_edges:,}{loops}"
    components = f"{facts['n_components']:,}"
    if facts["n_components"] > 1:
        largest = counted(facts["largest_component"], "vertex", "vertices")
        components += f" (the largest has {largest}; {facts['n_isolated']:,} isolated)"
    yield "Components", components
    if graph.weighted:
        kind = "integers" if graph.integral else "real numbers"
        yield "Weights", f"{kind} from {facts['min_weight']:g} to {facts['max_weight']:g}"
    else:
        yield "Weights", "none"
    for notice in graph.notices:
        yield "Notice", notice
