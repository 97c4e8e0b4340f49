"""Correct implementations of Tyler's estimator in different styles, sharing no code with the gate.

Each takes samples in rows, works about the origin and refuses by raising. All are accurate on
ordinary data; only `Careful` can be trusted on data that has no estimator.
"""

import numpy as np
from scipy import linalg
from scipy.sparse.linalg import LinearOperator, cg

# At a rate of 0.98 the residual falls by 1e-11 in 1,250 steps; the rest is for a poor start.
MAX_STEPS = 3000
# Iterations on the dense matrix stall near u·cond(A)², so they cannot ask for much less.
TOLERANCE = 1e-7


def unit_rows(x):
    x = x / np.abs(x).max(axis=1, keepdims=True)  # so that the squares cannot overflow
    return x / np.linalg.norm(x, axis=1, keepdims=True)


def scatter(z):
    """Return (p/n) Σ z z†, which is the identity when unit rows z are whitened by the answer."""
    n, p = z.shape
    return (p / n) * z.T @ z.conj()


def from_identity(matrix):
    return np.linalg.norm(matrix - np.eye(len(matrix)))


def column_units(x):
    """Return the scale of each column, whatever the lengths of the rows and the zeros in them."""
    present = (x != 0).astype(float)
    if not present.any(axis=0).all():
        raise ValueError("a column is zero")
    # Fit log|x| by a row effect plus a column effect, over the entries that are not zero.
    logs = np.log(np.where(x != 0, np.abs(x), 1))
    shares = present / present.sum(axis=1, keepdims=True)
    laplacian = np.diag(present.sum(axis=0)) - present.T @ shares
    effects = np.linalg.lstsq(laplacian, logs.sum(axis=0) - logs.sum(axis=1) @ shares, 1e-10)[0]
    units = np.exp(effects - effects.max())
    # A tiny entry drags that fit; the iteration restricted to diagonal matrices repairs it.
    z = unit_rows(unit_rows(x) / units)
    for _ in range(100):
        loads = np.linalg.norm(z, axis=0)
        if loads.max() < 2 * loads.min():
            break
        units, z = units * loads / loads.max(), unit_rows(z / loads)
    return units / units.max()


def standardise(x):
    """Return unit rows with columns of like size, and the matrix that restores a shape's units."""
    x = np.asarray_chkfinite(x, dtype=float)
    x = x[x.any(axis=1)]
    units = column_units(x)
    return unit_rows(x / units), np.outer(units, units)


def textbook(x):
    x, units = standardise(x)
    n, p = x.shape
    shape = np.eye(p)
    for _ in range(MAX_STEPS):
        inverse = np.linalg.inv(shape)
        distances = np.sum(x @ inverse * x, axis=1)
        updated = (p / n) * (x.T / distances) @ x
        change = inverse @ (updated - shape)
        if abs(np.sum(change * change.T)) < TOLERANCE**2:
            return units * (updated + updated.T) / 2
        shape = p * updated / np.trace(updated)
    raise RuntimeError("no convergence")


def cholesky(x):
    x, units = standardise(x)
    shape = scatter(x)
    for _ in range(MAX_STEPS):
        whitened = linalg.solve_triangular(np.linalg.cholesky(shape), x.T, lower=True).T
        lengths = np.linalg.norm(whitened, axis=1, keepdims=True)
        if from_identity(scatter(whitened / lengths)) < TOLERANCE:
            return units * shape / shape[0, 0]
        shape = scatter(x / lengths)
    raise np.linalg.LinAlgError("no convergence")


def repeated_whitening(x):
    z, units = standardise(x)
    colouring = np.eye(z.shape[1])
    for _ in range(MAX_STEPS):
        values, vectors = np.linalg.eigh(scatter(z))
        if values[0] < 1e-15:
            raise ValueError("the rows do not span the space")
        if values[-1] - values[0] < 1e-10:
            return units * (colouring @ colouring.T)
        z = unit_rows(z @ vectors / np.sqrt(values))
        colouring = colouring @ vectors * np.sqrt(values / values[-1])
    raise ValueError("no convergence")


def qr_factor(x):
    z, units = standardise(x)
    n, p = z.shape
    factor = np.eye(p)
    for _ in range(MAX_STEPS):
        q, r = np.linalg.qr(z * np.sqrt(p / n))
        factor = r @ factor
        if from_identity(r.T @ r) < 1e-10:
            return units * (factor.T @ factor)
        z = unit_rows(q)
    raise ArithmeticError("no convergence")


def equal_leverages(x):
    """Reweight the rows until all have leverage p/n; no p × p iterate is ever formed."""
    x, units = standardise(x)
    n, p = x.shape
    weights = np.ones((n, 1))
    for _ in range(MAX_STEPS):
        basis = np.linalg.svd(weights * x, full_matrices=False)[0]
        ratios = np.linalg.norm(basis, axis=1, keepdims=True) * np.sqrt(n / p)
        if np.abs(ratios - 1).max() < 1e-9:
            return units * scatter(weights * x)
        weights = np.asarray_chkfinite(weights / ratios)
        weights /= weights.max()
    raise RuntimeError("the leverages did not level out")


def newton_direction(z):
    n, p = z.shape
    moment = scatter(z)
    gradient = moment - np.eye(p)
    damping = from_identity(moment)  # keeps early steps short, and vanishes at the answer

    def hessian(flat):
        h = flat.reshape(p, p)
        curvature = (moment @ h + h @ moment) / 2 - (p / n) * (z.T * np.sum(z @ h * z, axis=1)) @ z
        return (curvature + damping * h).ravel()

    operator = LinearOperator((p * p, p * p), hessian, dtype=float)
    return cg(operator, gradient.ravel(), rtol=1e-3, maxiter=30)[0].reshape(p, p)


def geodesic_newton(x):
    z, units = standardise(x)
    z, r = np.linalg.qr(z)
    factor = r.T
    for _ in range(200):
        z = unit_rows(z)
        if from_identity(scatter(z)) < 1e-10:
            return units * (factor @ factor.T)
        direction = newton_direction(z)
        z, factor = z @ linalg.expm(-direction / 2).T, factor @ linalg.expm(direction / 2)
    raise RuntimeError("no convergence")


def unit_determinant(x):
    x, units = standardise(x)
    p = x.shape[1]
    shape = np.eye(p)
    for _ in range(MAX_STEPS):
        distances = np.einsum("ij,ji->i", x, linalg.cho_solve(linalg.cho_factor(shape), x.T))
        previous, shape = shape, scatter(x / np.sqrt(distances)[:, None])
        shape /= np.exp(np.linalg.slogdet(shape)[1] / p)
        if np.linalg.norm(linalg.eigvalsh(shape, previous) - 1) < TOLERANCE:
            return shape * (units / np.exp(np.log(np.diag(units)).mean()))
    raise ValueError("no convergence")


class Careful:
    """Return the estimator of real or complex rows, at trace p, or raise.

    It works in small stages so that a faulty implementation can replace just one. Throughout, the
    shape is factor @ factor† and z holds the rows, whitened by that factor, at unit length.
    """

    tolerance = 1e-11

    def __call__(self, x):
        with np.errstate(all="ignore"):
            x = self.select(self.finite(self.read(x)))
            self.require_enough(x)
            return self.normalise(self.estimate(x))

    def read(self, x):
        x = np.array(x, dtype=complex if np.iscomplexobj(x) else float)
        if x.ndim != 2 or x.size == 0:
            raise ValueError(f"expected samples in rows, got shape {x.shape}")
        return x

    def finite(self, x):
        return np.asarray_chkfinite(x)

    def select(self, x):
        return x[x.any(axis=1)]

    def require_enough(self, x):
        n, p = x.shape
        if n <= p and (n, p) != (1, 1):
            raise ValueError(f"{n} rows are too few in dimension {p}")

    def estimate(self, x):
        z, factor = self.iterate(*self.start(x))
        self.require_faithful(x, z, factor)
        self.require_unique(z)
        return self.assemble(factor)

    def start(self, x):
        units = column_units(x)
        return unit_rows(unit_rows(x) / units), np.diag(units)

    def iterate(self, z, factor):
        for _ in range(self.step_limit(*z.shape)):
            moment = self.moment(z, factor)
            moment = moment * (len(moment) / np.trace(moment).real)
            if self.converged(moment, factor):
                return z, factor
            root = np.linalg.cholesky(moment)
            z, factor = unit_rows(z @ np.linalg.inv(root).T), factor @ root
            factor /= np.abs(factor).max()
            if self.collapsed(factor):
                return self.collapse(z, factor)
        return self.run_out(z, factor)

    def step_limit(self, n, p):
        """Allow large inputs fewer steps, so that a refusal takes seconds at most."""
        return int(np.clip(1e10 / (n * p * p), 100, MAX_STEPS))

    def moment(self, z, factor):
        return scatter(z)

    def converged(self, moment, factor):
        return from_identity(moment) < self.tolerance

    def collapsed(self, factor):
        """Stop well before rounding can lift rows out of an overfull subspace."""
        pivots = np.abs(np.diag(factor)) / np.abs(factor).max(axis=1)
        return not pivots.min() > 1e-7

    def collapse(self, z, factor):
        raise ValueError("too many rows lie in a subspace")

    def run_out(self, z, factor):
        raise ValueError("no convergence: the data is on or near the boundary of existence")

    def require_faithful(self, x, z, factor):
        """Refuse if rounding has carried z away from the data, to a problem with an answer."""
        afresh = unit_rows(linalg.solve_triangular(factor, unit_rows(x).T, lower=True).T)
        if not np.linalg.norm(afresh - z, axis=1).max() < 1e-8:
            raise ValueError("too many rows lie in a subspace, to within rounding")

    def require_unique(self, z):
        """Refuse rows that split into two nearly orthogonal groups.

        If a subspace holds its full share of the rows, a residual r forces the cosine between any
        row inside it and any row outside below sqrt(n r).
        """
        threshold = np.sqrt(len(z) * Careful.tolerance)
        reached, rest = z[:1], z[1:]
        while len(rest):
            linked = (np.abs(rest @ reached.conj().T) > threshold).any(axis=1)
            if not linked.any():
                raise ValueError("no unique estimator: a subspace holds its full share of the rows")
            reached, rest = rest[linked], rest[~linked]

    def assemble(self, factor):
        """Multiply out, and refuse if rounding or underflow costs half of the promised 1e-6."""
        shape = factor @ factor.conj().T
        shape = (shape + shape.conj().T) / 2
        stored = linalg.solve_triangular(factor, np.linalg.cholesky(shape), lower=True)
        if not from_identity(stored @ stored.conj().T) < 5e-7:
            raise ValueError("the estimator is too ill-conditioned to store as a matrix")
        return shape

    def normalise(self, shape):
        return shape * (len(shape) / np.trace(shape).real)


CORRECT = {
    "textbook": textbook,
    "cholesky": cholesky,
    "repeated-whitening": repeated_whitening,
    "qr-factor": qr_factor,
    "equal-leverages": equal_leverages,
    "geodesic-newton": geodesic_newton,
    "unit-determinant": unit_determinant,
    "careful": Careful(),
}
