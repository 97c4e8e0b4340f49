"""An account of a wrong answer as the right answer to something else."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from tyler_properties.gate.engine.trial import Call
from tyler_properties.gate.findings.experiment import Experiment
from tyler_properties.kinds import (
    Case,
    FactoredEstimate,
    Kind,
)

# A rival explains an answer if it fits this many times better than the declared equation does.
CONVINCING = 300
# Another equation's answer can lie near an early iterate by chance, but not this near.
SAME = 1e-5


@dataclass(frozen=True)
class Explanation:
    """`key` is equal for explanations that point to one fault.

    `claim` is what the cause says without the numbers of one input, if that is more than the key.
    """

    key: str
    cause: str
    claim: str = ""
    steps: int | None = None  # Of the textbook iteration, if that is what the answer is.
    fitted: tuple[object, float] | None = None  # What a number may depend on, and the number.
    source: "_Explainer | None" = None

    def accounts_for(self, other: Experiment) -> bool:
        found = other.found_by(self.source) if self.source else []
        return any(map(self._agrees_with, found))

    def _agrees_with(self, other: "Explanation") -> bool:
        if self.fitted and other.fitted and self.fitted[0] == other.fitted[0]:
            return math.isclose(self.fitted[1], other.fitted[1], rel_tol=1e-3, abs_tol=1e-9)
        return (self.key, self.claim) == (other.key, other.claim)


_Explainer = Callable[[Experiment], Iterator[Explanation]]


def explainer(explain: Callable[[Kind, Call, float], Iterator[Explanation]]) -> _Explainer:
    """Give it only calls with an answer, and how small a residual or distance counts as a fit."""

    def on(experiment: Experiment) -> Iterator[Explanation]:
        kind, call = experiment.kind, experiment.call
        if call.estimate is not None and kind.equation:
            fits = (min(call.residual, 1.0) if np.isfinite(call.residual) else 1.0) / CONVINCING
            # Data with no answer let anything have a small residual, so only a tight fit counts.
            found = explain(kind, call, fits if call.truth else min(fits, 1e-6))
            yield from (replace(each, source=on) for each in found)

    return on


def problem_and_answer(call: Call) -> tuple[Case, FactoredEstimate]:
    assert call.problem is not None
    assert call.estimate is not None
    return call.problem, call.estimate


def distance(kind: Kind, first: FactoredEstimate, second: FactoredEstimate) -> float:
    try:
        return kind.distance(first.factor, second.factor)
    except ValueError:  # A rival may be singular or overflow.
        return np.inf
