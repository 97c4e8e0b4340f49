"""Tyler's estimator in Python, with a step hook.

tyler check examples/tyler_shape.py:tyler_shape --step examples/tyler_shape.py:step
"""

import numpy as np


def _whitened_scatter(x: np.ndarray, factor: np.ndarray) -> np.ndarray:
    z = np.linalg.solve(factor, x.T).T
    z /= np.linalg.norm(z, axis=1, keepdims=True)
    return x.shape[1] / len(x) * z.T @ z


def step(x: np.ndarray, shape: np.ndarray) -> np.ndarray:
    factor = np.linalg.cholesky(shape)
    return factor @ _whitened_scatter(x, factor) @ factor.T


def tyler_shape(x: np.ndarray, tolerance: float = 1e-10, max_steps: int = 3000) -> np.ndarray:
    x = np.asarray(x, dtype=float)
    if not np.isfinite(x).all():
        raise ValueError("x must be finite")
    x = x[x.any(axis=1)]
    x = x / np.abs(x).max(axis=1, keepdims=True)
    factor = identity = np.eye(x.shape[1])
    for _ in range(max_steps):
        scatter = _whitened_scatter(x, factor)
        # The residual is whitened, so neither units nor conditioning can fool it.
        if np.linalg.norm(scatter - identity) < tolerance:
            break
        factor = factor @ np.linalg.cholesky(scatter)
        factor /= np.abs(factor).max()
        # A collapsing shape would end up solving the equation for the rounding errors.
        if (np.abs(np.diag(factor)) < 1e-7 * np.abs(factor).max(axis=1)).any():
            raise ValueError("too many rows lie in a subspace")
    else:
        raise ValueError("no convergence: the estimator may not exist")
    return factor @ factor.T
