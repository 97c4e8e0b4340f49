"""Values to 50 digits, straight from the definitions. Nothing here uses the project."""

import functools

import mpmath
import numpy as np
from mpmath import mp


def contains(bracket, value):
    """The slack is the reference's own error, after a square root near zero."""
    with mpmath.workdps(60):
        slack = mp.mpf(10) ** -25
        return bracket.lower - slack <= value <= bracket.upper + slack


def precise(function):
    @functools.wraps(function)
    def wrapped(*args, **kwargs):
        with mpmath.workdps(max(mp.dps, 60)):
            return function(*args, **kwargs)

    return wrapped


def to_mp(array):
    return np.frompyfunc(mpmath.mpmathify, 1, 1)(np.asarray(array, dtype=object))


def _conjugate(array):
    return np.frompyfunc(mpmath.conj, 1, 1)(array)


def _eigenvalues(matrix):
    return sorted(mp.eigh(mp.matrix(matrix.tolist()), eigvals_only=True), reverse=True)


def _inverse(matrix):
    return np.array(mp.inverse(mp.matrix(matrix.tolist())).tolist())


def _cholesky(matrix):
    matrix = (matrix + _conjugate(matrix).T) / 2
    return np.array(mp.cholesky(mp.matrix(matrix.tolist()), tol=0).tolist())


def _hermitian_basis(p, *, is_complex=True):
    basis = []
    for a in range(p):
        for b in range(p if is_complex else a + 1):
            matrix = to_mp(np.zeros((p, p)))
            matrix[a, b] = mp.one if a == b else (1 if a > b else 1j) / mp.sqrt(2)
            matrix[b, a] = mp.conj(matrix[a, b])
            basis.append(matrix)
    return np.array(basis)


def _singular_values(images):
    flat = np.array([image.ravel() for image in images])
    return [mp.sqrt(max(value, 0)) for value in _eigenvalues(_conjugate(flat) @ flat.T)] + [0]


def _map_values(apply, output, dual, n):
    """σ, the second singular value and ε, from Φ, the spectrum of Φ(I), and Φ*(I)."""
    p, size = len(dual), sum(output)
    basis, one = _hermitian_basis(p), to_mp(np.eye(p))
    traceless = [matrix - one * matrix.trace() / p for matrix in basis]
    scale = mp.sqrt(n * p) / size
    spectra = [n * value for value in output] + [p * value for value in _eigenvalues(dual)]
    return (
        _singular_values(map(apply, traceless))[0] * scale,
        _singular_values(map(apply, basis))[1] * scale,
        max(abs(value / size - 1) for value in spectra),
    )


def _forms(rows, matrix):
    return np.frompyfunc(mp.re, 1, 1)((_conjugate(rows) @ matrix * rows).sum(axis=1))


@precise
def unit(x):
    rows = to_mp(x)
    return rows / np.frompyfunc(mp.sqrt, 1, 1)(_forms(rows, np.eye(rows.shape[1])))[:, None]


@precise
def vector_values(x):
    rows = to_mp(x)
    apply = functools.partial(_forms, rows)
    return _map_values(apply, apply(np.eye(rows.shape[1])), rows.T @ _conjugate(rows), len(rows))


@precise
def kraus_values(operators):
    operators = to_mp(operators)
    _, n, p = operators.shape

    def apply(matrix):
        return sum(a @ matrix @ _conjugate(a).T for a in operators)

    dual = sum(_conjugate(a).T @ a for a in operators)
    return _map_values(apply, _eigenvalues(apply(np.eye(p))), dual, n)


@precise
def whitened(x, shape):
    return unit(to_mp(x) @ _inverse(_cholesky(shape)).T)


@precise
def tyler_shape(x):
    """Damped Newton steps on the defining equation, from the second moment."""
    rows = unit(x)
    n, p = rows.shape
    basis, one = _hermitian_basis(p, is_complex=np.iscomplexobj(x)), to_mp(np.eye(p))
    factor = _cholesky(rows.T @ _conjugate(rows))
    traces = np.array([matrix.trace().real for matrix in basis])
    for _ in range(300):
        z = unit(rows @ _inverse(factor).T)
        forms = np.array([_forms(z, matrix) for matrix in basis])
        gradient = forms.sum(axis=1) * p / n - traces
        if mp.norm(gradient.tolist()) < mp.mpf(10) ** -45:
            return factor @ _conjugate(factor).T
        moment = z.T @ _conjugate(z)
        second = np.array([[(moment @ a @ b).trace().real for a in basis] for b in basis])
        hessian = (second - forms @ forms.T) * p / n + np.outer(traces, traces)
        step = _inverse(hessian) @ gradient
        step = step / max(1, 1.5 * mp.norm(step.tolist()))
        factor = factor @ _cholesky(one + np.tensordot(step, basis, 1))
    raise AssertionError("the reference did not converge")


@precise
def distance(candidate, shape):
    inverse, matrix = _inverse(_cholesky(shape)), to_mp(candidate)
    relative = inverse @ (matrix + _conjugate(matrix).T) @ _conjugate(inverse).T
    logs = np.array([mp.log(value) for value in _eigenvalues(relative)])
    return mp.norm((logs - logs.mean()).tolist())


@precise
def log_capacity(x, shape):
    logs = np.frompyfunc(mp.log, 1, 1)(_forms(to_mp(x), _inverse(shape)))
    return len(shape) * logs.mean() + mp.log(abs(mp.det(mp.matrix(shape.tolist()))))


@precise
def signature(x, weights):
    rows, shares = to_mp(x), to_mp(weights)
    shares = shares / shares.sum()
    y = rows @ _inverse(_cholesky((rows.T * shares) @ _conjugate(rows))).T
    scores = np.array([_forms(y, a) - a.trace().real for a in _hermitian_basis(rows.shape[1])])
    return _eigenvalues((scores * shares) @ scores.T)[0]
