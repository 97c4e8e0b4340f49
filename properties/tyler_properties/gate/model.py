"""The terms in which a property is written."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeAlias

import numpy as np

from tyler_core.linalg import Array
from tyler_properties.gate.settings import Settings
from tyler_properties.targets.calls import Runner

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

    from tyler_properties.gate.trial import Outcome, Trial


@dataclass(frozen=True, eq=False)
class Case:
    """The input to a property. What the optional fields mean is up to the property.

    They say how they depend on `x`, so that a failing case can lose rows and columns.
    """

    name: str
    x: Array
    per_row: Array | None = None  # (n,)
    per_column: Array | None = None  # (p,) or (p, p)
    parameter: float | None = None

    @property
    def key(self) -> tuple[object, ...]:
        """Equal for cases that hold the same numbers."""
        arrays = (self.x, self.per_row, self.per_column)
        return (self.parameter, *(a if a is None else (a.shape, a.tobytes()) for a in arrays))


@dataclass(frozen=True)
class Measurement:
    """An error beside its allowance. `what` completes the sentence "<what> is 3.1e-02"."""

    what: str
    error: float
    allowance: float

    def __str__(self) -> str:
        if self.error == self.allowance == 0:
            return self.what
        return f"{self.what} is {self.error:.2e} (allowed {self.allowance:.2e})"

    @property
    def ratio(self) -> float:
        """At most 1 on a pass. A NaN counts as infinite, so that it fails."""
        ratio = 0.0 if self.error == 0 else float(np.divide(self.error, self.allowance))
        return math.inf if math.isnan(ratio) else ratio


# For properties that hold or fail outright.
EXACT = Measurement("it holds", 0.0, 0.0)
REFUSED = Measurement("it refused, which is right", 0.0, 0.0)


def worst(measurements: Iterable[Measurement]) -> Measurement:
    return max(measurements, key=lambda measurement: measurement.ratio)


class NotJudgedError(Exception):
    """This case can show nothing: it is outside the tier, or rounding would decide it."""


class ViolationError(Exception):
    """The answer is wrong in a way that has no size."""


class RefusalError(Exception):
    """The target declined an input that has an answer.

    `excuse` says what makes the input hard, if anything does. `owners` are the properties that
    are all about inputs like this one; if one of them fails by refusal, it speaks for the rest.
    """

    def __init__(
        self, how: str, *, excuse: str | None = None, owners: tuple[str, ...] = ()
    ) -> None:
        super().__init__(how)
        self.excuse, self.owners = excuse, owners


# Gives the reason why a property does not apply to a target, or None if it does.
Requirement: TypeAlias = Callable[[Runner, Settings], str | None]
Search: TypeAlias = Callable[[Settings], "SearchStrategy[Case]"]


@dataclass(frozen=True, kw_only=True)
class Property:
    id: str
    statement: str
    hint: str  # The likely cause of a failure, when the answer itself suggests none.
    measure: Callable[["Trial", Case], Measurement]
    frozen: Callable[[], Iterable[Case]]
    search: Search | None = None
    tier: str = "core"
    requires: Requirement | None = None
    reducible: bool = True  # Whether a failing case keeps its meaning when it loses rows.
    axis: str | None = None  # What `Case.parameter` means, if the frozen cases sweep it.
    itemized: bool = False  # Whether reports list every frozen case.


@dataclass(frozen=True)
class Diagnosis:
    """What is peculiar about a wrong answer, and the cause which that suggests."""

    evidence: str | None = None
    cause: str | None = None


@dataclass(frozen=True, kw_only=True)
class Catalogue:
    """All the properties of one kind of implementation. If the first fails, no other is tried."""

    properties: Sequence[Property]
    diagnose: Callable[["Outcome"], Diagnosis] = lambda outcome: Diagnosis()
    prove: Callable[["Outcome"], str | None] = lambda outcome: None
    own_data: Callable[[Sequence[Case]], Property] | None = None
