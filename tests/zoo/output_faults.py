"""Faults in what is returned, and in what is remembered from one call to the next."""

import numpy as np

from tests.zoo.correct import Careful, from_identity, scatter, unit_rows


class ReturnsInverse(Careful):
    """Returns the precision matrix."""

    def estimate(self, x):
        return np.linalg.inv(super().estimate(x))


class ReturnsFactor(Careful):
    """Returns the Cholesky factor."""

    def estimate(self, x):
        return np.linalg.cholesky(super().estimate(x))


class ReturnsCorrelation(Careful):
    """Forgets to restore the units of the columns."""

    def normalise(self, shape):
        deviations = np.sqrt(np.diag(shape))
        return shape / np.outer(deviations, deviations)


class ReturnsConjugate(Careful):
    """Conjugates the wrong side, and returns the transpose for complex data."""

    complex = True

    def estimate(self, x):
        return super().estimate(x).conj()


class SlightlyAsymmetric(Careful):
    """Rounds only the upper triangle to five digits or so."""

    def normalise(self, shape):
        shape = super().normalise(shape)
        mantissas, exponents = np.frexp(shape)
        return np.tril(shape) + np.triu(np.ldexp(np.round(mantissas, 5), exponents), 1)


class PassesThroughFloat32(Careful):
    """Passes the answer through single precision."""

    def normalise(self, shape):
        return super().normalise(shape).astype(np.float32).astype(float)


class EigenvalueFloor(Careful):
    """Raises the eigenvalues to at least 1e-12 of the largest."""

    def estimate(self, x):
        shape = super().estimate(x)
        values, vectors = np.linalg.eigh(shape)
        return shape + vectors * np.maximum(1e-12 * values[-1] - values, 0) @ vectors.conj().T


class ZeroesSmallCorrelations(Careful):
    """Tidies correlations below 1e-4 to zero."""

    def estimate(self, x):
        shape = super().estimate(x)
        deviations = np.sqrt(np.diag(shape).real)
        return np.where(np.abs(shape) < 1e-4 * np.outer(deviations, deviations), 0, shape)


class ScalarForOneColumn(Careful):
    """Returns a scalar in place of a 1 × 1 matrix."""

    def normalise(self, shape):
        return np.squeeze(super().normalise(shape))


class TraceOne(Careful):
    """Declares trace p and delivers trace 1."""

    normalization = "trace"

    def normalise(self, shape):
        return shape / np.trace(shape)


class TraceOffByDroppedRows(Careful):
    """Counts zero rows in n, so that the trace falls short of p when there are any."""

    normalization = "trace"

    def __call__(self, x):
        return super().__call__(x) * np.any(x, axis=1).mean()


class DeterminantSquareRoot(Careful):
    """Divides by the square root of the determinant, which is right only for p = 2."""

    normalization = "det"

    def normalise(self, shape):
        return shape / np.exp(np.linalg.slogdet(shape)[1] / 2)


class DeterminantUnderflow(Careful):
    """Forms the determinant itself, which underflows for large p or mixed units."""

    normalization = "det"

    def normalise(self, shape):
        shape = super().normalise(shape)
        return shape / np.linalg.det(shape) ** (1 / len(shape))


class DeterminantOverflow(Careful):
    """Forms the determinant in the units of the data, where it overflows for large p."""

    normalization = "det"

    def estimate(self, x):
        return super().estimate(x) * np.abs(x).max() ** 2

    def normalise(self, shape):
        return shape / np.linalg.det(shape) ** (1 / len(shape))


class DeterminantPlusEpsilon(Careful):
    """Guards the determinant's root with 1e-9, which spoils only the scale."""

    normalization = "det"

    def normalise(self, shape):
        return shape / (np.exp(np.linalg.slogdet(shape)[1] / len(shape)) + 1e-9)


class ReusesBuffer(Careful):
    """Returns the same array for each dimension, so that a call overwrites the last answer."""

    def __init__(self):
        self.buffers = {}

    def normalise(self, shape):
        buffer = self.buffers.setdefault((len(shape), shape.dtype), np.empty_like(shape))
        buffer[:] = super().normalise(shape)
        return buffer


class CachesByFirstRow(Careful):
    """Repeats its last answer when the size and the first row are unchanged."""

    key = None

    def estimate(self, x):
        key = (x.shape, x[0].tobytes())
        if key != self.key:
            self.answer, self.key = super().estimate(x), key
        return self.answer


class CachesByIdentity(Careful):
    """Repeats its last answer for the same array, even if the contents have changed."""

    seen = None

    def __call__(self, x):
        if x is not self.seen:
            self.answer, self.seen = super().__call__(x), x
        return self.answer.copy()


class TrustsWarmStart(Careful):
    """Reuses its last answer when that fits the new data to within 1e-2."""

    previous = np.eye(0)

    def estimate(self, x):
        if len(self.previous) == x.shape[1]:
            z = unit_rows(x @ np.linalg.inv(np.linalg.cholesky(self.previous)).T)
            if from_identity(scatter(z)) < 1e-2:
                return self.previous
        self.previous = super().estimate(x)
        return self.previous
