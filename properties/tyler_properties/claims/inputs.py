"""Inputs that meet the papers' hypotheses by construction, each built from a short recipe."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from tyler_core import (
    CompletelyPositiveMap,
    KrausMap,
    VectorMap,
    sample_shape,
    sample_sphere,
    scale_operator,
)
from tyler_core.linalg import Array, hermitian_function, hermitian_part
from tyler_core.sampling import sample_gaussian, sample_unitary

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

Family: TypeAlias = Literal["haar", "weak", "kraus"]

FAMILIES: tuple[Family, ...] = ("haar", "weak", "kraus")


def at_angles(*degrees: float) -> Array:
    """Unit vectors in the plane, exact on the axes."""
    radians = np.radians(degrees)
    rows = np.stack([np.cos(radians), np.sin(radians)], axis=1)
    return np.where(np.abs(rows) < 1e-15, 0.0, rows)


def exponential(hermitian: Array) -> Array:
    return hermitian_function(hermitian, np.exp)


@dataclass(frozen=True)
class Recipe:
    """A few small numbers that determine an input. Each method makes a new random draw.

    The families of maps are `haar` (n random unit vectors), `weak` (two noisy copies of a basis,
    which barely expand) and `kraus` (four Gaussian operators). `level`, from 0 to 99, sets whatever
    size a check asks for with `between`, so that the search can steer it.
    """

    family: Family
    p: int
    extra_rows: int
    is_complex: bool
    level: int
    seed: int

    @classmethod
    def random(cls, rng: np.random.Generator, family: Family, p: int) -> "Recipe":
        """A recipe with n = 4p, for a sweep."""
        is_complex, level, seed = rng.integers([2, 100, 2**31]).tolist()
        return cls(family, p, 3 * p - 1, bool(is_complex), level, seed)

    @cached_property
    def rng(self) -> np.random.Generator:
        return np.random.default_rng([self.seed, self.p, self.extra_rows])

    @property
    def n(self) -> int:
        """How many rows `vectors` has."""
        return self.p + 1 + self.extra_rows

    def between(self, low: float, high: float) -> float:
        """The number that `level` picks on a logarithmic scale."""
        return float(low * (high / low) ** (self.level / 99))

    def gaussian(self, *size: int) -> Array:
        return sample_gaussian(size, rng=self.rng, is_complex=self.is_complex)

    def unitary(self) -> Array:
        return sample_unitary(self.p, rng=self.rng, is_complex=self.is_complex)

    def vectors(self) -> Array:
        return sample_sphere(self.n, self.p, rng=self.rng, is_complex=self.is_complex)

    def shape(self, condition: float) -> Array:
        """A positive definite matrix of trace p."""
        return sample_shape(self.p, condition, rng=self.rng, is_complex=self.is_complex)

    def direction(self) -> Array:
        """A traceless Hermitian matrix of Frobenius norm one."""
        matrix = hermitian_part(self.gaussian(self.p, self.p))
        matrix -= np.trace(matrix) / self.p * np.eye(self.p)
        return np.asarray(matrix / np.linalg.norm(matrix))

    def weak(self, noise: float) -> VectorMap:
        """Two noisy copies of a basis. Once they are balanced, λ is of order noise²."""
        change = noise / self.p**0.5 * self.gaussian(2 * self.p, self.p)
        return VectorMap(np.tile(np.eye(self.p), (2, 1)) + change)

    def map(self) -> CompletelyPositiveMap:
        """A map of the family, not yet balanced."""
        if self.family == "kraus":
            return KrausMap(self.gaussian(4, self.p + self.extra_rows % 4, self.p))
        if self.family == "weak":
            return self.weak(self.rng.uniform(0.05, 0.4))
        return VectorMap(self.vectors())

    def balanced(self) -> CompletelyPositiveMap:
        """A balanced map of the family, with Φ(I) = I."""
        return scale_operator(self.map(), tol=1e-12).balanced

    def factor(self, shape: tuple[int, ...], delta: float) -> Array:
        """A factor F, whole or just its diagonal, with ‖F†F − I‖op = delta."""
        if len(shape) == 1:
            change = self.rng.standard_normal(shape)
            return np.asarray(np.sqrt(1 + delta * change / np.abs(change).max()))
        change = hermitian_part(self.gaussian(*shape))
        return hermitian_function(change, lambda v: np.sqrt(1 + delta * v / np.abs(v).max()))

    def disturbed(self, phi: CompletelyPositiveMap, delta: float) -> CompletelyPositiveMap:
        """The map scaled by factors with L†L and R†R at distance delta from I."""
        return phi.scaled(self.factor((phi.p, phi.p), delta), self.factor(phi.output_shape, delta))

    def nearly_balanced(self, delta: float) -> CompletelyPositiveMap:
        """A balanced map, disturbed by delta."""
        return self.disturbed(self.balanced(), delta)


def recipes(families: tuple[Family, ...] = FAMILIES) -> "SearchStrategy[Recipe]":
    # Integers stay below 100: into wider ranges Hypothesis mixes constants from whatever modules
    # happen to be imported, and the run would depend on them.
    from hypothesis import strategies as st

    return st.builds(
        Recipe,
        family=st.sampled_from(families),
        p=st.integers(2, 5),
        extra_rows=st.integers(0, 8),
        is_complex=st.booleans(),
        level=st.integers(0, 99),
        seed=st.integers(0, 99),
    )
