"""The careful solver: Newton's method along geodesics, run until only rounding is left.

With whitened unit rows z and M = Σ w z z†, changing the shape to exp(H) changes the capacity
objective by −⟨M − I, H⟩ + ⟨H, hessian(H)⟩/2 + …, and the objective is convex along such curves.
"""

from dataclasses import dataclass

import numpy as np

from tyler_core.errors import ConvergenceError
from tyler_core.estimator import existence
from tyler_core.estimator.sample import Sample, Whitened, scatter_factor, weighted_scatter
from tyler_core.estimator.units import column_exponents
from tyler_core.linalg import UNIT_ROUNDOFF, Array, adjoint, hermitian_part, quadratic_forms

_MAX_STEPS = 500
# Rounding in the whitened rows grows with the condition number of the drift. An answer may rest
# on the first of these; the second is a sign that the shape is running away.
_SETTLED_DRIFT = 8.0
_RUNAWAY_DRIFT = 1e3
# Where the objective is flat, damping keeps a step shorter than this.
_LONGEST_STEP = 4.0


@dataclass(frozen=True)
class Solution:
    """The shape is F F†, where row j of F is row j of `factor` times 2**exponents[j]."""

    factor: Array
    exponents: Array
    residual: Array
    iterations: Array


def solve_carefully(sample: Sample) -> Solution:
    """Tyler's shape to full accuracy, or the reason that there is none."""
    existence.require_enough_data(sample)
    exponents = column_exponents(sample)
    sample = sample.in_units(exponents)
    start = scatter_factor(sample.blocks(), sample.p)
    existence.require_full_rank(sample, start)
    whitened = Whitened(sample, start)
    residual, steps = _converge(whitened)
    noise = existence.direction_noise(whitened.factor, sample.cancellation)
    leak = existence.leak_bound(sample.p, residual, noise)
    if sample.p > 1 and not existence.is_linked(whitened, leak):
        raise existence.refusal(sample, existence.flattest_crowd(whitened))
    return Solution(whitened.factor, exponents, np.array(residual), np.array(steps))


def _converge(whitened: Whitened) -> tuple[float, int]:
    p = whitened.sample.p
    previous = np.inf
    for steps in range(1, _MAX_STEPS):
        moment = hermitian_part(weighted_scatter(whitened))
        residual = float(np.linalg.norm(moment - np.eye(p)))
        stalled = previous / 2 < residual < existence.residual_noise(p)
        done = stalled or residual < 2 * p * UNIT_ROUNDOFF
        drift = np.linalg.cond(whitened.drift)
        if done and drift <= _SETTLED_DRIFT:
            return residual, steps
        if drift > _RUNAWAY_DRIFT:
            _refuse_if_crowded(whitened)
        if done or drift > _RUNAWAY_DRIFT:
            whitened.renew()
            previous = np.inf
        else:
            whitened.move(_step_factor(_newton_direction(whitened, moment, residual)))
            previous = residual
    _refuse_if_crowded(whitened)
    raise ConvergenceError(f"the residual is still {residual:.1e} after {_MAX_STEPS} steps")


def _refuse_if_crowded(whitened: Whitened) -> None:
    crowd = existence.flattest_crowd(whitened)
    noise = existence.direction_noise(whitened.factor, whitened.sample.cancellation)
    if (crowd and crowd.is_flat) or noise >= 1:
        raise existence.refusal(whitened.sample, crowd)


def _hessian(whitened: Whitened, moment: Array, tangent: Array) -> Array:
    """H → (MH + HM)/2 − Σ w (z†Hz) z z†."""
    product = moment @ tangent
    for z, weights, _ in whitened:
        product -= (z.T * (weights * quadratic_forms(z, tangent))) @ z.conj()
    return hermitian_part(product)


def _newton_direction(whitened: Whitened, moment: Array, residual: float) -> Array:
    """Solve (hessian + damping) H = M − I by conjugate gradients, as closely as is useful."""
    p = len(moment)
    damping = np.abs(np.linalg.eigvalsh(moment) - 1).max() / _LONGEST_STEP + p * UNIT_ROUNDOFF
    target = max(residual * min(0.1, np.sqrt(residual)), UNIT_ROUNDOFF)
    remainder = moment - np.trace(moment).real / p * np.eye(p)
    direction, search = np.zeros_like(moment), remainder
    size = np.vdot(remainder, remainder).real
    for _ in range(20 * p):
        if size <= target**2:
            break
        image = _hessian(whitened, moment, search) + damping * search
        curvature = np.vdot(search, image).real
        if curvature <= 0:
            break
        direction = direction + size / curvature * search
        remainder = remainder - size / curvature * image
        size, before = np.vdot(remainder, remainder).real, size
        search = remainder + size / before * search
    return direction


def _step_factor(direction: Array) -> Array:
    """The Cholesky factor of exp(tH), with t short enough that the objective is sure to fall.

    If the eigenvalues of H span s, curvature along the step grows no faster than exp(st). That
    makes t = 1 safe up to s = 1.79, and t = log(1 + s)/s safe always, with no line search.
    """
    values, vectors = np.linalg.eigh(direction)
    spread = values[-1] - values[0]
    length = 1.0 if spread <= 1.5 else max(1.5, np.log1p(spread)) / spread
    # As I + (exp − I), so that a tiny step is not lost in the rounding of the eigenvectors.
    change = (vectors * np.expm1(length * (values - values.mean()))) @ adjoint(vectors)
    return np.asarray(np.linalg.cholesky(np.eye(len(values)) + change))
