"""Linear algebra modulo a prime that is small enough for int64 dot products."""

from collections.abc import Iterator
from itertools import count

import numpy as np
from flint import fmpz, nmod_mat

from tyler_certificates.checker.arithmetic import Array, from_flint

_CHUNK = 128


def primes(rng: np.random.Generator) -> Iterator[tuple[int, int]]:
    """Random primes below 2²⁵, each with a square root of −1."""
    while True:
        prime = 4 * int(rng.integers(2**22, 2**23)) + 1
        if fmpz(prime).is_prime():
            powers = (pow(base, (prime - 1) // 4, prime) for base in count(2))
            yield prime, next(root for root in powers if (root * root + 1) % prime == 0)


def reduce(values: Array, prime: int) -> Array:
    """`values % prime`. NumPy vectorises the quotient by a constant, but not the remainder."""
    return np.asarray(values - values // prime * prime)


class Span:
    """The span of some of the points, kept as the linear forms that vanish on it."""

    def __init__(self, points: Array, prime: int) -> None:
        self._points, self._prime = points, prime
        self._forms = np.eye(points.shape[1], dtype=np.int64)
        self.members: list[int] = []

    def contains(self, indices: Array) -> Array:
        values = reduce(self._points[indices] @ self._forms.T, self._prime)
        return np.asarray(~values.any(axis=1))

    def closure(self) -> Array:
        """All the points in the span."""
        return np.flatnonzero(self.contains(np.arange(len(self._points))))

    def coordinates(self, indices: Array) -> Array:
        """In the basis of the members, which must span everything."""
        inverse = nmod_mat(self._points[self.members].tolist(), self._prime).inv()
        return reduce(self._points[indices] @ from_flint(inverse).astype(np.int64), self._prime)

    def grow(self, candidates: Array) -> Iterator[int]:
        """Add, and yield, each candidate that enlarges the span."""
        start = 0
        while start < len(candidates) and len(self._forms):
            chunk = candidates[start : start + (_CHUNK if start else 1)]
            outside = np.flatnonzero(~self.contains(chunk))
            start += outside[0] + 1 if len(outside) else len(chunk)
            if len(outside):
                self._add(int(chunk[outside[0]]))
                yield self.members[-1]

    def extend(self, candidates: Array) -> int:
        """Take in all the candidates, and return the dimension."""
        list(self.grow(candidates))
        return len(self.members)

    def _add(self, point: int) -> None:
        values = self._forms @ self._points[point] % self._prime
        pivot = values.argmax()
        forms = values[pivot] * self._forms - np.outer(values, self._forms[pivot])
        self._forms = reduce(forms[np.arange(len(forms)) != pivot], self._prime)
        self.members.append(point)
