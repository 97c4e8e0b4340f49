"""Find the units of the columns, whatever the lengths of the rows.

Neither can be read off alone: one long row would set every column's unit, and one large column
every row's length. All the work is on logarithms, so nothing overflows.
"""

import numpy as np

from tyler_core.estimator.sample import Sample
from tyler_core.linalg import Array, magnitudes

# Entries that span this many binary digits are still balanced in a few rounds.
_EASY_SPREAD = 32
_MAX_ROUNDS = 20


def column_exponents(sample: Sample) -> Array:
    """Powers of two near the best diagonal factor. No column may be all zero."""
    exponents = _least_squares_exponents(sample)
    # An entry such as 1e-300 in place of a zero drags least squares far off. Balancing ignores
    # it but takes short steps, so begin with a high root of the entries, which is near one.
    root = _spread(sample, exponents) / _EASY_SPREAD
    while root > 1:
        exponents = _balance(sample, exponents, root)
        root /= 2
    return np.asarray(np.rint(_balance(sample, exponents, 1.0)), dtype=np.int32)


def _log_sizes(rows: Array, at_zero: float) -> Array:
    sizes = magnitudes(rows)
    return np.asarray(np.log2(sizes, out=np.full(sizes.shape, at_zero), where=sizes > 0))


def _least_squares_exponents(sample: Sample) -> Array:
    """The c that fits log|x_ij| ≈ r_i + c_j over the nonzero entries (Curtis and Reid, 1972).

    It follows any scaling of rows and columns exactly, for any pattern of zeros.
    """
    laplacian = np.zeros((sample.p, sample.p))
    totals = np.zeros(sample.p)
    for rows, _, _ in sample.blocks():
        pattern = (rows != 0).astype(np.float64)
        shares = pattern / pattern.sum(axis=1, keepdims=True)
        logs = _log_sizes(rows, 0.0)
        laplacian += np.diag(pattern.sum(axis=0)) - pattern.T @ shares
        totals += logs.sum(axis=0) - logs.sum(axis=1) @ shares
    # A constant can pass from the rows to the columns. The ridge picks one.
    ridge = 1e-12 * sample.count * np.eye(sample.p)
    return np.asarray(np.linalg.solve(laplacian + ridge, totals))


def _relative_logs(rows: Array, exponents: Array) -> Array:
    logs = _log_sizes(rows, -np.inf) - exponents
    return np.asarray(logs - logs.max(axis=1, keepdims=True))


def _spread(sample: Sample, exponents: Array) -> float:
    return -min(
        float(_relative_logs(rows, exponents).min(where=rows != 0, initial=0.0))
        for rows, _, _ in sample.blocks()
    )


def _balance(sample: Sample, exponents: Array, root: float) -> Array:
    """Tyler's iteration over diagonal shapes, which is Sinkhorn's, on a root of the entries."""
    for _ in range(_MAX_ROUNDS):
        masses = np.full(sample.p, 2.0**-100)
        for rows, weights, _ in sample.blocks():
            squares = np.exp2(_relative_logs(rows, exponents) * (2 / root))
            masses += (weights / squares.sum(axis=1)) @ squares
        exponents = exponents + root / 2 * np.log2(masses)
        if np.abs(np.log2(masses)).max() < 0.25:
            break
    return exponents
