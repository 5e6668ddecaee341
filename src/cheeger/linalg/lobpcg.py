"""Locally optimal block preconditioned conjugate gradients."""

import numpy as np

from cheeger.core.errors import ConvergenceError
from cheeger.core.rounding import EPSILON
from cheeger.core.types import Floats
from cheeger.linalg import lanes
from cheeger.linalg.gradients import too_slow
from cheeger.linalg.laplacian import apply_laplacian
from cheeger.linalg.pacing import Pacer
from cheeger.linalg.system import Kind, System, reciprocal


def lobpcg(
    system: System,
    masses: Floats,
    count: int,
    rank: int,
    tol: float,
    seed: int,
    pacer: Pacer,
    strict: bool,
) -> tuple[Floats, bool]:
    """Return the eigenvectors of the least positive eigenvalues, and whether they converged."""
    size, shares = min(rank, count + 1 + count // 4), system.shares(masses)
    preconditioner, column = system.jacobi(), masses[:, None]

    def precondition(r: Floats) -> Floats:
        z = np.empty_like(r)
        for part in lanes.panel_slices(r.shape[1]):
            panel = lanes.to_panel(r[:, part])
            out = lanes.empty_like(panel)
            preconditioner.apply(panel, out, lanes.one_row(panel))
            system.centre(out, shares)
            z[:, part] = lanes.columns_of(out, part.stop - part.start)
        return z

    basis = precondition(column * np.random.default_rng(seed).standard_normal((system.n, size)))
    excess: list[float] = []
    try:
        for _ in range(5000):
            image = apply_laplacian(system.csr, basis)
            gram = basis.T @ image
            scale = np.sqrt(reciprocal(gram.diagonal()))
            spread, axes = np.linalg.eigh(gram * np.outer(scale, scale))
            kept = spread > 1e-12
            frame = scale[:, None] * axes[:, kept] / np.sqrt(spread[kept])
            inverse, mix = np.linalg.eigh(frame.T @ (basis.T @ (column * basis)) @ frame)
            mix, values = frame @ mix[:, ::-1][:, :size], 1 / inverse[::-1][:size]
            x = basis @ mix
            r = image @ mix - column * x * values
            z = precondition(r)
            stiffness = system.diagonal @ x**2
            errors = np.einsum("vi,vi->i", r, z)
            if preconditioner.kind is Kind.JACOBI:
                errors *= stiffness
            excess.append(
                float((errors / (tol**2 + (50 * EPSILON) ** 2 * stiffness))[:count].max())
            )
            if excess[-1] <= 1:
                return x[:, :count].copy(), True
            pacer.spend(10 * size * system.work)
            if preconditioner.kind is Kind.JACOBI and stiffness[0] > 30 and too_slow(excess, 300):
                preconditioner = system.cholesky(seed, pacer)
            basis = np.hstack([x, z, basis[:, size:] @ mix[size:]])
        raise ConvergenceError("the eigenvectors did not converge")
    except ConvergenceError:
        if strict:
            raise
        return x[:, :count].copy(), False
