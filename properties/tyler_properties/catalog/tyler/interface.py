"""How the function treats its caller: arguments, state, number types and memory layout."""

import numpy as np

from tyler_core.geometry import factor_log_ratios
from tyler_core.linalg import Array
from tyler_properties import strategies
from tyler_properties.catalog import cases
from tyler_properties.catalog.cases import searching, sized
from tyler_properties.catalog.common import (
    accepts_dtype,
    leaves_input_alone,
    requires_shared_memory,
)
from tyler_properties.catalog.tyler.asking import ask, request_for
from tyler_properties.gate.model import (
    Case,
    Measurement,
    NotJudgedError,
    Property,
    RefusalError,
    Requirement,
    ViolationError,
    worst,
)
from tyler_properties.gate.trial import Trial
from tyler_properties.targets.calls import Request

_SQUARES_OVERFLOW_ABOVE = 2.0**26  # Sums of a thousand squares of larger integers leave int64.
_EXACT_INTEGERS_BELOW = 2.0**53


def _in_both_orders(trial: Trial, case: Case) -> None:
    """A library that wraps Fortran copies only the arrays that are not column-major already."""
    for layout in ("C", "F"):
        shape = ask(trial, case.x, layout=layout).matrix
        x = request_for(case.x, trial.settings).arguments["x"]
        if trial.settings.center != "origin":  # Subtracting a centre of zero would not show.
            trial.send(Request("fit", {"x": x + 1}, layout=layout))
        if "step" in trial.runner.functions:
            start = shape + np.diag(np.diagonal(shape))
            trial.send(Request("step", {"x": x, "shape": start}, layout=layout))


def _lookalikes(x: Array) -> list[Array]:
    """Other data that a careless cache key, such as the shape, a sum or a row, would confuse."""
    flipped, nudged = x.copy(), x.copy()
    flipped[:, 0] *= -1
    nudged[len(x) // 2, -1] *= 2
    return [flipped, x[:, ::-1], nudged]


def _repeats_itself(trial: Trial, case: Case) -> Measurement:
    first = ask(trial, case.x)
    others = [ask(trial, other, layout="reused") for other in _lookalikes(case.x)]
    again = ask(trial, case.x)
    if any(answer.reply.overwrote for answer in (*others, again)):
        raise ViolationError("a later call overwrote the matrix that an earlier one had returned")
    # Only a repeat of a right answer shows state. Mere inaccuracy belongs to fixed-point.
    stale = (
        a for a in others if a.residual > a.allowance and np.array_equal(a.matrix, first.matrix)
    )
    if first.residual <= first.allowance and next(stale, None):
        raise ViolationError("it gave an earlier answer for different data")
    # Scale counts here: the same question should get the same matrix.
    difference = float(np.linalg.norm(factor_log_ratios(first.factor, again.factor)))
    allowance = first.distance_allowance + again.distance_allowance
    return Measurement("the distance between two answers to one input", difference, allowance)


def _takes_integers(trial: Trial, case: Case) -> Measurement:
    largest = np.abs(case.x).max()
    if np.iscomplexobj(case.x) or (case.x % 1).any() or largest >= _EXACT_INTEGERS_BELOW:
        raise NotJudgedError("the data are not integers")
    hardship = "integers whose squares overflow" if largest > _SQUARES_OVERFLOW_ABOVE else None
    as_doubles = ask(trial, case.x)
    as_integers = ask(trial, case.x, dtype="int64", hardship=hardship)
    return as_integers.agrees_with(as_doubles, "the distance between the int64 and float64 fits")


def _takes_singles(trial: Trial, case: Case) -> Measurement:
    x = case.x.real.astype(np.float32).astype(float)
    as_doubles = ask(trial, x)
    try:
        as_singles = ask(trial, x, dtype="float32")
    except RefusalError as refusal:
        if trial.settings.dtypes is not None:
            raise
        # A solver that computes in the input's precision cannot meet a tolerance set for doubles.
        raise RefusalError(str(refusal), excuse="float32 input") from None
    return as_singles.agrees_with(as_doubles, "the distance between the float32 and float64 fits")


def _ignores_layout(trial: Trial, case: Case) -> Measurement:
    row_major = ask(trial, case.x)
    return worst(
        ask(trial, case.x, layout=layout).agrees_with(
            row_major, f"the distance between the fits of {name} and row-major input"
        )
        for layout, name in (("F", "column-major"), ("strided", "strided"))
    )


def _requires_dtype(dtype: str) -> Requirement:
    missing = f"{dtype} is not among the declared dtypes"
    return lambda runner, settings: None if accepts_dtype(dtype, runner, settings) else missing


def _with_zero_row(case: Case) -> Case:
    return Case(f"{case.name}-and-zero-row", np.pad(case.x, ((1, 0), (0, 0))))


def _integer_cases() -> list[Case]:
    integers = cases.small()[1].x
    scaled = (sized(f"integers-times-{k:g}", integers * k) for k in (1e3, 1e6, 1e10))
    return [*cases.small()[:2], *scaled]


PROPERTIES = (
    leaves_input_alone(
        _in_both_orders,
        *cases.ordinary(),
        *cases.complex_valued(),
        _with_zero_row(cases.THREE_POINTS),
        reducible=True,
    ),
    Property(
        id="repeatable",
        statement="Asked again after other data, it gives the same answer.",
        hint="Is there unseeded randomness, a cache, a warm start or a reused buffer?",
        measure=_repeats_itself,
        frozen=lambda: [*cases.small(), cases.student(300, 4)],
    ),
    Property(
        id="integer-input",
        statement="An int64 array gives the same shape as the same numbers in float64.",
        hint="Does it compute in the input's type? Convert to float64, or declare dtypes.",
        measure=_takes_integers,
        frozen=_integer_cases,
        search=searching(strategies.integer_data()),
        requires=_requires_dtype("int64"),
    ),
    Property(
        id="float32-input",
        statement="A float32 array gives the same shape as float64, to single precision.",
        hint="Does a threshold or a buffer depend on the input's type? Or declare dtypes.",
        measure=_takes_singles,
        frozen=cases.small,
        search=searching(strategies.elliptical_data(max_p=4, max_condition=3)),
        requires=_requires_dtype("float32"),
    ),
    Property(
        id="memory-layout",
        statement="Column-major and strided arrays give the same shape as row-major ones.",
        hint="Does it read the raw buffer, or reshape with an assumed order?",
        measure=_ignores_layout,
        frozen=cases.small,
        search=cases.unique_cases,
        requires=requires_shared_memory,
    ),
)
