"""Ask the target for Tyler's estimator, in the target's own conventions."""

import functools

import numpy as np

from tyler_core import whitened_residual
from tyler_core.linalg import UNIT_ROUNDOFF, Array
from tyler_properties.catalog.answers import Answer, Question, oriented, pose
from tyler_properties.catalog.truth import ROUNDING_MARGIN, Truth, require_resolvable, truth_of
from tyler_properties.gate.settings import Settings
from tyler_properties.gate.trial import Trial
from tyler_properties.targets.calls import Request

_EXACT_SUMS_BELOW = 2.0**40


def about_origin(rows: Array, settings: Settings) -> Array:
    """Data that the target, after its own centring, sees as these rows.

    Adding the negative of each row puts the mean and the median at the origin, and changes
    neither the estimator nor whether it exists.
    """
    return rows if settings.center == "origin" else np.vstack([rows, 0 - rows])


def center_of(x: Array, center: str) -> Array:
    if center == "median":
        imaginary = 1j * np.median(x.imag, axis=0) if np.iscomplexobj(x) else 0
        return np.asarray(np.median(x.real, axis=0) + imaginary)
    return np.asarray(x.mean(axis=0)) if center == "mean" else np.zeros(x.shape[1])


def request_for(rows: Array, settings: Settings) -> Request:
    return Request("fit", {"x": oriented(about_origin(rows, settings), settings)})


def centering_floor(
    data: Array, rows: Array, truth: Truth, center: str, roundoff: float = UNIT_ROUNDOFF
) -> float:
    """What the target's rounding of the centre can add to the residual."""
    location = center_of(data, center)
    exact_sums = np.abs(data).sum() < _EXACT_SUMS_BELOW and not location.any()
    if center == "mean" and not (exact_sums and (data == np.round(data)).all()):
        error = ROUNDING_MARGIN * roundoff * np.abs(data).max(axis=0)
    else:
        error, rows = roundoff * np.abs(location), rows[rows.any(axis=1)]
    return truth.turning_floor(rows, error)


def ask(
    trial: Trial,
    rows: Array,
    *,
    data: Array | None = None,
    function: str = "fit",
    dtype: str | None = None,
    layout: str = "C",
    hardship: str | None = None,
) -> Answer:
    """The target's estimator of `rows` about the origin.

    If `data` is given, that is what the target gets, and `rows` are those data about their centre.
    """
    settings = trial.settings
    data = about_origin(rows, settings) if data is None else data
    sent = oriented(data, settings).astype(dtype or data.dtype)
    truth = truth_of(rows)
    roundoff = 2.0**-24 if dtype == "float32" else UNIT_ROUNDOFF
    floor = truth.floor * roundoff / UNIT_ROUNDOFF + centering_floor(
        data, rows, truth, settings.center, roundoff
    )
    question = Question(
        Request(function, {"x": sent}, layout=layout),
        truth,
        functools.partial(whitened_residual, rows),
        require_resolvable(floor),
        hardship or truth.hardship,
        rows,
    )
    return pose(trial, question)
