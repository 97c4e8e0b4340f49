"""`tyler`, the reference estimator."""

import numpy as np
from numpy.typing import ArrayLike

from tyler_core.estimator.newton import solve_carefully
from tyler_core.estimator.result import TylerResult
from tyler_core.estimator.sample import sample_of_rows
from tyler_core.linalg import times_power_of_two
from tyler_core.validation import as_data, as_numbers


def tyler(
    x: ArrayLike,
    *,
    center: ArrayLike | str | None = None,
    normalize: str = "trace",
    tol: float = 1e-10,
    weights: ArrayLike | None = None,
) -> TylerResult:
    """Tyler's M-estimator of shape for the rows of x, or NoEstimatorError."""
    data = as_data(x)
    n, p = data.shape
    if normalize not in ("trace", "det"):
        raise ValueError(f"normalize must be 'trace' or 'det'; got {normalize!r}")
    if center is None or isinstance(center, str):
        finders = {"mean": np.mean, "median": np.median}
        point = np.zeros(p) if center in (None, "origin") else finders[str(center)](data, axis=0)  # type: ignore[operator]
    else:
        point = as_numbers(center, "center")
    moved = (data != point).any(axis=1)
    shares = moved * (np.ones(n) if weights is None else as_numbers(weights, "weights"))
    solution = solve_carefully(sample_of_rows(data, point, shares))
    exponents = solution.exponents - solution.exponents.max()
    factor = times_power_of_two(solution.factor, exponents[:, None])
    if normalize == "trace":
        factor *= np.sqrt(p) / np.linalg.norm(factor)
    else:
        factor /= np.exp(np.log(np.diagonal(factor).real).mean())
    dropped = tuple(np.flatnonzero(~moved).tolist())
    return TylerResult(factor, float(solution.residual), int(solution.iterations), point, dropped)
