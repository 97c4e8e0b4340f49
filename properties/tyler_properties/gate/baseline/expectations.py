"""Hold a result to what the user has recorded: the expected failures, and how bad each was."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace

from tyler_properties.gate.baseline.changes import FIX, Change, changes_in
from tyler_properties.gate.baseline.records import CaseRecord, RunRecord, verdicts_of
from tyler_properties.gate.engine.gate import Gate
from tyler_properties.gate.engine.results import SEARCH, PropertyResult
from tyler_properties.gate.engine.trial import CaseResult
from tyler_properties.gate.errors import SettingsError
from tyler_properties.gate.settings import ON_HARD_DATA, Settings


@dataclass(frozen=True)
class Expectations:
    settings: Settings
    baseline: RunRecord | None = None
    # The list came from a search that cannot be run again, so a pass does not show a fix.
    is_from_suite_1: bool = False

    def __post_init__(self) -> None:
        for key in ("kind", "precision") if self.baseline else ():
            if self.baseline and self.baseline.standard[key] != getattr(self.settings, key):
                raise SettingsError(
                    f"the baseline is for {key} {self.baseline.standard[key]}, and this run for "
                    f"{getattr(self.settings, key)}; run tyler init again"
                )

    def apply(self, results: Mapping[str, PropertyResult], gate: Gate) -> dict[str, PropertyResult]:
        """With the result of the equation too, if others have met a new failure of it."""
        held = {name: self._held(result, gate) for name, result in results.items()}
        met = [(r, c, o) for r in results.values() for c, o in self._worse(r) if _is_left(o)]
        if not met:
            return held
        everyone = gate.results(gate.properties).values()
        shown = [(r.id, o) for r in everyone for _, o in self._worse(r) if not _is_left(o)]
        for result, change, outcome in met:
            if any(name in outcome.covered_by or o.symptom == outcome.symptom for name, o in shown):
                continue
            if gate.equation and (charged := gate.charged(outcome)):
                result, outcome = gate.results([gate.equation])[gate.equation.id], charged[0]
            earlier = held[result.id].worse if result.id in held else ()
            held[result.id] = _worsened(result, change, (*earlier, outcome), gate)
            shown.append((result.id, outcome))
        return held

    def _worse(self, result: PropertyResult) -> list[tuple[Change, CaseResult]]:
        named = {outcome.case.name: outcome for outcome in result.frozen}
        if found := [outcome for outcome in result.searched if outcome.status == "failed"]:
            named[SEARCH] = found[-1]
        return [(change, named[change.case]) for change in self._changes(result) if change.counts]

    def _held(self, result: PropertyResult, gate: Gate) -> PropertyResult:
        reason = self.settings.expected_failures.get(result.id)
        if reason and self.settings.tier == "core" and reason.startswith(ON_HARD_DATA):
            reason = None
        if worse := [(c, outcome) for c, outcome in self._worse(result) if not _is_left(outcome)]:
            changes, outcomes = zip(*worse, strict=True)
            return _worsened(result, min(changes, key=_gravity), outcomes, gate)
        if result.status == "failed" and reason:
            return replace(result, status="xfailed", reason=reason)
        if result.status == "failed" and self._is_luck(result):
            return replace(result, status="xfailed", reason="within rounding of the baseline")
        if result.status != "passed" or reason is None:
            return result
        # What fails here may now be charged to the property that it breaks.
        if any(outcome.fault for outcome in result.outcomes):
            return replace(result, status="xfailed", reason=reason)
        if (self.is_from_suite_1 and result.prop.search) or (
            self.baseline and not _is_fixed(self._changes(result))
        ):
            return result
        advice = "Run tyler init again" if self.baseline else "Remove it from the list"
        message = f"it passed, but is an expected failure ({reason}). {advice}"
        if self.settings.tier == "core":
            message += f", or start the reason with {ON_HARD_DATA} if it fails on hard data"
        return replace(result, status="failed", reason=message)

    def _changes(self, result: PropertyResult) -> list[Change]:
        if self.baseline is None:
            return []
        old, new = self.baseline, verdicts_of(result.to_json())
        if old.standard["accuracy"] != self.settings.accuracy:
            rebased = _rebased(old.verdicts.get(result.id, {}), new)
            old = replace(old, verdicts={**old.verdicts, result.id: rebased})
        return changes_in(result.id, old, new)

    def _is_luck(self, result: PropertyResult) -> bool:
        """Every case that fails passed before, and yet none has got worse by enough to count."""
        if self.baseline is None or any(o.status == "failed" for o in result.searched):
            return False
        standard, old = self.baseline.standard, self.baseline.verdicts.get(result.id, {})
        if any(standard[key] != getattr(self.settings, key) for key in ("accuracy", "strict")):
            return False
        before = [old.get(outcome.case.name) for outcome in result.failures]
        return all(verdict and verdict.status in ("passed", "refused") for verdict in before)


def _rebased(old: Mapping[str, CaseRecord], new: Mapping[str, CaseRecord]) -> dict[str, CaseRecord]:
    """The recorded errors, against today's allowances."""
    rebased = dict(old)
    for name, before in old.items():
        after = new.get(name)
        if before.error is not None and after and after.error and after.ratio:
            ratio = before.error * after.ratio / after.error
            if ratio <= 1:
                rebased[name] = replace(before, ratio=ratio, status="passed", fault=None)
            else:
                rebased[name] = replace(before, ratio=ratio, status="failed", fault="answer")
    return rebased


def _is_fixed(changes: list[Change]) -> bool:
    """One delicate case may come right by the luck of its rounding."""
    fixes = [change for change in changes if change.sort == FIX]
    return len(fixes) > 1 or any(not change.new.is_up_to_luck for change in fixes)


def _is_left(outcome: CaseResult) -> bool:
    """Whether the property has left this failure to the one that it breaks."""
    return outcome.status == "unjudged"


def _gravity(change: Change) -> tuple[bool, float]:
    return change.new.hard, -(change.new.ratio or 0) / (change.old.ratio or 1)


def _worsened(
    result: PropertyResult, change: Change, worse: Iterable[CaseResult], gate: Gate
) -> PropertyResult:
    """Shown on a case that has got worse, and not on one that was as bad before."""
    reason = (
        f"worse than the baseline ({change.sort}) on {change.case}: "
        f"{change.new.message}, where before {change.old.message}"
    )
    failed = tuple(outcome for outcome in worse if outcome.status == "failed")
    failure = gate.smallest(replace(result.prop, reducible=False), failed) if failed else None
    return replace(result, status="failed", reason=reason, failure=failure, worse=failed)
