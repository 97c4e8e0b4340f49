"""The point with the least weighted sum of Euclidean distances to some real points."""

import numpy as np

from tyler_core.linalg import UNIT_ROUNDOFF, Array, squared_lengths

_MAX_STEPS = 50


def spatial_median(points: Array, weights: Array) -> tuple[Array, int | None]:
    """The median, searched for from the origin, and the index of the point that it is, if any."""
    median = np.zeros(points.shape[1])
    for _ in range(_MAX_STEPS):
        offsets = points - median
        nearest = int(squared_lengths(offsets).argmin())
        # The objective has a kink at each point, where Newton's method can neither end nor leave.
        escape = _escape(points - points[nearest], weights)
        if escape is None:
            return points[nearest], nearest
        steps = [offsets[nearest] + escape, *_smooth_steps(offsets, weights)]
        gains = [_gain(offsets, weights, step) for step in steps]
        step = steps[int(np.argmax(gains))]
        if max(gains) <= 0:
            break
        median = median + step
        # Newton's method squares the error, so what is left after such a step is rounding.
        if step @ step <= UNIT_ROUNDOFF * (offsets[nearest] @ offsets[nearest]):
            break
    return median, None


def _pulls(offsets: Array, weights: Array) -> tuple[Array, Array]:
    """Distances, and each point's weight over its distance (zero at the origin)."""
    distances = np.sqrt(squared_lengths(offsets))
    return distances, weights / np.where(distances > 0, distances, np.inf)


def _escape(offsets: Array, weights: Array) -> Array | None:
    """A step downhill from a point at the origin, unless it is the median (Vardi and Zhang)."""
    distances, pulls = _pulls(offsets, weights)
    force = pulls @ offsets
    strength, hold = np.linalg.norm(force), weights[distances == 0].sum()
    if strength <= hold * (1 + 16 * UNIT_ROUNDOFF):
        return None
    return np.asarray((1 - hold / strength) * force / pulls.sum())


def _smooth_steps(offsets: Array, weights: Array) -> list[Array]:
    """Weiszfeld's step, which is safe, and two lengths of Newton's, which is fast."""
    distances, pulls = _pulls(offsets, weights)
    if not distances.all():
        return []
    force, units = pulls @ offsets, offsets / distances[:, None]
    hessian = pulls.sum() * (1 + 1e-12) * np.eye(len(force)) - (units.T * pulls) @ units
    newton = np.linalg.solve(hessian, force)
    return [newton, newton / 4, force / pulls.sum()]


def _gain(offsets: Array, weights: Array, step: Array) -> float:
    """The fall in the objective, by a formula that does not subtract the distances."""
    sums = np.sqrt(squared_lengths(offsets)) + np.sqrt(squared_lengths(offsets - step))
    return float(weights @ ((2 * offsets @ step - step @ step) / np.where(sums > 0, sums, 1)))
