"""What a check can find: evidence for or against its claim, and tables and plots to go with it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

Verdict: TypeAlias = Literal["passed", "undecided", "failed"]

_SEVERITY = {"passed": 0, "undecided": 1, "failed": 2}


@dataclass(frozen=True)
class Evidence:
    """One comparison, or the worst of many that share a title.

    `ratio` is the share of the bound that was used. `false_alarm` is the chance that sampling
    error fails a true statement.
    """

    title: str
    verdict: Verdict
    detail: str = ""
    ratio: float | None = None
    cases: int = 1
    false_alarm: float = 0.0
    is_counterexample: bool = False


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]

    @property
    def cells(self) -> list[list[str]]:
        return [[str(cell) for cell in row] for row in self.rows]

    def __post_init__(self) -> None:
        if any(len(row) != len(self.header) for row in self.rows):
            raise ValueError(f"each row of the table {self.title!r} needs {len(self.header)} cells")


@dataclass(frozen=True)
class Series:
    """Measured points with optional error bars, or a dashed line if `predicted`.

    A prediction takes the colour of the series before it.
    """

    label: str
    x: ArrayLike
    y: ArrayLike
    errors: ArrayLike | None = None
    predicted: bool = False

    def __post_init__(self) -> None:
        columns = (self.x, self.y) if self.errors is None else (self.x, self.y, self.errors)
        if {np.asarray(column, dtype=float).shape for column in columns} != {(np.size(self.x),)}:
            raise ValueError(f"the series {self.label!r} needs lists of numbers of one length")


@dataclass(frozen=True)
class Plot:
    title: str
    x_label: str
    y_label: str
    series: Sequence[Series]
    log_x: bool = False
    log_y: bool = False


Finding: TypeAlias = Evidence | Table | Plot


def _bounded(title: str, small: float, large: float, slack: float | None, detail: str) -> Evidence:
    if math.isnan(small) or math.isnan(large) or (small == large and math.isinf(small)):
        return Evidence(title, "undecided", f"{detail}, which cannot be compared")
    if slack is None:
        slack = 1e-12 * min(abs(small), abs(large))
    allowed = float(large + slack)
    holds = small <= allowed
    ratio = max(float(small), 0.0) / allowed if allowed > 0 else 0.0 if holds else math.inf
    return Evidence(title, "passed" if holds else "failed", detail, ratio)


def at_most(title: str, value: float, bound: float, *, slack: float | None = None) -> Evidence:
    """value <= bound + slack. The slack is for rounding; by default it is a relative 1e-12."""
    return _bounded(title, value, bound, slack, f"{value:.6g} against at most {bound:.6g}")


def at_least(title: str, value: float, bound: float, *, slack: float | None = None) -> Evidence:
    """value >= bound − slack."""
    return _bounded(title, bound, value, slack, f"{value:.6g} against at least {bound:.6g}")


def equal(title: str, first: ArrayLike, second: ArrayLike, *, tolerance: float = 1e-9) -> Evidence:
    """Two numbers or arrays differ by at most `tolerance`, in Frobenius norm.

    The default suits quantities of order one from inputs of condition number up to 1e4, which
    carry errors of about 1e-12.
    """
    error = float(np.linalg.norm(np.subtract(first, second)))
    return _bounded(title, error, tolerance, 0, f"differ by {error:.2g}, allowed {tolerance:.2g}")


def is_true(title: str, condition: bool | np.bool_, detail: str = "") -> Evidence:
    return Evidence(title, "passed" if condition else "failed", detail)


def counterexample(title: str, confirmed: bool | np.bool_, detail: str) -> Evidence:
    """An input that breaks the statement as printed. It fails unless it is confirmed."""
    return replace(is_true(title, confirmed, detail), is_counterexample=True)


def tally(evidence: Iterable[Evidence]) -> list[Evidence]:
    """The worst evidence under each title, with the cases added up. Of equals, the last."""
    worst: dict[str, Evidence] = {}
    for new in evidence:
        if not isinstance(new, Evidence):
            raise TypeError(f"a check must yield evidence, such as at_most(...); got {new!r}")
        old = worst.setdefault(new.title, replace(new, cases=0, false_alarm=0.0))
        worst[new.title] = replace(
            max(new, old, key=lambda item: (_SEVERITY[item.verdict], item.ratio or 0)),
            cases=old.cases + new.cases,
            false_alarm=old.false_alarm + new.false_alarm,
        )
    return list(worst.values())
