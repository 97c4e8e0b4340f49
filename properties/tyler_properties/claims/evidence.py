"""What a check can find: evidence for or against its claim, and tables and plots to go with it."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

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


def unpack(result: object) -> Iterator[Any]:
    """Everything that a check yielded or returned, alone or in lists."""
    if isinstance(result, Generator):
        try:
            while True:
                yield from unpack(next(result))
        except StopIteration as end:
            yield from unpack(end.value)
    elif isinstance(result, list | tuple | Iterator):
        for item in result:
            yield from unpack(item)
    elif result is not None:
        yield result


def is_true(title: str, condition: bool | np.bool_, detail: str = "") -> Evidence:
    return Evidence(title, "passed" if condition else "failed", detail)


def counterexample(title: str, confirmed: bool | np.bool_, detail: str) -> Evidence:
    """An input that breaks the statement as printed. It fails unless it is confirmed."""
    return replace(is_true(title, confirmed, detail), is_counterexample=True)


def badness(item: Evidence) -> tuple[int, float]:
    return _SEVERITY[item.verdict], item.ratio or 0


def tally(evidence: Iterable[Evidence]) -> list[Evidence]:
    """The worst evidence under each title, with the cases added up. Of equals, the last."""
    worst: dict[str, Evidence] = {}
    for new in evidence:
        if not isinstance(new, Evidence):
            raise TypeError(
                f"a check must yield evidence, such as at_most(...) or is_true(...); got {new!r}"
            )
        old = worst.setdefault(new.title, replace(new, cases=0, false_alarm=0.0))
        worst[new.title] = replace(
            max(new, old, key=badness),
            cases=old.cases + new.cases,
            false_alarm=old.false_alarm + new.false_alarm,
        )
    return list(worst.values())
