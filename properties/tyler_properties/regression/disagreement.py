"""The smallest input on which two live targets disagree, and which of them is right."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from tyler_core import shape_distance
from tyler_core.linalg import Array
from tyler_properties import strategies
from tyler_properties.catalog.cases import FOUND
from tyler_properties.catalog.truth import truth_of
from tyler_properties.catalog.tyler.asking import about_origin
from tyler_properties.catalog.tyler.own_data import is_right, own_data
from tyler_properties.catalog.tyler.proofs import prove
from tyler_properties.gate.engine import Gate
from tyler_properties.gate.model import Case, Measurement, NotJudgedError
from tyler_properties.gate.reduce import reduce
from tyler_properties.gate.search import search
from tyler_properties.gate.trial import Outcome, Trial, judge
from tyler_properties.regression.vectors import frozen_inputs
from tyler_properties.targets.wire import encode_array

_LARGEST_START = 400  # entries


@dataclass(frozen=True)
class Disagreement:
    old: Outcome
    new: Outcome

    @property
    def right(self) -> str:
        """Which side is right: "old", "new" or "neither"."""
        return (
            "old"
            if self.old.status == "passed"
            else "new"
            if self.new.status == "passed"
            else "neither"
        )

    @property
    def proof(self) -> str | None:
        return prove(self.old if self.right == "new" else self.new)

    def to_json(self) -> dict[str, Any]:
        return {
            "x": encode_array(self.new.case.x),
            "right": self.right,
            "old": self.old.message,
            "new": self.new.message,
            "proof": self.proof,
        }


def _measure(trial: Trial, case: Case) -> Measurement:
    return is_right(trial, about_origin(case.x, trial.settings), case.x)


_IS_RIGHT = replace(own_data(()), measure=_measure)


def _extent(old: Outcome, new: Outcome) -> float:
    """How clearly they disagree, as a ratio that is above 1 if they do."""
    statuses = [old.status, new.status]
    if "unjudged" in statuses or statuses == ["passed", "passed"]:
        return 0.0
    if "passed" in statuses:
        ratios = sorted(np.inf if side.ratio is None else side.ratio for side in (old, new))
        return float(ratios[1] / max(2 * ratios[0], 1))
    first, second = old.calls[-1], new.calls[-1]
    if first.answer is None or second.answer is None or old.error is None or new.error is None:
        return 0.0
    try:
        allowance = truth_of(old.case.x).distance_allowance(first.allowance + second.allowance)
    except NotJudgedError:
        return 0.0
    # Two wrong answers differ in earnest only if one is much further off than the other.
    unequal = max(old.error, new.error) / (2 * min(old.error, new.error))
    return min(shape_distance(first.answer, second.answer) / allowance, unequal)


def smallest_disagreement(old: Gate, new: Gate, *, old_right: bool) -> Disagreement | None:
    """With `old_right`, only an input on which the old target is right will do."""
    found: dict[object, Disagreement] = {}
    crashed = False

    def compare(case: Case) -> Outcome:
        nonlocal crashed
        if crashed:
            return Outcome(case, "unjudged")
        sides = Disagreement(
            *(judge(_IS_RIGHT, case, gate.runner, gate.settings) for gate in (old, new))
        )
        crashed = "crash" in (sides.old.fault, sides.new.fault)
        extent = _extent(sides.old, sides.new)
        if extent <= 1 or (old_right and sides.right != "old"):
            return Outcome(case, "passed")
        found[case.key] = sides
        return Outcome(case, "failed", ratio=extent, fault="answer", hard=sides.new.hard)

    inputs = (Case(name, x) for name, x in frozen_inputs().items() if np.isfinite(x).all())
    starts = sorted(inputs, key=lambda case: (_is_hard(case.x), case.x.size))
    failure = _first_failure(
        map(compare, (case for case in starts if case.x.size <= _LARGEST_START))
    )
    if failure is None and new.settings.examples:
        data = (
            strategies.unique_data()
            | strategies.near_boundary_data()
            | strategies.infeasible_data()
        )
        cases = data.map(lambda x: Case(FOUND, x))
        failure = _first_failure(
            search(cases, compare, seed=new.settings.seed, examples=new.settings.examples)
        )
    failure = failure or _first_failure(
        map(compare, (case for case in starts if case.x.size > _LARGEST_START))
    )
    return None if failure is None else found[reduce(failure, compare).case.key]


def _is_hard(x: Array) -> bool:
    try:
        return truth_of(x).hardship is not None
    except NotJudgedError:
        return True


def _first_failure(outcomes: Iterable[Outcome]) -> Outcome | None:
    return next((outcome for outcome in outcomes if outcome.status == "failed"), None)
