"""Causes for the properties that are about something other than the equation.

Their headlines already say what is broken, so a cause must add how, or on what it depends.
"""

import bisect
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from tyler_core.linalg import Array
from tyler_properties.gate.engine.results import PropertyResult
from tyler_properties.gate.engine.trial import Call, CaseResult, judge
from tyler_properties.gate.findings.experiment import CLEAR
from tyler_properties.gate.findings.explanation import SAME
from tyler_properties.gate.findings.replication import Panel, most
from tyler_properties.kinds import Case, Number

_FEWEST_OUTLIERS = 3

_NORMALIZATIONS: dict[str, Callable[[Array], Any]] = {
    "trace 1": np.trace,
    "trace p": lambda matrix: np.trace(matrix) / len(matrix),
    "determinant 1": np.linalg.det,
    "a first entry of 1": lambda matrix: matrix[0, 0],
    "Frobenius norm 1": np.linalg.norm,
    "a largest eigenvalue of 1": partial(np.linalg.norm, ord=2),
}

# The forms of `batch-members`, by what it shows if a stack of unremarkable members is right.
_COMPANY = {
    "the stack is as long as another axis, as when the wrong axis is broadcast": (
        "as-many-as-columns",
        "as-many-as-rows",
    ),
    "the stack is long": ("last-of-many",),
    "another member converges sooner": ("after-quick", "before-quick"),
    "another member is in other units": ("beside-large", "beside-small", "beside-stretched"),
    "another member has zero rows": ("beside-padded",),
    "the members have different centres": ("beside-shifted",),
}


def cause_by_topic(panel: Panel, result: PropertyResult, outcome: CaseResult) -> str | None:
    search = _SEARCHES.get(result.prop.topic or "")
    with contextlib.suppress(ValueError):
        return search(panel, result, outcome) if search else None
    return None


def _of_state(panel: Panel, result: PropertyResult, outcome: CaseResult) -> str | None:
    if "different data" in outcome.message:  # A fault may also make two inputs alike.
        return None
    if outcome.error is None:
        return "It keeps state between calls."
    return "It keeps state between calls, or draws unseeded random numbers."


def _of_scale(panel: Panel, result: PropertyResult, outcome: CaseResult) -> str | None:
    def has(size: Callable[[Array], Any], failure: CaseResult) -> bool:
        call = failure.failing_call
        return bool(call and call.values and abs(size(call.values[-1]) - 1) < SAME)

    for name, size in _NORMALIZATIONS.items():
        if has(size, outcome) and most(partial(has, size), result.failures):
            return f"It scales the matrix to have {name}."
    return None


def _of_stack(panel: Panel, result: PropertyResult, outcome: CaseResult) -> str | None:
    def status(form: str) -> str:
        return judge(result.prop, replace(outcome.case, forms=(form,)), panel.subject).status

    def fails(form: str) -> bool:
        return status(form) == "failed"

    if result.id != "batch-members" or (alone := status("alone")) not in ("passed", "failed"):
        return None
    if alone == "failed":
        return "It fails even for a stack of one, so the fault is in how it handles the extra axis."
    if fails("with-others"):
        return "It is right for a stack of one, so something leaks between the members."
    found = [company for company, forms in _COMPANY.items() if any(map(fails, forms))]
    return f"A stack is right unless {found[0]}." if len(found) == 1 else None


def _of_parameters(panel: Panel, result: PropertyResult, outcome: CaseResult) -> str | None:
    call = outcome.failing_call
    assert call is not None
    experiment = panel.experiment(call)
    for how, case in _readings(panel, call) if call.estimate else ():
        with contextlib.suppress(ValueError):
            assert call.estimate is not None
            if experiment.kind.residual(case, call.estimate) < SAME:
                return f"It solves the equation with {how}."
    return None


def _readings(panel: Panel, call: Call) -> Iterator[tuple[str, Case]]:
    """What it may make of a value that is out of range."""
    assert call.problem is not None
    for parameter in panel.subject.kind.parameters:
        name, value = parameter.name, call.problem.arguments[parameter.name]
        if isinstance(parameter, Number):
            values = (value, *parameter.limits, abs(value), *parameter.values)
            others = {f"{v:g} in place of {name} = {value:g}": np.array(v) for v in values[1:]}
            others = {f"{name} = {value:g}, as it stands": value, **others}
        else:
            is_valid = np.isfinite(value) & (value >= 0)
            others = {
                f"invalid {name} taken as zero": np.where(is_valid, value, 0),
                f"the absolute values of the {name}": np.abs(value),
            }
        for how, other in others.items():
            yield how, call.problem.with_arguments(**{name: other})


def _of_outliers(panel: Panel, result: PropertyResult, outcome: CaseResult) -> str | None:
    def cures(failure: CaseResult, how: str) -> bool:
        versions = _other_outliers(failure.case)[how]
        return all(judge(result.prop, case, panel.subject).status == "passed" for case in versions)

    if (moves := outcome.case.per_row) is None:
        return None
    for how in _other_outliers(outcome.case):
        if cures(outcome, how) and most(partial(cures, how=how), result.failures):
            return f"The failure goes when {how}."
    rows = np.flatnonzero(moves)

    def with_only(kept: int) -> CaseResult:
        fewer = np.where(np.isin(np.arange(len(moves)), rows[:kept]), moves, 0)
        return judge(result.prop, replace(outcome.case, per_row=fewer), panel.subject)

    counts = range(1, len(rows))
    limit = bisect.bisect_left(counts, True, key=lambda kept: with_only(kept).status != "passed")
    # If each one adds to the error, or one or two are enough, their number is not the point.
    if limit < _FEWEST_OUTLIERS or (with_only(limit + 1).ratio or 0) < CLEAR:
        return None
    nearby = (1, limit // 2, limit - 1)
    if any(with_only(kept).status != "passed" for kept in nearby):  # It fails in turns.
        return None
    return f"It withstands {limit} such outliers in {len(moves):,} rows, and not {limit + 1}."


def _other_outliers(case: Case) -> dict[str, list[Case]]:
    """A row for which `per_row` is ±k lies far out along coordinate k."""
    assert case.per_row is not None
    orders = (np.random.RandomState(seed).permutation(len(case.x)) for seed in range(2))
    on_axes = [np.sign(case.per_row) * k for k in (1, -1, case.p, -case.p)]
    round_ones = [replace(case, per_row=moves, per_column=np.eye(case.p)) for moves in on_axes]
    stretched = [replace(c, per_column=np.diag(np.geomspace(1, 1e3, c.p))) for c in round_ones]
    return {
        "the rows are shuffled": [case.with_rows(order) for order in orders],
        "the columns are uncorrelated, so that each outlier shows in one of them": [
            *round_ones,
            *stretched,
        ],
        "the clean rows spread equally in all directions": round_ones,
        "all outliers lie on the positive side": [replace(case, per_row=np.abs(case.per_row))],
        "all outliers lie on the negative side": [replace(case, per_row=-np.abs(case.per_row))],
    }


_SEARCHES: dict[str, Callable[[Panel, PropertyResult, CaseResult], str | None]] = {
    "state": _of_state,
    "scale": _of_scale,
    "batch": _of_stack,
    "parameters": _of_parameters,
    "outliers": _of_outliers,
}
