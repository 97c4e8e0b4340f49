"""Seeded data whose verdict is known from how it is built."""

import numpy as np


def hidden(x, rng):
    """The same verdict, in shuffled order and under an integer map of determinant one."""
    p = x.shape[1]
    upper, lower = (
        np.triu(rng.integers(-1, 2, (p, p)), 1) + np.eye(p, dtype=int) for _ in range(2)
    )
    return rng.permutation(x) @ upper @ lower.T


def generic(n, p, rng):
    return rng.integers(-(10**6), 10**6, (n, p))


def planted(n, p, dimension, count, rng, *, split=False):
    """`count` rows in a subspace. With `split`, the others lie in a complement."""
    x = generic(n, p, rng)
    x[:count, dimension:] = 0
    if split:
        x[count:, :dimension] = 0
    return hidden(x, rng)


def flag(n, p, rng):
    """A tight subspace of every dimension, and n mod p further rows in general position."""
    x = generic(n, p, rng)
    x[np.arange(n)[:, None] // (n // p) < np.arange(p)] = 0
    return hidden(x, rng)


def rounded_subspace(n, p, dimension, count, rng, *, noise=0.0):
    """Rows that are in a subspace but for `noise` and the rounding of a rotation."""
    x = rng.standard_normal((n, p))
    x[:count, dimension:] *= noise
    return x @ np.linalg.qr(rng.standard_normal((p, p))).Q


def gaussian(shape, rng, *, is_complex=False):
    x = rng.standard_normal(shape)
    return x + 1j * rng.standard_normal(shape) if is_complex else x
