"""Run properties: frozen cases, then search, then reduce and explain what failed."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from tyler_properties.gate.model import Case, Catalogue, Property
from tyler_properties.gate.reduce import reduce
from tyler_properties.gate.results import Failure, PropertyResult
from tyler_properties.gate.search import search
from tyler_properties.gate.settings import ON_HARD_DATA, Settings, SettingsError, unknown_name
from tyler_properties.gate.trial import Outcome, judge
from tyler_properties.targets.calls import Runner

# Once so many properties have failed by a hang or a death, the rest are not worth the wait.
_CRASH_LIMIT = 4

_ABOUT_THE_ORIGIN = ("regularized", "weighted")

_READABLE_SIZE = 60  # entries

_CRASH_CAUSE = "Is there a loop with no cap on its steps, or an abort where it should raise?"


def select(catalogue: Catalogue, settings: Settings, data: Sequence[Case] = ()) -> list[Property]:
    """The properties of a run. Raises SettingsError if the settings name an unknown one."""
    properties = list(catalogue.properties)
    if catalogue.own_data is not None:
        properties.append(catalogue.own_data(data))
    elif data:
        raise SettingsError(f"kind {settings.kind} cannot be checked on data files")
    if settings.center != "origin" and settings.kind in _ABOUT_THE_ORIGIN:
        raise SettingsError(f"kind {settings.kind} is judged about the origin; leave out center")
    ids = [prop.id for prop in properties]
    for name in (*settings.expected_failures, *settings.only):
        if name not in ids:
            raise unknown_name("property", name, ids)
    if ids[0] in settings.expected_failures:
        raise SettingsError(f"{ids[0]} cannot be an expected failure: nothing else would be judged")
    if catalogue.own_data is not None and not data and ids[-1] not in settings.only:
        properties.pop()
    return [p for p in properties if not settings.only or p.id in (ids[0], *settings.only)]


class Gate:
    """Judges one target. Each property runs at most once, whatever order they are asked in."""

    def __init__(
        self, catalogue: Catalogue, properties: list[Property], runner: Runner, settings: Settings
    ) -> None:
        self.properties = properties
        self.runner, self.settings = runner, settings
        self._catalogue = catalogue
        self._results: dict[str, PropertyResult] = {}
        self._refusers: dict[str, bool] = {}

    def result(self, prop: Property) -> PropertyResult:
        if prop.id not in self._results:
            reason = self._reason_to_skip(prop)
            result = PropertyResult(prop, "skipped", reason) if reason else self._examine(prop)
            self._results[prop.id] = self._against_expectation(result)
        return self._results[prop.id]

    def replay(self, prop: Property, case: Case) -> PropertyResult:
        """Judge one case as it is. A known failure still shows as a failure."""
        if reason := self._unmet_requirement(prop):
            return PropertyResult(prop, "skipped", reason)
        outcome = judge(prop, case, self.runner, self.settings)
        if outcome.status == "failed":
            return PropertyResult(
                prop, "failed", None, (outcome,), (), self._explain(prop, outcome)
            )
        return _without_failure(prop, (outcome,), ())

    def _unmet_requirement(self, prop: Property) -> str | None:
        return prop.requires(self.runner, self.settings) if prop.requires else None

    def _reason_to_skip(self, prop: Property) -> str | None:
        first = self.properties[0]
        if prop is not first and self.result(first).status == "failed":
            return f"{first.id} failed"
        if prop.tier == "all" and self.settings.tier == "core":
            return "not in tier core"
        failures = (r.failure for r in self._results.values() if r.status == "failed" and r.failure)
        if sum(failure.outcome.fault == "crash" for failure in failures) >= _CRASH_LIMIT:
            return f"the target has hung or died {_CRASH_LIMIT} times"
        return self._unmet_requirement(prop)

    def _examine(self, prop: Property) -> PropertyResult:
        judge_case = functools.partial(self._judge, prop)
        frozen = _until_crash(judge_case, list(prop.frozen()))
        failures = [outcome for outcome in frozen if outcome.status == "failed"]
        searched: tuple[Outcome, ...] = ()
        seed, examples = self.settings.seed, self.settings.examples
        if (
            prop.search
            and examples
            and self.settings.suite is None
            and not _is_conclusive(failures)
        ):
            strategy = prop.search(self.settings)
            searched = tuple(search(strategy, judge_case, seed=seed, examples=examples))
            failures += [outcome for outcome in searched if outcome.status == "failed"]
        if not failures:
            return _without_failure(prop, frozen, searched)
        smallest = min(failures, key=_preference)
        if prop.reducible and (reduced := reduce(smallest, judge_case)) is not smallest:
            name = f"reduced from {smallest.case.name}"
            smallest = replace(reduced, case=replace(reduced.case, name=name))
        return PropertyResult(prop, "failed", None, frozen, searched, self._explain(prop, smallest))

    def _judge(self, prop: Property, case: Case) -> Outcome:
        outcome = judge(prop, case, self.runner, self.settings)
        for owner in self.properties:
            if owner.id in outcome.owners and owner is not prop and self._fails_by_refusal(owner):
                return Outcome(case, "unjudged", f"it refuses these inputs; see {owner.id}")
        return outcome

    def _fails_by_refusal(self, owner: Property) -> bool:
        # Only a case with no other owner counts, so that two owners cannot excuse each other.
        if owner.id not in self._refusers:
            outcomes = (judge(owner, case, self.runner, self.settings) for case in owner.frozen())
            first = next(
                (o for o in outcomes if o.owners == (owner.id,) or o.fault == "crash"), None
            )
            self._refusers[owner.id] = first is not None and first.fault == "refusal"
        return self._refusers[owner.id]

    def _explain(self, prop: Property, outcome: Outcome) -> Failure:
        if outcome.fault == "crash":
            return Failure(outcome, _CRASH_CAUSE)
        with np.errstate(all="ignore"):
            diagnosis = self._catalogue.diagnose(outcome)
        cause = diagnosis.cause or prop.hint
        return Failure(outcome, cause, diagnosis.evidence, self._catalogue.prove(outcome))

    def _against_expectation(self, result: PropertyResult) -> PropertyResult:
        reason = self.settings.expected_failures.get(result.id)
        if reason is None or result.status == "skipped":
            return result
        if self.settings.tier == "core" and reason.startswith(ON_HARD_DATA):
            return result
        if result.status == "failed":
            return replace(result, status="xfailed", reason=reason)
        message = f"it passed, but is an expected failure ({reason}). Remove it from the list"
        if self.settings.tier == "core":
            message += f", or start the reason with {ON_HARD_DATA} if it fails on hard data"
        return replace(result, status="failed", reason=message)


def _until_crash(judge_case: Callable[[Case], Outcome], cases: list[Case]) -> tuple[Outcome, ...]:
    outcomes = []
    for case in cases:
        outcomes.append(judge_case(case))
        if outcomes[-1].fault == "crash":
            break
    return tuple(outcomes)


def _preference(failure: Outcome) -> tuple[int, int, bool, int]:
    """The gravest sort of failure, then the most severe, on ordinary data, and the smallest."""
    gravity = ("crash", "answer", "refusal").index(failure.fault or "")
    return gravity, -failure.severity, failure.hard, failure.case.x.size


def _is_conclusive(failures: list[Outcome]) -> bool:
    """Whether search could not be expected to find a better counterexample."""
    return any(f.fault == "crash" or f.case.x.size <= _READABLE_SIZE for f in failures)


def _without_failure(
    prop: Property, frozen: tuple[Outcome, ...], searched: tuple[Outcome, ...]
) -> PropertyResult:
    result = PropertyResult(prop, "passed", None, frozen, searched)
    if result.cases:
        return result
    reason = f"no case could be judged: {frozen[0].message}" if frozen else "it has no cases"
    return replace(result, status="skipped", reason=reason)
