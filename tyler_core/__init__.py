"""Tyler's M-estimator and the mathematics around it, in floating point."""

from tyler_core.errors import ConvergenceError, NoEstimatorError
from tyler_core.estimator.fit import tyler
from tyler_core.estimator.result import TylerResult
from tyler_core.expansion import quantum_expansion, spectral_gap, whitened_expansion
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
from tyler_core.scaling.maps import CompletelyPositiveMap, KrausMap, VectorMap
from tyler_core.scaling.precision import round_to_bits

__all__ = [
    "CompletelyPositiveMap",
    "ConvergenceError",
    "KrausMap",
    "NoEstimatorError",
    "TylerResult",
    "VectorMap",
    "affine_distance",
    "capacity_gradient",
    "capacity_objective",
    "factor_distance",
    "frobenius_error",
    "normalize_determinant",
    "normalize_trace",
    "operator_error",
    "quantum_expansion",
    "round_to_bits",
    "sample_elliptical",
    "sample_shape",
    "sample_sphere",
    "shape_distance",
    "spectral_gap",
    "tyler",
    "tyler_iterates",
    "tyler_step",
    "whiten",
    "whitened_expansion",
    "whitened_residual",
]
