"""Answers found without the solver: by brute force over integers, and to 60 digits."""

import itertools
import json
from pathlib import Path

import mpmath
import numpy as np
from flint import fmpz_mat

DATA = Path(__file__).parents[1] / "data"
DIGITS = 60


def load_cases(name):
    return json.loads((DATA / name).read_text())


def load_table(name):
    return np.loadtxt(DATA / name, delimiter=",", skiprows=1)


def exact_rank(rows):
    return fmpz_mat([[int(entry) for entry in row] for row in rows]).rank()


def has_unique_estimator(x):
    """Try every subspace that the nonzero rows of an integer matrix span."""
    rows = [row for row in np.asarray(x).tolist() if any(row)]
    n, p = len(rows), len(x[0])
    if n == 0 or exact_rank(rows) < p:
        return False
    for k in range(1, p):
        for basis in itertools.combinations(set(map(tuple, rows)), k):
            if exact_rank(basis) == k:
                inside = sum(exact_rank([*basis, row]) == k for row in rows)
                if inside * p >= k * n:
                    return False
    return True


def small_configuration(rng):
    """Sparse small integers with repeats, so that crowded subspaces are common."""
    p = rng.integers(2, 5)
    n = rng.choice([rng.integers(p + 1, 11), 2 * p, 3 * p])
    x = rng.integers(-2, 3, (n, p)) * (rng.random((n, p)) < rng.choice([0.45, 0.7, 1]))
    if rng.random() < 0.3:
        k = rng.integers(1, p)
        x[: k * n // p, k:] = 0
        x[k * n // p :, : k * rng.integers(2)] = 0
    if rng.random() < 0.5:
        lower, upper = rng.integers(-2, 3, (2, p, p))
        x = (
            x
            @ (np.tril(lower, -1) + np.eye(p, dtype=int))
            @ (np.triu(upper, 1) + np.eye(p, dtype=int))
        )
    return rng.permutation(x)


def crowded_data(n, p, dimension, inside, rng):
    """Gaussian rows, the first `inside` of them in a coordinate subspace."""
    x = rng.standard_normal((n, p))
    x[:inside, dimension:] = 0
    return x


def mixing(p, condition, rng, is_complex=False):
    """A matrix with the given condition number and random singular vectors."""
    raw = rng.standard_normal((2, p, p)) + (
        1j * rng.standard_normal((2, p, p)) if is_complex else 0
    )
    left, right = np.linalg.qr(raw).Q
    return left * np.geomspace(1, 1 / condition, p) @ right


def exact_error(x, factor):
    """The distance of factor · factor† from Tyler's shape for these very floats, and the gap.

    Whitening and residuals are computed to 60 digits. Corrections come from the dense Jacobian in
    double precision, which affects how fast the residual falls below 1e-40 but not where.
    """
    n, p = x.shape
    with mpmath.workdps(DIGITS):
        whitened = _to_mp(x) @ _inverse(_to_mp(factor)).T
        moved = _to_mp(np.eye(p))
        for _ in range(60):
            squares = (whitened * whitened.conj()).sum(axis=1)
            z = whitened / np.array([mpmath.sqrt(s.real) for s in squares])[:, None]
            error = (z.T @ z.conj() * p / n - np.eye(p)).astype(complex)
            outer = np.einsum("ij,ik->ijk", z.astype(complex), z.astype(complex).conj()).reshape(
                n, -1
            )
            flat = np.eye(p).ravel()
            hessian = np.eye(p * p) - p / n * outer.T @ outer.conj() + np.outer(flat, flat) / p
            if np.linalg.norm(error) < 1e-40:
                logs = 2 * np.log(np.linalg.svd(moved.astype(complex), compute_uv=False))
                return np.linalg.norm(logs - logs.mean()), np.linalg.eigvalsh(hessian)[0]
            step = np.linalg.solve(hessian, error.ravel()).reshape(p, p)
            change = _to_mp(np.eye(p)) - _to_mp((step if np.iscomplexobj(x) else step.real) / 2)
            whitened, moved = whitened @ change.T, change @ moved
    raise AssertionError("the factor is too far from a solution to be refined")


def _to_mp(array):
    return np.frompyfunc(mpmath.mpmathify, 1, 1)(np.asarray(array) * 1.0)


def _inverse(matrix):
    # Without its units, so that mpmath does not call it singular.
    units = np.abs(matrix).max(axis=1)
    scaled = mpmath.matrix((matrix / units[:, None]).tolist())
    return np.array(mpmath.inverse(scaled).tolist()) / units


def textbook_tyler(x, weights=None, steps=2000):
    """The plain iteration as a textbook gives it, at trace p. For benign data only."""
    n, p = x.shape
    weights = np.ones(n) if weights is None else weights
    shape = np.eye(p)
    for _ in range(steps):
        forms = np.einsum("ij,jk,ik->i", x.conj(), np.linalg.inv(shape), x).real
        shape = (x.T * (weights / forms)) @ x.conj()
        shape *= p / np.trace(shape).real
    return shape


def heavy_tailed(size, rng, is_complex=False):
    """Student t rows in random, well-conditioned coordinates."""
    x = rng.standard_normal(size) + (1j * rng.standard_normal(size) if is_complex else 0)
    return x / np.sqrt(rng.chisquare(3, (*size[:-1], 1))) @ mixing(size[-1], 10, rng, is_complex)
