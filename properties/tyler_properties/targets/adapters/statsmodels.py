"""statsmodels.robust.covariance. Its one signal of failure is n_iter == maxiter."""

import functools
import warnings

import numpy as np
from statsmodels.robust.covariance import cov_tyler, cov_tyler_regularized

from tyler_core import whitened_residual
from tyler_core.linalg import Array

_MAXITER = 100  # its default
_SIGNAL = "n_iter reached maxiter"
_CONVERGED = 1e-9


def _has_converged(x: Array) -> bool:
    try:
        return whitened_residual(x, cov_tyler(x).cov) < _CONVERGED
    except ValueError:
        return False


def fit(x: Array, normalize: str | bool = False) -> Array:
    result = cov_tyler(x, normalize=normalize)
    # In large units its absolute tolerance is below rounding, so every run ends at maxiter.
    # That is no signal, and must not excuse what the normalisation then does.
    if result.n_iter == _MAXITER and not (normalize and _has_converged(x)):
        warnings.warn(_SIGNAL, stacklevel=1)
    return np.asarray(result.cov)


fit_trace = functools.partial(fit, normalize="trace")
fit_det = functools.partial(fit, normalize="det")
fit_normal = functools.partial(fit, normalize="normal")


def step(x: Array, shape: Array) -> Array:
    return np.asarray(cov_tyler(x, start_cov=shape, maxiter=1).cov)


def regularized(x: Array, shrinkage: float) -> Array:
    result = cov_tyler_regularized(x, shrinkage_factor=shrinkage)
    if result.n_iter == _MAXITER:
        warnings.warn(_SIGNAL, stacklevel=1)
    return np.asarray(result.cov)
