"""What every format says about a run and its failures, before any layout."""

from collections.abc import Iterator

import numpy as np

from tyler_core.linalg import Array
from tyler_properties.gate.results import Failure, PropertyResult, Report
from tyler_properties.gate.trial import Call
from tyler_properties.text import format_array, format_ratio, printable

COLUMNS = ("property", "status", "cases", "refused", "worst ratio")
PROSE = ("note", "proved", "likely cause")  # The labels of `facts` whose text may be wrapped.


def title(report: Report) -> str:
    settings = report.settings
    terms = [f"tier {settings.tier}", f"accuracy {settings.accuracy:g}"]
    terms += [f"kind {settings.kind}"] * (settings.kind != "tyler") + ["strict"] * settings.strict
    return f"{printable(report.target)} ({', '.join(terms)})"


def cells(result: PropertyResult) -> tuple[str, ...]:
    counts = (str(result.cases), str(result.refusals or ""))
    return result.id, result.status, *counts, format_ratio(result.worst_ratio)


def headline(result: PropertyResult) -> str:
    return printable(result.failure.outcome.message if result.failure else result.reason or "")


def facts(failure: Failure) -> Iterator[tuple[str, list[str]]]:
    """Labelled lines that show the counterexample and say what to do about it."""
    outcome, call = failure.outcome, failure.outcome.exhibit
    yield "case", [printable(outcome.case.name)]
    if call is not None:
        for name, argument in call.request.arguments.items():
            dtype = [f"as {argument.dtype}"] * (argument.dtype.name in ("float32", "int64"))
            yield name, format_array(argument) + dtype
        values = call.reply.values if call.reply else ()
        # Enough digits for the error to show.
        digits = (
            int(np.clip(4 - np.log10(call.residual), 6, 12))
            if call.wrong and call.residual > 0
            else 6
        )
        for name, value in zip(call.request.outputs, values, strict=False):
            yield "returned" if len(values) == 1 else name, format_array(value, digits)
        if call.wrong and call.expected is not None:
            yield "expected", format_array(expected_like_returned(call), digits)
    notes = {"note": failure.evidence, "proved": failure.proof, "likely cause": failure.cause}
    for label, text in {**notes, "replay": failure.command}.items():
        if text:
            yield label, [printable(text)]


def expected_like_returned(call: Call) -> Array:
    """The right shape at the scale of the returned one, so that the entries can be compared."""
    assert call.expected is not None
    if call.answer is None:
        return call.expected
    with np.errstate(all="ignore"):
        return np.asarray(call.expected * (np.trace(call.answer) / np.trace(call.expected)).real)


def by_cause(report: Report) -> list[list[PropertyResult]]:
    """Failures with the same likely cause together, the one with the smallest input first."""
    groups: dict[object, list[PropertyResult]] = {}
    for result in report.failed:
        failure = result.failure
        # A gross error must not hide in a list of slight ones.
        key = (failure.cause, failure.outcome.severity == 2) if failure else result.id
        groups.setdefault(key, []).append(result)
    return [
        sorted(
            group, key=lambda result: result.failure.outcome.case.x.size if result.failure else 0
        )
        for group in groups.values()
    ]


def skipped_by_reason(report: Report) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for result in report.properties:
        if result.status == "skipped":
            groups.setdefault(printable(result.reason or ""), []).append(result.id)
    return groups


def notes(report: Report) -> Iterator[tuple[str, list[str]]]:
    """Case by case, for the properties whose figures matter even when they pass."""
    for result in report.properties:
        if result.prop.itemized and result.frozen:
            lines = (f"{o.case.name}: {o.status}; {o.message}" for o in result.frozen)
            yield result.id, [printable(line) for line in lines]
