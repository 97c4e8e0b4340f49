"""Right answers that come with a wrong single step."""

import numpy as np
from scipy import linalg

from tests.zoo.correct import Careful, scatter, unit_rows


def geodesic_step(x, shape, length=1.0):
    """Move along the geodesic through Tyler's update, which lies at length 1."""
    factor = np.linalg.cholesky(shape)
    z = unit_rows(linalg.solve_triangular(factor, np.transpose(x), lower=True).T)
    values, vectors = np.linalg.eigh(scatter(z))
    factor = factor @ vectors * values ** (length / 2)
    return factor @ factor.conj().T


class DampedStep(Careful):
    """Its step goes only 70% of the way, and so converges more slowly than it should."""

    def step(self, x, shape):
        return 0.3 * shape + 0.7 * geodesic_step(x, shape)


class OvershootingStep(Careful):
    """Its step goes three times too far, and can raise the objective."""

    def step(self, x, shape):
        return geodesic_step(x, shape, length=3)


class StepIgnoresStart(Careful):
    """Its step always starts from the identity."""

    def step(self, x, shape):
        return geodesic_step(x, np.eye(len(shape)))


class StepUsesDistance(Careful):
    """Its step divides by the distance in place of the squared distance."""

    def step(self, x, shape):
        squared = np.sum(x * np.linalg.solve(shape, np.transpose(x)).T, axis=1, keepdims=True)
        return scatter(x / squared**0.25)


class StepShrinks(Careful):
    """Its step shrinks by 1e-3 towards a multiple of the identity."""

    def step(self, x, shape):
        updated = geodesic_step(x, shape)
        return updated + 1e-3 * np.diag(updated).mean() * np.eye(len(shape))


class StepStallsNearAnswer(Careful):
    """Its step does nothing once it would move the shape by less than 1e-3."""

    def step(self, x, shape):
        updated = geodesic_step(x, shape)
        return shape if np.abs(linalg.eigvalsh(updated, shape) - 1).max() < 1e-3 else updated
