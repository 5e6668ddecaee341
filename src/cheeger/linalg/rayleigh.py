"""Minimising the Rayleigh quotient xᵀLx / xᵀMx by nonlinear conjugate gradients.

It finds one eigenvector in about as many steps as Davidson's method, and keeps no basis, so a step
costs little more than a product with L. It has no safeguards: Davidson's method checks its work.

References
----------
Y. Feng and D. Owen, Conjugate gradient methods for solving the smallest eigenpair of large
symmetric eigenvalue problems, Int. Journal for Numerical Methods in Engineering 39 (1996).
"""

from functools import partial

import numpy as np

from cheeger.core.run import Pacer
from cheeger.core.types import Floats
from cheeger.linalg.system import System

_MOST_STEPS = 250  # past these, the eigenvalues lie so close that a factor and a basis pay

# Every eigenvector is a saddle of the quotient, and the descent may pass close to a higher one.
# So unless the residual is this small, it must stay within the tolerance for so many steps.
_CONCLUSIVE, _CONFIRMING_STEPS = 1e-6, 12

_dot = partial(np.einsum, "v,v")  # BLAS would round differently for each number of threads


def minimise_quotient(system: System, masses: Floats, x: Floats, tol: float, pacer: Pacer) -> bool:
    """Move `x` toward an eigenvector with Jacobi's preconditioner, and say whether it is there."""
    precondition, shares, rho = system.jacobi().apply, system.shares(masses), np.ones(1)
    lx, r, z, p, lp = np.zeros((5, system.n))
    system.centre(x, shares)
    system.multiply(x, lx)
    last_r, last_rho, within = r, np.inf, 0
    for _ in range(_MOST_STEPS):
        mx = masses * x
        mass = _dot(x, mx)
        value = _dot(x, lx) / mass
        r = value * mx - lx
        precondition(r, z, rho)
        error = np.sqrt(rho[0] * _dot(x, system.diagonal * x)) / (value * mass)
        within = within + 1 if error <= tol else 0
        if within > _CONFIRMING_STEPS or error <= min(tol, _CONCLUSIVE):
            return True
        # Polak and Ribière's β, or Powell's restart once the residuals are far from orthogonal.
        overlap = _dot(last_r, z)
        p *= (rho[0] - overlap) / last_rho if abs(overlap) < 0.2 * rho[0] else 0
        p += z
        system.centre(p, shares)
        # Along x + αp, the quotient is least at a root of aα² + bα + c.
        own, shared, c = _dot(p, masses * p) / mass, _dot(p, mx) / mass, -_dot(p, r)
        b = system.multiply(p, lp)[0] - value * own * mass
        a = b * shared - c * own
        if not np.isfinite(alpha := -2 * c / (b + np.sqrt(b * b - 4 * a * c))):
            break
        x += alpha * p
        lx += alpha * lp
        last_r, last_rho = r, rho[0]
        pacer.spend(3 * system.work)
    return False
