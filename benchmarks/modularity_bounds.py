"""How far the bound on modularity is above the partition found, and what its certificate costs.

Set GRAPHS to a comma-separated list of names to run only those rows, and SECONDS_EACH to a list of
time limits. Time, size and checking are those of the last limit.
"""

import os
import resource
import tempfile
from pathlib import Path

import networkx as nx
import numpy as np

import cheeger
from benchmarks.harness import known_values, named_graph, print_table, run_tables, timed
from cheeger.core.assemble import assemble

LIMITS = [float(limit) for limit in os.environ.get("SECONDS_EACH", "10,60").split(",")]


def graph_named(data, name):
    if name != "PubMed":
        return named_graph(data, name)
    edges = np.load(data / "clusters" / "network_pubmed.npz")["edges"]
    return assemble(range(edges.max() + 1), edges[:, 0], edges[:, 1])


def bounds(data):
    def row(name):
        graph, gaps, found = graph_named(data, name), [], None
        for limit in LIMITS:
            if found is None or found.timed_out:
                seconds, found = timed(cheeger.communities, graph, bound=True, time_limit=limit)
            gaps.append("optimal" if found.exact else f"{found.upper / found.modularity - 1:.2%}")
        checking, verdict = timed(cheeger.verify, graph, found)
        assert verdict
        with tempfile.TemporaryDirectory() as folder:
            cheeger.save(found, path := Path(folder) / "found.json")
            megabytes = path.stat().st_size / 1e6
        kind = next((proof.kind for _, proof in found.certificate.proofs), "plain")
        kind = kind.removeprefix("modularity-")
        return (
            name,
            graph.n_vertices,
            f"{found.modularity:.6f}",
            *gaps,
            kind,
            seconds,
            checking,
            megabytes,
        )

    for warming in (nx.les_miserables_graph(), nx.random_regular_graph(3, 5000, 1)):
        cheeger.communities(warming, bound=True, time_limit=1.5)
    names = os.environ.get("GRAPHS", "").split(",")
    header = ["graph", "vertices", "modularity", *(f"gap, {limit:g} s" for limit in LIMITS)]
    header += ["proof", "s", "verify, s", "MB"]
    print_table(
        header, map(row, names if any(names) else [*known_values(data, "modularity"), "PubMed"])
    )
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB")


if __name__ == "__main__":
    run_tables(__doc__, bounds)
