"""Frozen data sets that several properties share, smallest first, and ways to search for more."""

import functools

import numpy as np
from hypothesis.strategies import SearchStrategy

from tyler_core.linalg import Array
from tyler_properties import families, strategies
from tyler_properties.gate.model import Case, Search
from tyler_properties.gate.settings import Settings

# Its shape is proportional to [[3, 3], [3, 4]].
THREE_POINTS = Case("three-points", np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]]))

FOUR_POINTS = Case("four-points", np.array([[1.0, 0.0], [3.0, 1.0], [1.0, 1.0], [1.0, 2.0]]))

_STAR = np.array([[1.0, 0], [0, 1], [1, 1], [1, -1]])  # Its shape is the identity.

FOUND = "found by search"


def sized(family: str, x: Array, parameter: float | None = None) -> Case:
    return Case(f"{family}-{'x'.join(map(str, x.shape))}", x, parameter=parameter)


def student(n: int, p: int, condition: float = 3.0) -> Case:
    family = "student" if condition == 3 else f"condition-{condition:g}"
    return sized(family, families.elliptical_points(n, p, n + p, condition=condition))


def power_of_ten(exponent: int) -> float:
    """Correctly rounded, which 10.0 ** exponent need not be."""
    return float(f"1e{exponent}")


@functools.cache
def small() -> tuple[Case, ...]:
    """A few easy data sets, for properties that vary something else."""
    return THREE_POINTS, sized("integers", families.integer_points(3, 3)), student(41, 5)


@functools.cache
def ordinary() -> tuple[Case, ...]:
    return (
        *small(),
        Case("one-column", np.array([[2.0], [-3.0], [5.0]])),
        *(sized("simplex", families.integer_points(p)) for p in (1, 2, 3, 4)),
        *(sized("integers", families.integer_points(p, 2, seed=p)) for p in (2, 4, 6)),
        *(sized("repeats", families.repeated_points(p, 2)) for p in (2, 3)),
        *(student(n, p) for n, p in [(9, 1), (8, 2), (17, 3), (64, 8), (129, 13), (200, 30)]),
        *(student(n, p, k) for n, p, k in [(20, 2, 30), (30, 3, 300), (100, 5, 700)]),
        *(sized(f"isotropic-within-{k:g}", _STAR * [1, 1 + k]) for k in (0, 2e-5, 2e-4)),
        sized("gaussian", families.elliptical_points(100, 4, df=None)),
        sized("cauchy", families.elliptical_points(75, 3, df=1.0)),
        sized("positive", np.abs(families.elliptical_points(25, 3))),
        sized("far-from-origin", families.elliptical_points(30, 3) + 100),
    )


@functools.cache
def complex_valued() -> tuple[Case, ...]:
    sizes = [(3, 1), (4, 2), (12, 3), (60, 6), (150, 24)]
    return (
        Case("complex-three-points", np.array([[1, 0], [1, 1j], [1, 1 + 2j]])),
        *(sized("complex", families.elliptical_points(n, p, is_complex=True)) for n, p in sizes),
    )


def searching(data: SearchStrategy[Array]) -> Search:
    """A search over data alone."""
    return lambda settings: data.map(functools.partial(Case, FOUND))


def unique_cases(settings: Settings) -> SearchStrategy[Case]:
    data = strategies.unique_data()
    if settings.complex:
        data |= strategies.unique_data(is_complex=True)
    return data.map(functools.partial(Case, FOUND))
