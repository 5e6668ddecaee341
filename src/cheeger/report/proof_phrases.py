"""Each kind of certificate that an analysis may hold, explained in a phrase."""

from collections.abc import Iterator
from dataclasses import fields, is_dataclass
from typing import Any

_ROUTING = "traffic between the vertices fits through the edges, so no cut can be narrow"
PHRASES = {
    "connectivity": "every cut of a connected graph has an edge",
    "exhaustive": "a search went through every set, skipping only those that could not be better",
    "eigenspace": "a search went through every set that the eigenvalues leave possible",
    "spectral": "a narrow cut would give a smaller second eigenvalue than the graph has",
    "second-moment": "a narrow cut would need uneven counts of edges, which the eigenvalues forbid",
    "routing": _ROUTING,
    "staged-routing": _ROUTING,
    "draining": "a flow carries every outlying vertex's share into a well-connected core",
    "contracted": "edges that a better cut could not use were merged away",
    "merged": "interchangeable vertices with no mass were treated as one",
    "semidefinite": "a sum of squares shows that every cut costs at least this much",
    "modularity": "no partition beats keeping together just the pairs that add to modularity",
    "modularity-linear": "inequalities that every partition obeys add up to the bound",
    "modularity-spectral": "the second eigenvalue forces edges out of every community",
    "modularity-semidefinite": "a sum of squares limits what any partition can gain",
    "modularity-low-rank": "a sum of squares limits what any partition can gain",
    "modularity-hubs": "flows to the hubs must either cross between communities or make them large",
    "piece-errors": "the two Laplacians were compared in every direction, a piece at a time",
}


def explained(*certificates: Any) -> list[str]:
    """Return the phrases of some certificates and of those inside them, each once."""
    return list(dict.fromkeys(filter(None, map(PHRASES.get, _kinds(certificates)))))


def _kinds(value: Any) -> Iterator[str]:
    if is_dataclass(value) and hasattr(value, "kind"):
        yield value.kind
        yield from _kinds(tuple(getattr(value, field.name) for field in fields(value)))
    elif isinstance(value, tuple):
        for item in value:
            yield from _kinds(item)
