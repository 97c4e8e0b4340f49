"""What Franks and Moitra (2020) prove about one step, for targets that expose one."""

import itertools

import numpy as np

from tyler_core import capacity_objective, factor_distance, tyler_iterates, whitened_residual
from tyler_core.linalg import Array, adjoint, hermitian_part
from tyler_properties import families
from tyler_properties.catalog import cases
from tyler_properties.catalog.answers import definite_factor, in_convention
from tyler_properties.catalog.truth import Truth, require_resolvable, truth_of
from tyler_properties.catalog.tyler.asking import about_origin, centering_floor, request_for
from tyler_properties.gate.model import (
    EXACT,
    Case,
    Measurement,
    NotJudgedError,
    Property,
    RefusalError,
    worst,
)
from tyler_properties.gate.settings import Settings
from tyler_properties.gate.trial import Trial, require_arrays
from tyler_properties.targets.calls import Request, Runner

_STEPS = 4  # from each starting point

# The rate is measured from this distance, where second-order terms are a thousandth of the first.
_CLOSE = 1e-3
_EXPANDER_GAP = 0.1

# A step is a formula, so a loose declared accuracy does not excuse it beyond single precision.
_STEP_ACCURACY = 1e-6


def _step(trial: Trial, x: Array, shape: Array) -> Array:
    settings = trial.settings
    arguments = {**request_for(x, settings).arguments, "shape": in_convention(shape, settings)}
    reply = trial.send(Request("step", arguments))
    if how := trial.refusal(reply):
        raise RefusalError(how)
    (stepped,) = require_arrays(reply, shape.shape)
    definite_factor(stepped)
    return hermitian_part(in_convention(stepped, settings))


def _noise(trial: Trial, x: Array, truth: Truth) -> float:
    """How far from Tyler's step a faithful one may land."""
    if truth.hardship is not None:
        raise NotJudgedError(f"steps are not judged on {truth.hardship}")
    centering = centering_floor(about_origin(x, trial.settings), x, truth, trial.settings.center)
    floor = require_resolvable(truth.floor + centering)
    return min(trial.settings.accuracy, _STEP_ACCURACY) + floor


def _displaced(truth: Truth, condition: float) -> Array:
    """A shape whose factor differs from the solution's by a map with this condition number."""
    is_complex = np.iscomplexobj(truth.factor)
    moved = truth.factor @ families.mixing_map(len(truth.factor), condition, is_complex=is_complex)
    return hermitian_part(moved @ adjoint(moved))


def _objective(x: Array, truth: Truth, shape: Array) -> float:
    """f up to a constant, in the coordinates of the solution, where inverting loses nothing."""
    whitening = np.linalg.inv(truth.factor)
    relative = hermitian_part(whitening @ shape @ adjoint(whitening))
    return capacity_objective(x @ whitening.T, hermitian_part(np.linalg.inv(relative)))


def _decreases_capacity(trial: Trial, case: Case) -> Measurement:
    """Lemma 4.2. A step that is off by δ changes f by at most about g·δ, and g is at most p."""
    truth = truth_of(case.x)
    noise = _noise(trial, case.x, truth)
    measurements = []
    for condition in (1.5, 10):
        shape = _displaced(truth, condition)
        for _ in range(_STEPS):
            gradient, stepped = whitened_residual(case.x, shape), _step(trial, case.x, shape)
            try:
                fall = _objective(case.x, truth, shape) - _objective(case.x, truth, stepped)
            except ValueError:  # The step is singular in the coordinates of the solution.
                fall = -np.inf
            slack = noise * (gradient + noise) + truth.floor
            if fall < -slack:
                return Measurement("the rise of the objective in one step", -fall, slack)
            promised = gradient**2 / 6 if gradient <= 1 else 0.0
            what = "g²/6 over the fall of the objective in one step"
            measurements.append(Measurement(what, float(np.divide(promised, fall + slack)), 1.0))
            shape = stepped
    return worst(measurements)


def _converges_linearly(trial: Trial, case: Case) -> Measurement:
    """Near the solution a step takes distance d to at most σ²d + d², plus higher terms."""
    truth = truth_of(case.x)
    noise = _noise(trial, case.x, truth)
    if truth.gap < _EXPANDER_GAP or case.x.shape[1] == 1:
        raise NotJudgedError("the data are not an expander")

    def distance(shape: Array) -> float:
        return factor_distance(definite_factor(shape)[0], truth.factor)

    # Tyler's own steps lead in along the slowest direction, where the bound is tight.
    iterates = tyler_iterates(case.x, _displaced(truth, 3))
    shape = next(s for s in itertools.islice(iterates, 1000) if distance(s) <= _CLOSE)
    measurements = [EXACT]
    for _ in range(_STEPS):
        before = distance(shape)
        if before < 100 * noise:
            break
        shape = _step(trial, case.x, shape)
        allowance = 1 - truth.gap + 2 * before + noise / before
        what = f"with σ² = {1 - truth.gap:.3f}, the share of the distance left after a step"
        measurements.append(Measurement(what, distance(shape) / before, allowance))
        if measurements[-1].ratio > 1:
            break
    if len(measurements) == 1:
        raise NotJudgedError("rounding would hide the rate")
    return worst(measurements)


def _requires_step(runner: Runner, _: Settings) -> str | None:
    return None if "step" in runner.functions else "no step hook is declared"


def _step_cases() -> list[Case]:
    return [
        *cases.small(),
        cases.student(100, 10),
        cases.student(30, 3, 30),
        *cases.complex_valued(),
    ]


PROPERTIES = (
    Property(
        id="capacity-decrease",
        statement="A step never raises the objective, and lowers it by g²/6 or more if g ≤ 1.",
        hint="Is the step damped, over-relaxed or regularised, or does it ignore its start?",
        measure=_decreases_capacity,
        frozen=_step_cases,
        search=cases.unique_cases,
        requires=_requires_step,
    ),
    Property(
        id="linear-convergence",
        statement="On an expander, a step shrinks the distance by the factor σ² or better.",
        hint="Is the step damped, over-relaxed or regularised, or does it ignore its start?",
        measure=_converges_linearly,
        frozen=_step_cases,
        search=cases.unique_cases,
        requires=_requires_step,
    ),
)
