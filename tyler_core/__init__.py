"""Tyler's M-estimator and the mathematics around it, in floating point."""

from tyler_core.errors import NoEstimatorError
from tyler_core.expansion import whitened_expansion
from tyler_core.geometry import (
    affine_distance,
    factor_distance,
    frobenius_error,
    normalize_determinant,
    normalize_trace,
    operator_error,
    shape_distance,
)
from tyler_core.iteration import (
    capacity_gradient,
    capacity_objective,
    tyler_iterates,
    tyler_step,
    whiten,
    whitened_residual,
)
from tyler_core.sampling import sample_elliptical, sample_shape, sample_sphere

__all__ = [
    "NoEstimatorError",
    "affine_distance",
    "capacity_gradient",
    "capacity_objective",
    "factor_distance",
    "frobenius_error",
    "normalize_determinant",
    "normalize_trace",
    "operator_error",
    "sample_elliptical",
    "sample_shape",
    "sample_sphere",
    "shape_distance",
    "tyler_iterates",
    "tyler_step",
    "whiten",
    "whitened_expansion",
    "whitened_residual",
]
