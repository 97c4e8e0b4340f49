"""The scale of the answer, which every other property ignores."""

import math

import numpy as np

from tyler_core.geometry import factor_log_ratios
from tyler_properties import families
from tyler_properties.catalog import cases
from tyler_properties.catalog.answers import Answer
from tyler_properties.catalog.cases import sized, student
from tyler_properties.catalog.tyler.asking import ask
from tyler_properties.gate.model import Case, Measurement, Property, Requirement
from tyler_properties.gate.settings import Settings
from tyler_properties.gate.trial import Trial
from tyler_properties.targets.calls import Runner

# The scale that matches the median of the squared distances is the least efficient in common
# use. Its relative standard error is at most 2.4/√n for p >= 2, and 6 of those are allowed.
_SCALE_ERRORS = 6 * 2.4


def _requires(*names: str) -> Requirement:
    """Either the declared normalisation, or a further function that an adapter offers for it."""

    def reason(runner: Runner, settings: Settings) -> str | None:
        offered = settings.normalization in names or names[0] in runner.functions
        return None if offered else f"normalization is not declared as {' or '.join(names)}"

    return reason


def _ask_normalized(trial: Trial, case: Case, hook: str) -> Answer:
    return ask(trial, case.x, function=hook if hook in trial.runner.functions else "fit")


def _has_trace(trial: Trial, case: Case) -> Measurement:
    answer = _ask_normalized(trial, case, "trace")
    trace = 1 if trial.settings.normalization == "unit-trace" else len(answer.matrix)
    error = abs(float(np.trace(answer.matrix).real) / trace - 1)
    return Measurement(f"|trace / {trace} - 1|", error, answer.allowance)


def _has_unit_determinant(trial: Trial, case: Case) -> Measurement:
    answer = _ask_normalized(trial, case, "det")
    error = abs(2 * float(np.log(np.diagonal(answer.factor).real).mean()))
    return Measurement("|log det| / p", error, answer.allowance)


def _has_gaussian_scale(trial: Trial, case: Case) -> Measurement:
    assert case.per_column is not None
    answer = _ask_normalized(trial, case, "normal")
    error = abs(float(factor_log_ratios(answer.factor, case.per_column).mean()))
    allowance = _SCALE_ERRORS / math.sqrt(len(case.x))
    return Measurement("the log of its scale against the true covariance", error, allowance)


def _scaled_cases() -> list[Case]:
    base = cases.small()[2].x
    return [
        *cases.ordinary()[:12],
        *cases.complex_valued()[:3],
        student(20, 2, 300),
        *(sized(f"units-{k:g}", base * k) for k in (1e-12, 1e12)),
        sized("zero-rows", np.pad(base, ((3, 0), (0, 0)))),
        student(120, 24, 100),
    ]


def _determinant_cases() -> list[Case]:
    """Also shapes whose determinant, before it is fixed, is beyond the range of a double."""
    wide = student(200, 64).x
    return [
        *_scaled_cases(),
        *(sized(f"units-{k:g}", wide * k) for k in (1e3, 1e-4)),
        sized("mixed-units", wide * np.resize([1, 1e-6], 64)),
        student(600, 200),
    ]


def _gaussian_cases() -> list[Case]:
    def case(p: int, condition: float, units: float) -> Case:
        x = families.elliptical_points(5000, p, condition=condition, df=None)
        mixing = families.mixing_map(p, condition)
        return Case(f"gaussian-5000x{p}", x * units, per_column=mixing * units)

    return [case(2, 30, 1.0), case(3, 1, 1e3), case(6, 30, 1e-3)]


PROPERTIES = (
    Property(
        id="trace-normalization",
        statement="The trace is p, or 1, as declared.",
        hint="Is the trace fixed before the last step, or fixed to another value?",
        measure=_has_trace,
        frozen=_scaled_cases,
        search=cases.unique_cases,
        requires=_requires("trace", "unit-trace"),
    ),
    Property(
        id="det-normalization",
        statement="The determinant is 1, as declared.",
        hint="Is the root of the determinant wrong, or is it taken before the last step?",
        measure=_has_unit_determinant,
        frozen=_determinant_cases,
        search=cases.unique_cases,
        requires=_requires("det"),
    ),
    Property(
        id="gaussian-scale",
        statement="On Gaussian data the answer estimates the covariance, scale included.",
        hint="Is the consistency factor missing, or computed and never applied?",
        measure=_has_gaussian_scale,
        frozen=_gaussian_cases,
        requires=_requires("normal"),
        reducible=False,
    ),
)
