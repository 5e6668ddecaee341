"""Finding the vectors and the diagonal of `proofs.modularity_low_rank`.

For given vectors, the best diagonal is the dual of a semidefinite program, whose primal has a unit
*point* for each vertex. The mixing method (Wang, Chang and Kolter, 2017) moves the points, while
the vectors slowly turn to where the points cost most.
"""

import math
from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from cheeger.community.bounds.race import Attempt
from cheeger.core.adjacency import to_matrix
from cheeger.core.errors import OutOfTimeError
from cheeger.core.kernel import vector_kernel
from cheeger.core.run import Run
from cheeger.core.types import Csr
from cheeger.proofs.modularity_blocks import ModularityBlock
from cheeger.proofs.modularity_low_rank import MOST_RANK, STEPS, LowRankProof, scaled_directions
from cheeger.proofs.packing import pack

_Rows: TypeAlias = NDArray[np.float32]

GROWTH = 4.0
"""About how much more work each attempt takes than the last."""

_FIRST_RANK = 8
_SPARE_RANK = 8  # the points need more room than the vectors, or the diagonal is far from feasible
_MOST_NUMBERS = 14_000_000  # in the points, which bounds the certificate too
_SWEEPS_PER_RANK = 4
_SETTLING = 0.3  # of the sweeps, added at the end with the vectors still
_TURN = 0.04  # faster, the vectors chase the points and never settle
_OVERRELAXATION = 1.3, 1.6  # while the vectors turn, and after
_NOISE = 0.1  # in new coordinates
_SLACK_TIMES_RANK = 0.05  # the least share by which the diagonal is raised; less costs more steps


def raise_rank(block: ModularityBlock, rng: Generator, run: Run) -> Iterator[Attempt]:
    """Yield checked proofs, each of twice the rank of the last."""
    n, rank = block.size, min(_FIRST_RANK, block.size)

    def widened(rows: _Rows, width: int) -> _Rows:
        more = rng.standard_normal((n, width - rows.shape[1]), np.float32)
        return _unit(
            np.hstack([rows, more * np.float32(_NOISE / math.sqrt(max(more.shape[1], 1)))])
        )

    # The vectors of one of the anchor's communities start alike, and all lean one way.
    by_community = _unit(rng.standard_normal((block.anchor.max() + 1, rank), np.float32))
    by_community[:, 0] += 1
    directions, points = _unit(by_community)[block.anchor], np.empty((n, 0), np.float32)
    while True:
        with np.errstate(all="ignore"):
            points = widened(points, rank + _SPARE_RANK)
            directions = _turned(block, widened(directions, rank), points, run)
            attempt = _tested(block, directions, points, run)
        if attempt is not None:
            yield attempt
        if (rank := 2 * rank) > min(MOST_RANK, n, _MOST_NUMBERS // n - _SPARE_RANK):
            return


def _unit(rows: _Rows) -> _Rows:
    return np.asarray(rows / np.sqrt(np.einsum("ij,ij->i", rows, rows) + 1e-30)[:, None])


def _turned(block: ModularityBlock, directions: _Rows, points: _Rows, run: Run) -> _Rows:
    """Return better directions, and leave in `points` the best answer to them."""
    csr = block.csr._replace(weights=block.csr.weights / block.total * block.size)
    radii = (math.sqrt(block.resolution * block.size) * block.shares).astype(np.float32)[:, None]
    turning = _SWEEPS_PER_RANK * (directions.shape[1] + _SPARE_RANK)
    for sweep in range(round(turning * (1 + _SETTLING))):
        run.require_time()
        vectors = directions * radii
        moments = vectors.T @ points
        _mix(csr, vectors, points, moments, _OVERRELAXATION[sweep >= turning])
        if 0.1 * turning < sweep < turning:
            slopes = points @ moments.T
            if block.limit > 1:
                slopes += vectors.sum(axis=0) / (block.limit - 1)
            size = math.sqrt(np.einsum("ij,ij->", slopes, slopes) / block.size) + 1e-30
            directions = _unit(directions + slopes * (_TURN * (1 - 0.8 * sweep / turning) / size))
    return directions


def _tested(block: ModularityBlock, directions: _Rows, points: _Rows, run: Run) -> Attempt | None:
    """Take the diagonal at which the points are still, raised by the least slack that passes."""
    packed = pack(np.rint(np.nan_to_num(directions) * 30_000).astype(np.int16))
    vectors = scaled_directions(block, packed)
    forces = to_matrix(block.csr._replace(weights=block.csr.weights / block.total)) @ points
    forces += np.square(vectors).sum(axis=1)[:, None] * points - vectors @ (vectors.T @ points)
    diagonal = np.linalg.norm(forces, axis=1)
    diagonal += 1e-5 * diagonal.mean()
    if not 1e-90 < diagonal.min() <= diagonal.max() < 1e90:
        return None
    slacks, best = _SLACK_TIMES_RANK / directions.shape[1] * 2.5 ** np.arange(8), None
    for slack in slacks[slacks < 0.5][::-1]:
        proof = LowRankProof(packed, diagonal * (1 + slack))
        try:
            bound = proof.tested(block, STEPS // 2, run)
        except OutOfTimeError:
            break
        if bound.value == math.inf:
            break
        best = proof, bound
    return best and Attempt(float(best[1].value), lambda: best[0], best[1])


@vector_kernel
def _mix(csr: Csr, vectors: _Rows, points: _Rows, moments: _Rows, overrelaxation: float) -> None:
    """Move each point in turn to its best place, or past it. `moments` is vectorsᵀ·points."""
    rank, width = moments.shape
    force = np.empty(width, np.float32)
    for v in range(len(points)):
        point, own = points[v], np.float32(0)
        for k in range(rank):
            own += vectors[v, k] ** 2
        for x in range(width):
            force[x] = own * point[x]
        for entry in range(csr.indptr[v], csr.indptr[v + 1]):
            weight, u = np.float32(csr.weights[entry]), csr.indices[entry]
            for x in range(width):
                force[x] += weight * points[u, x]
        for k in range(rank):
            weight = vectors[v, k]
            for x in range(width):
                force[x] -= weight * moments[k, x]
        pull = np.float32(overrelaxation * _inverse_length(force))
        for x in range(width):
            force[x] = pull * force[x] + np.float32(1 - overrelaxation) * point[x]
        scale = np.float32(_inverse_length(force))
        for x in range(width):
            force[x] = scale * force[x] - point[x]  # now the move
            point[x] += force[x]
        for k in range(rank):
            weight = vectors[v, k]
            for x in range(width):
                moments[k, x] += weight * force[x]


@vector_kernel
def _inverse_length(row: _Rows) -> float:
    squares = np.float32(1e-30)
    for x in range(len(row)):
        squares += row[x] * row[x]
    return 1 / math.sqrt(squares)
