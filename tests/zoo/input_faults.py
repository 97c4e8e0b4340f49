"""Faults in reading the data and in choosing which rows count."""

import numpy as np

from tests.zoo.correct import Careful, scatter, unit_rows


class CentresOnMean(Careful):
    """Subtracts the column means without saying so."""

    def select(self, x):
        return super().select(x - x.mean(axis=0))


class CentresWhenOffset(Careful):
    """Subtracts the median when the data looks far from the origin."""

    def select(self, x):
        if len(x) > 10 and (np.abs(x.mean(axis=0)) > 3 * x.std(axis=0)).any():
            x = x - np.median(x.real, axis=0)
        return super().select(x)


class GuessesOrientation(Careful):
    """Transposes data that has fewer rows than columns."""

    def read(self, x):
        x = super().read(x)
        return x.T if len(x) < x.shape[1] else x


class ReadsAsFloat32(Careful):
    """Rounds the data to single precision."""

    def read(self, x):
        return super().read(np.asarray(x, dtype=np.float32))


class AssumesRowMajor(Careful):
    """Reads the buffer as row-major, whatever its layout."""

    def read(self, x):
        return super().read(np.ravel(x, order="K").reshape(np.shape(x)))


class SquaresIntegers(Careful):
    """Finds zero rows by squaring integers in their own type, which wraps around."""

    def read(self, x):
        x = np.asarray(x)
        if x.dtype.kind in "iu":
            x = x[(x * x).sum(axis=1) > 0]
        return super().read(x)


class KeepsInputType(Careful):
    """Stores the answer in the type of the data, which truncates it for integers."""

    def __call__(self, x):
        return super().__call__(x).astype(np.asarray(x).dtype)


class NormalisesInPlace(Careful):
    """Rescales the caller's rows when they are already float64."""

    def read(self, x):
        if isinstance(x, np.ndarray) and x.dtype == float:
            largest = np.abs(x).max(axis=1, keepdims=True)
            x /= np.where(largest > 0, largest, 1)
        return super().read(x)


class DropsImaginaryPart(Careful):
    """Casts complex data to real."""

    complex = True

    def read(self, x):
        return super().read(np.real(x))


class NanBecomesZero(Careful):
    """Replaces NaN by zero."""

    def finite(self, x):
        return super().finite(np.where(np.isnan(x), 0, x))


class ClipsInfinity(Careful):
    """Rejects NaN, but turns infinity into a large number."""

    def finite(self, x):
        return super().finite(np.nan_to_num(x, nan=np.nan, posinf=1e30, neginf=-1e30))


class DropsShortRows(Careful):
    """Takes rows shorter than 1e-10 for zero."""

    def select(self, x):
        return x[np.abs(x).max(axis=1) > 1e-10]


class DropsRelativelyShortRows(Careful):
    """Takes rows 1e-14 times shorter than the longest for zero."""

    def select(self, x):
        return x[np.abs(x).max(axis=1) > 1e-14 * np.abs(x).max()]


class DropsUnderflowingRows(Careful):
    """Finds zero rows by their squared length, which underflows below 1e-162."""

    def select(self, x):
        return x[np.linalg.norm(x, axis=1) > 0]


class DropsRowsSummingToZero(Careful):
    """Finds zero rows by the sum of their entries."""

    def select(self, x):
        return x[x.sum(axis=1) != 0]


class DropsDuplicateRows(Careful):
    """Counts a repeated row once."""

    def select(self, x):
        return np.unique(super().select(x), axis=0)


class FillsZeroRows(Careful):
    """Adds a tiny constant to zero rows, which gives them a direction and full weight."""

    def select(self, x):
        return np.where(x.any(axis=1, keepdims=True), x, 1e-12)


class ZeroRowGivesStart(Careful):
    """Returns its starting value when a row is zero."""

    def __call__(self, x):
        x = self.read(x)
        return super().__call__(x) if x.any(axis=1).all() else np.eye(x.shape[1])


class Subsamples(Careful):
    """Uses 2,000 evenly spaced rows when there are more."""

    def select(self, x):
        x = super().select(x)
        return x[np.linspace(0, len(x) - 1, min(len(x), 2000)).astype(int)]


class DropsPartialBlock(Careful):
    """Works in blocks of 256 rows and forgets a last, partial one."""

    def select(self, x):
        x = super().select(x)
        return x if len(x) < 256 else x[: len(x) // 256 * 256]


class Jitters(Careful):
    """Breaks ties with fresh relative noise of 1e-5."""

    def __init__(self):
        self.generator = np.random.default_rng(0)

    def select(self, x):
        return super().select(x * (1 + 1e-5 * self.generator.standard_normal(x.shape)))


class FoldsSigns(Careful):
    """Makes each row's first entry positive by multiplying by its sign, which may be zero."""

    def select(self, x):
        return super().select(x * np.sign(x[:, :1]))


class RefusesOneColumn(Careful):
    """Squeezes its input, so that p = 1 looks like the wrong shape."""

    def read(self, x):
        return super().read(np.squeeze(x))


class RefusesFewestRows(Careful):
    """Is off by one in the number of rows it needs, and refuses n = p + 1."""

    def require_enough(self, x):
        super().require_enough(x[1:])


class RefusesSparseColumns(Careful):
    """Refuses a column whose median absolute value is zero."""

    def start(self, x):
        if not np.median(np.abs(x), axis=0).all():
            raise ValueError("a column has no spread")
        return super().start(x)


class RankTestDependsOnUnits(Careful):
    """Tests the rank before scaling the columns, and so refuses mixed units."""

    def start(self, x):
        if np.linalg.matrix_rank(unit_rows(x)) < x.shape[1]:
            raise ValueError("the rows do not span the space")
        return super().start(x)


class SquareDataGivesIdentity(Careful):
    """Returns the identity when n = p."""

    def __call__(self, x):
        n, p = self.finite(self.read(x)).shape
        return np.eye(p) if n == p else super().__call__(x)


class FewestRowsShortcut(Careful):
    """Takes the sample covariance for the closed form at n = p + 1."""

    def estimate(self, x):
        return scatter(x) if len(x) == x.shape[1] + 1 else super().estimate(x)


class HidesRankLoss(Careful):
    """Solves within the span of the rows, like a pseudo-inverse, and returns a singular shape."""

    def estimate(self, x):
        try:
            return super().estimate(x)
        except ValueError:
            _, values, axes = np.linalg.svd(unit_rows(x), full_matrices=False)
            span = axes[values > 1e-12 * values[0]]
            return span.T @ super().estimate(x @ span.conj().T) @ span.conj()
