"""A dynamic sparsifier on disk: an archive of arrays, with a JSON header that holds its version."""

import json
import os
import zipfile
from pathlib import Path
from typing import Any

import numpy as np

from cheeger.core.assemble import MAX_WEIGHT
from cheeger.core.edges import EdgeList
from cheeger.core.errors import InputError, number_from
from cheeger.core.records import label_from_json, plain_label
from cheeger.core.types import Floats, Indices, Label
from cheeger.io.atomic import atomic_write
from cheeger.io.versioned import StoredFormat
from cheeger.proofs.faults import Faults
from cheeger.sparsifiers.dynamic.changing import ChangingGraph, VertexSlots
from cheeger.sparsifiers.goal import Goal, checked_goal

DYNAMIC_FORMAT = StoredFormat("cheeger-dynamic-sparsifier", 1)


def save_state(graph: ChangingGraph, goal: Goal, path: str | os.PathLike[str]) -> None:
    """Store atomically a sparsifier that has no deletion left to charge."""
    labels, slots = graph.vertices.listed()
    used, alive = np.sort(slots), graph.base.weights > 0
    base, added = graph.base.only(alive), graph.added()
    header = DYNAMIC_FORMAT.header | {
        "labels": list(map(_stored_label, labels)),
        "epsilon": goal.epsilon,
        "faults": goal.faults.most,
        "fault_type": goal.faults.type,
        "kind": goal.kind,
        "method": goal.method,
    }
    number = np.zeros(added.n, np.int32)  # closes the gaps between slots, and keeps their order
    number[used] = np.arange(len(used))
    with atomic_write(path) as file:
        np.savez(
            file,
            header=np.frombuffer(json.dumps(header).encode(), np.uint8),
            slots=number[slots],
            loops=np.array([graph.loops.get(slot, 0.0) for slot in used.tolist()]),
            ends=number[np.stack([base.low, base.high])],
            weights=base.weights,
            ratios=graph.ratios[alive],
            owners=graph.owners[alive],
            added_ends=number[np.stack([added.low, added.high])],
            added_weights=added.weights,
        )


def load_state(path: str | os.PathLike[str]) -> tuple[ChangingGraph, Goal, Indices, Floats]:
    """Return what `save_state` stored, with each edge's piece and ratio: these are unproved."""
    try:
        with Path(path).open("rb") as file, np.lib.npyio.NpzFile(file) as archive:
            zipped = zipfile.ZipFile(file)
            if any(item.compress_type for item in zipped.infolist()):
                raise ValueError("it is compressed")
            if zipped.testzip() is not None:
                raise ValueError("a checksum is wrong")
            header = json.loads(archive["header"].tobytes())
            DYNAMIC_FORMAT.require(header, path)
            graph, goal = _restored(header, archive)
            owners = _column(archive, "owners", np.int32, graph.base.size)
            ratios = _column(archive, "ratios", np.float64, graph.base.size)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror or error}") from error
    except Exception as error:  # NumPy and zipfile raise errors of many kinds on a damaged file
        if str(error).startswith(str(path)):
            raise
        raise InputError(
            f"{path} is damaged, or not a {DYNAMIC_FORMAT.name} file: {error}"
        ) from error
    return graph, goal, owners, ratios


def _restored(header: dict[str, Any], archive: Any) -> tuple[ChangingGraph, Goal]:
    labels = list(map(label_from_json, header["labels"]))
    slots = _column(archive, "slots", np.int32, n := len(labels))
    if len(set(labels)) < n or not np.array_equal(np.sort(slots), np.arange(n)):
        raise ValueError("its vertices repeat")
    base, added = _edges(archive, "", n), _edges(archive, "added_", n)
    if not (np.diff(base.low.astype(np.int64) << 32 | base.high) > 0).all():
        raise ValueError("its edges are out of order")
    graph = ChangingGraph(
        VertexSlots(labels, slots), base, _column(archive, "loops", np.float64, n)
    )
    for u, v, weight in zip(*(column.tolist() for column in added[1:]), strict=True):
        graph.put(u, v, weight)
    faults = Faults.checked(header["faults"], header["fault_type"])
    goal = checked_goal(None, None, faults, header["kind"], header["method"])
    return graph, goal._replace(epsilon=min(number_from(0, header["epsilon"], "epsilon"), 1e100))


def _edges(archive: Any, prefix: str, n: int) -> EdgeList:
    low, high = archive[prefix + "ends"].astype(np.int32, order="C", casting="equiv")
    weights = _column(archive, prefix + "weights", np.float64, len(low))
    if low.ndim != 1 or not ((low >= 0) & (low < high) & (high < n) & (weights > 0)).all():
        raise ValueError("an edge has a wrong end, or no weight")
    return EdgeList(n, low, high, weights)


def _column(archive: Any, name: str, dtype: type, size: int) -> Any:
    column = archive[name].astype(dtype, casting="equiv")
    within = dtype is np.int32 or ((column >= 0) & (column <= MAX_WEIGHT)).all()
    if column.shape != (size,) or not within:
        raise ValueError(f"its {name} are wrong")
    return column


def _stored_label(label: Label) -> Any:
    return list(map(_stored_label, label)) if isinstance(label, tuple) else plain_label(label)
