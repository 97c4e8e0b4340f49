"""Faults in the update, in the stopping rule and in what happens when it is never met."""

from abc import ABC, abstractmethod

import numpy as np

from tests.zoo.correct import Careful, from_identity, scatter, unit_rows


def whitened_identity(factor):
    """Return the identity of the data's coordinates, as seen from a shape of trace p."""
    inverse = np.linalg.inv(factor)
    return inverse @ inverse.conj().T * np.linalg.norm(factor) ** 2 / len(factor)


def dense(factor):
    shape = factor @ factor.conj().T
    return shape * (len(shape) / np.trace(shape).real)


class Ridge(Careful):
    """Adds 1e-10 times the identity at each step."""

    def moment(self, z, factor):
        return scatter(z) + 1e-10 * whitened_identity(factor)


class DiagonalLoading(Careful):
    """Inflates the diagonal by 1e-9 of itself at each step, which no change of units reveals."""

    def moment(self, z, factor):
        loading = np.linalg.inv(factor) * np.linalg.norm(factor, axis=1)
        return scatter(z) + 1e-9 * loading @ loading.conj().T


class ShrinksWhenRowsAreFew(Careful):
    """Shrinks by 1e-3 towards the identity when n < 2p."""

    def moment(self, z, factor):
        n, p = z.shape
        return scatter(z) + (1e-3 * whitened_identity(factor) if n < 2 * p else 0)


class Reweighted(Careful, ABC):
    """Base for faults in the weights, which see each row's squared Mahalanobis distance."""

    def start(self, x):
        self.rows = x
        return super().start(x)

    def moment(self, z, factor):
        whitened = self.rows @ np.linalg.inv(factor).T * np.linalg.norm(factor)
        distances = np.linalg.norm(whitened, axis=1) ** 2 / len(factor)
        return scatter(z * np.sqrt(self.share(distances))[:, None])

    @abstractmethod
    def share(self, distances):
        """Return each row's weight as a fraction of the right one."""


class EpsilonInDenominator(Reweighted):
    """Divides by the squared distance plus 1e-16."""

    def share(self, distances):
        return 1 / (1 + 1e-16 / distances)


class ClipsLargeWeights(Reweighted):
    """Caps the weights at 1e8 times their median."""

    def share(self, distances):
        return np.minimum(1, 1e8 * distances / np.median(distances))


class TrimsOutliers(Reweighted):
    """Ignores rows at over 1,000 times the median distance."""

    def share(self, distances):
        return distances <= 1e6 * np.median(distances)


class DoubleCountsFirstRow(Careful):
    """Starts its sum from the first row and then adds every row."""

    def moment(self, z, factor):
        return scatter(np.vstack([z[:1], z]))


class MissingConjugate(Careful):
    """Computes the squared length of a complex row as |Σ z²| in place of Σ |z|²."""

    complex = True

    def moment(self, z, factor):
        return scatter(z / np.sqrt(np.abs(np.sum(z * z, axis=1, keepdims=True))))


class LooseTolerance(Careful):
    """Stops at a residual of 2e-5."""

    tolerance = 2e-5


class ToleranceGrowsWithDimension(Careful):
    """Allows a residual of 1e-8 for each entry, which adds up for large p."""

    def converged(self, moment, factor):
        return from_identity(moment) < 1e-8 * moment.size


class StopsOnEntrywiseChange(Careful):
    """Stops when no entry of the shape moves by 1e-10, blind to its small eigenvalues."""

    def converged(self, moment, factor):
        return np.abs(dense(factor @ np.linalg.cholesky(moment)) - dense(factor)).max() < 1e-10


class StopsOnAbsoluteChange(Careful):
    """Stops when the shape, in the squared units of the data, moves by less than 1e-14."""

    def start(self, x):
        self.squared_unit = np.abs(x).max() ** 2
        return super().start(x)

    def converged(self, moment, factor):
        change = from_identity(moment) * self.squared_unit
        return change < 1e-14 or super().converged(moment, factor)


class StopsOnObjective(Careful):
    """Stops when the objective falls by less than 1e-9, which is the square of the residual."""

    def converged(self, moment, factor):
        return -np.linalg.slogdet(moment)[1] < 1e-9


class StopsOnDiagonal(Careful):
    """Looks only at the diagonal of the residual."""

    def converged(self, moment, factor):
        return np.abs(np.diag(moment) - 1).max() < self.tolerance


class SilentIterationCap(Careful):
    """Returns whatever it has after 100 steps."""

    cap = 100

    def step_limit(self, n, p):
        return self.cap

    def run_out(self, z, factor):
        return z, factor


class GenerousSilentCap(SilentIterationCap):
    """Returns whatever it has after 1,500 steps, and so accepts data on the boundary."""

    cap = 1500


class RefusesSlowData(Careful):
    """Raises after 150 steps, too few for a rate above 0.85."""

    def step_limit(self, n, p):
        return 150


class LooseInHighDimension(Careful):
    """Saves time above p = 50 by stopping at a residual of 1e-3."""

    def converged(self, moment, factor):
        return from_identity(moment) < (1e-3 if len(moment) > 50 else self.tolerance)


class AcceptsCollapse(Careful):
    """Returns the last iterate when it becomes nearly singular, and so accepts infeasible data."""

    def estimate(self, x):
        z, factor = self.iterate(*self.start(x))
        if self.collapsed(factor):
            return dense(factor)
        self.require_unique(z)
        return self.assemble(factor)

    def collapse(self, z, factor):
        return z, factor


class FallsBackToSignCovariance(Careful):
    """Catches its own refusal and returns the covariance of the unit rows."""

    def estimate(self, x):
        try:
            return super().estimate(x)
        except ValueError:
            return scatter(unit_rows(x))


class FailureGivesNan(Careful):
    """Returns NaN when it runs out of steps or collapses."""

    def estimate(self, x):
        try:
            return super().estimate(x)
        except ValueError:
            return np.full((x.shape[1], x.shape[1]), np.nan)
