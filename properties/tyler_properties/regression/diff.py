"""Compare two implementations, or a baseline with today's code."""

import contextlib
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from typing import Any

from tyler_properties.check import Check, Progress
from tyler_properties.gate.engine import Gate
from tyler_properties.gate.results import Report
from tyler_properties.gate.settings import SettingsError
from tyler_properties.regression.baseline import COMPARABLE, Run
from tyler_properties.regression.changes import Change, changes, no_longer_judged
from tyler_properties.regression.disagreement import Disagreement, smallest_disagreement
from tyler_properties.targets.wire import encode_array

DIFF_FORMAT = {"format": "tyler-check/diff", "version": 1}


@dataclass(frozen=True)
class Diff:
    old: str
    new: str
    changes: list[Change]
    no_longer_judged: list[str]
    disagreement: Disagreement | None
    searched: bool  # Whether both sides were live, so that a disagreement could be looked for.
    compared: bool  # Whether the two runs share any judged case beyond the smoke case.

    @property
    def worse(self) -> bool:
        return any(change.counts for change in self.changes)

    def to_json(self) -> Mapping[str, Any]:
        found = self.disagreement
        return {
            **DIFF_FORMAT,
            "old": self.old,
            "new": self.new,
            "worse": self.worse,
            "changes": [asdict(change) for change in self.changes],
            "no_longer_judged": self.no_longer_judged,
            "disagreement": found
            and {
                "x": encode_array(found.new.case.x),
                "right": found.right,
                "old": found.old.message,
                "new": found.new.message,
                "proof": found.proof,
            },
        }


def compare(old: Run | Check, new: Run | Check, progress: Progress = iter) -> Diff:
    """Each side is a saved run, or a check to run now by the standard of the other."""
    saved = [side for side in (old, new) if isinstance(side, Run)]
    standard = saved[0].standard if saved else _standard(old)
    for side in (old, new):
        # A saved run cannot be judged again, and a flag must not be overruled in silence.
        fixed = (
            side.standard
            if isinstance(side, Run)
            else {"kind": side.settings.kind, **side.declared}
        )
        for key in (key for key in COMPARABLE if fixed.get(key, standard[key]) != standard[key]):
            raise SettingsError(
                f"the two sides must agree on {key}, but have {standard[key]!r} and {fixed[key]!r}"
            )
    with contextlib.ExitStack() as stack:
        (before, old_gate), (after, new_gate) = (
            _run(side, standard, stack.enter_context, progress) for side in (old, new)
        )
        found, lost = changes(before, after), no_longer_judged(before, after)
        disagreement, searched = None, False
        compared = _share_cases(before, after)
        if old_gate and new_gate and compared and standard["kind"] == "tyler":
            searched = True
            if any(change.counts for change in found):
                disagreement = smallest_disagreement(old_gate, new_gate, old_right=True)
            disagreement = disagreement or smallest_disagreement(
                old_gate, new_gate, old_right=False
            )
    return Diff(before.target, after.target, found, lost, disagreement, searched, compared)


def _standard(side: Run | Check) -> Mapping[str, Any]:
    if isinstance(side, Run):
        return side.standard
    return {key: getattr(side.settings, key) for key in COMPARABLE}


def _run(
    side: Run | Check, standard: Mapping[str, Any], enter: Callable[..., Gate], progress: Progress
) -> tuple[Run, Gate | None]:
    if isinstance(side, Run):
        return side, None
    settings = side.settings.updated({**standard, "expected_failures": {}})
    gate = enter(replace(side, settings=settings).gate())
    results = tuple(gate.result(prop) for prop in progress(gate.properties))
    return Run.from_report(Report(side.target.name, settings, results).to_json()), gate


def _share_cases(old: Run, new: Run) -> bool:
    return any(
        verdict.status != "unjudged" and case in new.verdicts.get(property_id, {})
        for property_id, verdicts in list(old.verdicts.items())[1:]
        for case, verdict in verdicts.items()
    )
