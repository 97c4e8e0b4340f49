"""The smoke case: one message for a mismatch of conventions, in place of twenty failures."""

from collections.abc import Iterator

import numpy as np

from tyler_core import shape_distance
from tyler_core.linalg import Array, adjoint, unit_diagonal
from tyler_properties import families
from tyler_properties.catalog.cases import sized
from tyler_properties.catalog.common import MismatchError, accepts_dtype, call_as_declared
from tyler_properties.catalog.truth import truth_of
from tyler_properties.catalog.tyler.asking import ask, center_of
from tyler_properties.gate.model import (
    EXACT,
    Case,
    Measurement,
    Property,
    worst,
)
from tyler_properties.gate.settings import CHOICES, Settings
from tyler_properties.gate.trial import Trial
from tyler_properties.targets.calls import Request

# The rival readings of the smoke case are all more than 0.5 apart, so even a loose solver that
# comes within this distance of one is unmistakable.
RECOGNISED_WITHIN = 0.2

_CENTERS = {"origin": "the origin", "mean": "the mean", "median": "the median"}


def smoke_case(*, is_complex: bool = False) -> Case:
    """Skewed and off the origin, so that the origin, the mean and the median all disagree."""
    x = families.elliptical_points(60, 3, seed=1, condition=4, df=None, is_complex=is_complex)
    x[:12] += [24, -12, 6]
    return Case(f"{'complex-' * is_complex}smoke-60x3", np.round(x * [1, 2, 4] + [1, 2, -3], 1))


def _readings(
    returned: Array, x: Array, settings: Settings
) -> Iterator[tuple[Array, Array, MismatchError | None]]:
    """Pairs of matrices that agree if the target follows a convention, the declared one first."""
    for center in sorted(CHOICES["center"], key=lambda name: name != settings.center):
        shape = truth_of(x - center_of(x, center)).matrix
        shape = shape.conj() if settings.conjugate else shape
        if center != settings.center:
            yield (
                returned,
                shape,
                MismatchError(f"it works about {_CENTERS[center]}", center=center),
            )
            continue
        yield returned, shape, None
        yield (
            returned,
            shape.conj(),
            MismatchError(
                "it returns the complex conjugate of the expected matrix",
                conjugate=not settings.conjugate,
            ),
        )
        yield returned, np.linalg.inv(shape), MismatchError("it returns the inverse of the shape")
        yield returned, unit_diagonal(shape)[0], MismatchError("it returns a correlation matrix")
        for product in (returned @ adjoint(returned), adjoint(returned) @ returned):
            yield product, shape, MismatchError("it returns a factor of the shape, not the shape")


def _fits_conventions(trial: Trial, case: Case) -> Measurement:
    """An answer that matches no convention at all is left to the other properties."""
    returned = call_as_declared(trial, Request("fit", {"x": case.x}))
    for first, second, mismatch in _readings(returned, case.x, trial.settings):
        try:
            recognised = shape_distance(first, second) < RECOGNISED_WITHIN
        except ValueError:  # Not a positive definite matrix, so not this reading.
            continue
        if recognised and mismatch:
            raise mismatch
        if recognised:
            break
    return EXACT


def _solves_about_center(trial: Trial, case: Case) -> Measurement:
    rows = case.x - center_of(case.x, trial.settings.center)
    is_whole = np.isrealobj(case.x) and not (case.x % 1).any() and np.abs(case.x).max() < 1e6
    as_integers = ["int64"] * (is_whole and accepts_dtype("int64", trial.runner, trial.settings))
    return worst(
        ask(trial, rows, data=case.x, dtype=dtype).solves_equation()
        for dtype in (None, *as_integers)
    )


def _off_center() -> list[Case]:
    """Every other property puts the centre at the origin, so these must vary it in every way."""

    def shifted(n: int, p: int, *, is_complex: bool = False) -> Array:
        offset = 10.0 * np.arange(1, p + 1) * (1 + 1j if is_complex else 1)
        return np.asarray(families.elliptical_points(n, p, is_complex=is_complex) + offset)

    six = np.array([[1.0, 0], [2, 5], [4, 1], [7, 3], [8, 9], [15, 7]])
    return [
        Case("six-points", six),
        Case("with-the-origin", np.vstack([six, [[0, 0], [3, -2]]])),
        *(sized("shifted", shifted(n, p)) for n, p in [(20, 2), (31, 3), (80, 5), (1200, 4)]),
        *(sized(f"units-{k:g}", shifted(20, 2) * k) for k in (1e-12, 1e-8, 1e12)),
        sized("complex", shifted(20, 2, is_complex=True)),
    ]


CONVENTIONS = Property(
    id="conventions",
    statement="It answers on easy data, with the declared orientation and centre.",
    hint="The call itself is broken, or the target follows a convention that is not declared.",
    measure=_fits_conventions,
    frozen=lambda: [smoke_case(), smoke_case(is_complex=True)],
    reducible=False,
)

PROPERTIES = (
    CONVENTIONS,
    Property(
        id="centering",
        statement="It solves Tyler's equation about the declared mean or coordinatewise median.",
        hint="Is it another kind of centre? If it is estimated with the shape, use kind joint.",
        measure=_solves_about_center,
        frozen=_off_center,
        requires=lambda _, settings: (
            "it works about the origin" if settings.center == "origin" else None
        ),
    ),
)
