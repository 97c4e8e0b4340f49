"""The smoke case: one message for a mismatch of conventions, in place of twenty failures."""

from collections.abc import Iterator

import numpy as np

from tyler_core import shape_distance
from tyler_core.linalg import Array, adjoint, unit_diagonal
from tyler_properties import families
from tyler_properties.catalog.common import MismatchError, call_as_declared
from tyler_properties.catalog.truth import truth_of
from tyler_properties.catalog.tyler.asking import ask, center_of
from tyler_properties.gate.model import (
    EXACT,
    Case,
    Measurement,
    Property,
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
    return ask(trial, rows, data=case.x).solves_equation()


def _off_center() -> list[Case]:
    return [
        Case("six-points", np.array([[1.0, 0], [2, 5], [4, 1], [7, 3], [8, 9], [15, 6]])),
        *(
            Case(f"shifted-{n}x{p}", families.elliptical_points(n, p) + 10.0 * np.arange(1, p + 1))
            for n, p in [(20, 2), (31, 3), (80, 5)]
        ),
    ]


CONVENTIONS = Property(
    id="conventions",
    statement="It answers on easy data, with the declared orientation and centre.",
    hint="The target and its declaration disagree. `tyler init` can work out the conventions.",
    measure=_fits_conventions,
    frozen=lambda: [smoke_case(), smoke_case(is_complex=True)],
    reducible=False,
)

PROPERTIES = (
    CONVENTIONS,
    Property(
        id="centering",
        statement="It solves Tyler's equation about the declared mean or coordinatewise median.",
        hint="Is the centre taken along the wrong axis, or is it another kind of median?",
        measure=_solves_about_center,
        frozen=_off_center,
        requires=lambda _, settings: (
            "it works about the origin" if settings.center == "origin" else None
        ),
    ),
)
