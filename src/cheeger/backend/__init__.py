"""A NetworkX back end: ``nx.fiedler_vector(G, backend="cheeger")``.

NetworkX imports this module whenever it is imported itself, so the work is in `interface`.
"""

from typing import Any

_FUNCTIONS = {
    "algebraic_connectivity": "``method`` is ignored.",
    "effective_graph_resistance": "Weights must be positive.",
    "fiedler_vector": "``method`` is ignored.",
    "leiden_communities": "It runs ``cheeger.communities``: only modularity, and no ``max_level``.",
    "louvain_communities": "It runs ``cheeger.communities``, with no ``max_level``.",
    "modularity": "Weights must not be negative.",
    "resistance_distance": "Weights must be positive.",
    "spectral_bisection": "``method`` is ignored.",
}


def get_info() -> dict[str, Any]:
    """Describe the back end to NetworkX."""
    return {
        "backend_name": "cheeger",
        "project": "cheeger",
        "package": "cheeger",
        "short_summary": "Fast Laplacian solves and communities.",
        "functions": {name: {"additional_docs": text} for name, text in _FUNCTIONS.items()},
    }
