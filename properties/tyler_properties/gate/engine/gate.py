"""Run properties: frozen cases, then search, then reduce and prove what failed."""

import functools
import itertools
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np

from tyler_properties.gate.engine.reduce import reduce
from tyler_properties.gate.engine.results import Failure, PropertyResult
from tyler_properties.gate.engine.search import search
from tyler_properties.gate.engine.trial import CaseResult, Property, Subject, judge
from tyler_properties.kinds import Case

# Hangs and deaths that one property may meet in what it builds on. One of its own ends it at once.
_CRASH_LIMIT = 2

_READABLE_SIZE = 60  # entries


class Gate:
    """Judges one target. Each property runs at most once, whatever order they are asked in.

    `equation` is the id of the property that is broken when a plain input gets no answer. Results
    are kept in `known`, which a later gate for the same run may share.
    """

    def __init__(
        self,
        properties: Sequence[Property],
        subject: Subject,
        equation: str,
        prove: Callable[[CaseResult], str | None],
        known: dict[str, PropertyResult],
    ) -> None:
        self.properties, self.subject = properties, subject
        self.equation = next((prop for prop in properties if prop.id == equation), None)
        self._prove = prove
        self._results = known
        self._refuses: dict[str, bool] = {}

    def results(self, properties: Iterable[Property]) -> dict[str, PropertyResult]:
        """Of these, and of the equation if they met a failure of it that nothing else shows."""
        results = {prop.id: self._result(prop) for prop in properties}
        unmet = [o for result in results.values() for o in result.outcomes if o.prerequisite]
        charged: list[CaseResult] = []
        for failure in unmet:
            if self.equation and not self._shows(failure, charged):
                charged += self.charged(failure)
        if self.equation and charged:
            own = self._result(self.equation)
            concluded = self._conclude(self.equation, own.frozen, (*own.searched, *charged))
            results[self.equation.id] = replace(concluded, seconds=own.seconds)
        return results

    def charged(self, failure: CaseResult) -> list[CaseResult]:
        """The failure of the equation, if any, on the input that another property built on."""
        if self.equation is None or failure.prerequisite is None:
            return []
        outcome = self._judge(self.equation, failure.prerequisite)
        return [outcome] if outcome.status == "failed" else []

    def _shows(self, failure: CaseResult, charged: Sequence[CaseResult]) -> bool:
        """Whether some property already fails in that way."""
        failures = (o for prop in self.properties for o in self._result(prop).failures)
        return any(o.symptom == failure.symptom for o in itertools.chain(charged, failures))

    def replay(self, prop: Property, case: Case) -> PropertyResult:
        """Judge one case as it is."""
        if reason := self._unmet_requirement(prop):
            return PropertyResult(prop, "skipped", reason)
        outcome = judge(prop, case, self.subject)
        if outcome.status == "failed":
            return PropertyResult(prop, "failed", None, (outcome,), (), self._proved(outcome))
        return _without_failure(prop, (outcome,), ())

    def smallest(self, prop: Property, failures: Iterable[CaseResult]) -> Failure:
        best = min(failures, key=preference)
        if prop.reducible:
            reduced = reduce(best, functools.partial(self._judge, prop))
            if reduced is not best:
                name = f"reduced from {best.case.name}"
                best = replace(reduced, case=replace(reduced.case, name=name))
        return self._proved(best)

    def _proved(self, outcome: CaseResult) -> Failure:
        with np.errstate(all="ignore"):
            return Failure(outcome, proof=self._prove(outcome))

    def _result(self, prop: Property) -> PropertyResult:
        if prop.id not in self._results:
            reason, start = self._reason_to_skip(prop), time.perf_counter()
            result = PropertyResult(prop, "skipped", reason) if reason else self._examine(prop)
            self._results[prop.id] = replace(result, seconds=time.perf_counter() - start)
        return self._results[prop.id]

    def _unmet_requirement(self, prop: Property) -> str | None:
        return prop.requires(self.subject) if prop.requires else None

    def _reason_to_skip(self, prop: Property) -> str | None:
        first = self.properties[0]
        if prop is not first and self._result(first).status == "failed":
            return f"{first.id} failed"
        if prop.tier == "all" and self.subject.settings.tier == "core":
            return "not in tier core"
        return self._unmet_requirement(prop)

    def _examine(self, prop: Property) -> PropertyResult:
        judge_case, settings = functools.partial(self._judge, prop), self.subject.settings
        frozen = _until_crash(judge_case, prop.frozen())
        searched: tuple[CaseResult, ...] = ()
        if prop.search and settings.examples and settings.suite is None and not _settles(frozen):
            strategy, seed = prop.search(self.subject), settings.seed
            searched = tuple(search(strategy, judge_case, seed=seed, examples=settings.examples))
        return self._conclude(prop, frozen, searched)

    def _conclude(
        self, prop: Property, frozen: tuple[CaseResult, ...], searched: tuple[CaseResult, ...]
    ) -> PropertyResult:
        result = PropertyResult(prop, "failed", None, frozen, searched)
        if not result.failures:
            return _without_failure(prop, frozen, searched)
        return replace(result, failure=self.smallest(prop, result.failures))

    def _judge(self, prop: Property, case: Case) -> CaseResult:
        """A failure that another property covers is left to it, though it keeps its fault."""
        outcome = judge(prop, case, self.subject)
        for covering in self.properties:
            if (
                covering.id in outcome.covered_by
                and covering is not prop
                and self._fails_by_refusal(covering)
            ):
                message = f"it refuses these inputs; see {covering.id}"
                return replace(outcome, status="unjudged", message=message, prerequisite=None)
        if outcome.prerequisite:
            if prop.is_about_the_answer and self.equation is None:
                return replace(outcome, prerequisite=None)
            return replace(outcome, status="unjudged")
        return outcome

    def _fails_by_refusal(self, covering: Property) -> bool:
        # Only a case that it alone covers counts, or two properties could defer to each other.
        if covering.id not in self._refuses:
            outcomes = (judge(covering, case, self.subject) for case in covering.frozen())
            own = (o for o in outcomes if o.covered_by == (covering.id,) or o.fault == "crash")
            first = next((o for o in own if not o.prerequisite), None)
            self._refuses[covering.id] = first is not None and first.fault == "refusal"
        return self._refuses[covering.id]


def _until_crash(
    judge_case: Callable[[Case], CaseResult], cases: Iterable[Case]
) -> tuple[CaseResult, ...]:
    outcomes, crashes = [], 0
    for case in cases:
        outcomes.append(outcome := judge_case(case))
        crashes += outcome.fault == "crash"
        if outcome.fault == "crash" and (outcome.status == "failed" or crashes == _CRASH_LIMIT):
            break
    return tuple(outcomes)


def preference(failure: CaseResult) -> tuple[int, int, bool, int]:
    """The gravest sort of failure, then the most severe, on ordinary data, and the smallest."""
    gravity = ("crash", "answer", "refusal").index(failure.fault or "")
    return gravity, -failure.severity, failure.hard, failure.case.x.size


def _settles(outcomes: Iterable[CaseResult]) -> bool:
    """Whether search could not be expected to find a better counterexample."""
    return any(
        o.fault == "crash" or (o.status == "failed" and o.case.x.size <= _READABLE_SIZE)
        for o in outcomes
    )


def _without_failure(
    prop: Property, frozen: tuple[CaseResult, ...], searched: tuple[CaseResult, ...]
) -> PropertyResult:
    result = PropertyResult(prop, "passed", None, frozen, searched)
    if result.cases > result.refusals:
        return result
    if result.refusals:
        reason = "it refused every case, though all were hard"
    elif frozen:
        reason = f"no case could be judged: {frozen[0].message}"
    else:
        reason = "it has no cases"
    return replace(result, status="skipped", reason=reason)
