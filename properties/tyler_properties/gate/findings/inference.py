"""The cause of a wrong answer or a refusal, from what triggers it and what it solves."""

import itertools
import re
from dataclasses import replace

import numpy as np

from tyler_properties.gate.engine.results import PropertyResult, Severity
from tyler_properties.gate.engine.trial import (
    GROSS_ERROR,
    Call,
    CaseResult,
    Subject,
)
from tyler_properties.gate.findings.experiment import SLIGHT_ERROR, Experiment
from tyler_properties.gate.findings.explanation import (
    Explanation,
)
from tyler_properties.gate.findings.iterates import (
    EARLY,
    SHORTCUT,
    as_iterate,
    as_shortcut,
    is_trivial,
    is_unconverged,
)
from tyler_properties.gate.findings.replication import Panel, most
from tyler_properties.gate.findings.rivals import (
    as_multiple,
    as_other_center,
    as_other_parameter,
    as_rescaled,
    as_ridged,
    as_rival,
    as_single,
)
from tyler_properties.gate.findings.symptoms import (
    DEGENERATE,
    UNCHECKED,
    Diagnosis,
    mostly_passes,
)
from tyler_properties.gate.findings.triggers import EVERYWHERE, SLOW, Trigger, triggers_of
from tyler_properties.text import count

_WIDE = 8  # columns
_SINGULAR = 1e14  # A condition number that rounding alone leaves to a singular matrix.

# A tolerance seldom happens to be met after a multiple of this many steps.
_ROUND_STEPS = 50
# A stopping rule that is met at once also takes the same few steps on any data.
_FEWEST_CAPPED = 4
_ABOUT_CONVERGENCE = re.compile("converg|iter|steps", re.IGNORECASE)
_NAN_FOR_REFUSAL = "NaN for a refusal"


# The trigger that a property stands for, where no single answer can be called wrong.
_APART = {
    "overall-units": "magnitude",
    "column-units": "conditioning",
    "affine-equivariance": "conditioning",
    "translation": "offset",
    "row-order": "rows",
    "memory-layout": "layout",
    "integer-input": "dtype",
    "float32-input": "dtype",
}

# The likeliest first.
_EXPLAINERS = (
    as_shortcut,
    as_single,
    as_iterate,
    as_rival,
    as_other_parameter,
    as_rescaled,
    as_multiple,
    as_ridged,
    as_other_center,
)


def by_experiment(
    panel: Panel, result: PropertyResult, outcome: CaseResult, call: Call
) -> Diagnosis:
    if call.truth and not call.wrong and outcome.fault == "answer":
        # Each answer is within its own allowance, and only the two together are not.
        return Diagnosis("wrong", frozenset({_APART.get(result.id, result.id)}))
    experiment = panel.experiment(call)
    if _varies(call, experiment.again):
        cause = "It keeps state or draws random numbers: the same call gave another result."
        return Diagnosis("wrong", frozenset({"state"}), cause, is_explained=True)
    trigger = _trigger(panel, experiment)
    if outcome.fault == "refusal":
        return _of_refusal(result, outcome, trigger)
    explanation = _explanation(panel, experiment, trigger)
    is_untold = explanation is None and (trigger is None or trigger.key == EVERYWHERE)
    if is_untold and _is_familiar(panel.subject, call):
        # That may be a cache, or a fault that makes two inputs alike.
        evidence = "It gave the same answer to an earlier input."
        return Diagnosis("wrong", frozenset({"state"}), evidence=evidence, is_explained=True)
    if call.truth is None and (outcome.error or np.inf) < SLIGHT_ERROR and explanation is None:
        return Diagnosis("loose", frozenset({EARLY}))  # It is near one of many solutions.
    if call.truth is None:
        found = _of_acceptance(panel, result, call, trigger, explanation)
    else:
        found = _of_wrong_answer(panel, outcome, experiment, trigger, explanation)
    return replace(found, trigger=trigger)


def _trigger(panel: Panel, experiment: Experiment) -> Trigger | None:
    """One that can be put into words is preferred."""
    confirmed = (t for t in triggers_of(experiment) if panel.confirms(t.accounts_for, experiment))
    first = next(confirmed, None)
    if first is None or first.observation:
        return first
    return next((each for each in confirmed if each.observation), first)


def _explanation(
    panel: Panel, experiment: Experiment, trigger: Trigger | None
) -> Explanation | None:
    def is_telling(other: Experiment) -> bool:
        """One column, or a slight error, would fit anything or nothing."""
        is_clear = 3 * other.error > min(experiment.error, SLIGHT_ERROR)
        return other.call.estimate is not None and other.problem.p > 1 and is_clear

    witnesses = list(filter(is_telling, panel.witnesses(experiment)))
    # Two columns leave so few equations that unlike faults give the same answer.
    wide = [other for other in witnesses if other.problem.p > 2]
    witnesses = wide if len(wide) > 2 else witnesses
    for explanation in (found for each in _EXPLAINERS for found in experiment.found_by(each)):
        # On other data its start may differ from any of ours.
        holds = is_unconverged if explanation.key == EARLY else explanation.accounts_for
        is_borne_out = most(holds, witnesses)
        if not is_borne_out and trigger and trigger.observation and trigger.planted:
            # It may show in full only where the trigger is as strong as here.
            planted = trigger.planted.calls
            is_borne_out = bool(planted) and explanation.accounts_for(panel.experiment(planted[-1]))
        if is_borne_out and panel.survives_changes(holds, experiment):
            return explanation
    return None


def _is_cap(panel: Panel, experiment: Experiment, steps: int) -> bool:
    """A tolerance is met after more steps on slower data."""
    if steps % _ROUND_STEPS == 0:
        return True
    wider = (w for w in panel.witnesses(experiment) if w.problem.p != experiment.problem.p)
    counts = [found.steps for w in itertools.islice(wider, 6) for found in w.found_by(as_iterate)]
    return steps > _FEWEST_CAPPED and len(counts) > 2 and set(counts) == {steps}


def _is_late(panel: Panel, experiment: Experiment, least_p: int = 1) -> bool:
    """On quick data in the plane, all parts of an error die at much the same rate."""
    others = [other for other in panel.witnesses(experiment) if other.problem.p >= least_p]
    return bool(others) and is_unconverged(experiment) and most(is_unconverged, others)


def _varies(call: Call, again: CaseResult) -> bool:
    if again.status == "unjudged" or not again.calls or again.calls[-1].reply is None:
        return False
    assert call.reply is not None
    first, second = call.reply.values, again.calls[-1].reply.values
    if len(first) != len(second) or any(
        a.shape != b.shape for a, b in zip(first, second, strict=True)
    ):
        return True
    # Threads may order a sum differently from one call to the next.
    pairs = zip(first, second, strict=True)
    return not all(np.allclose(a, b, rtol=1e-9, atol=0, equal_nan=True) for a, b in pairs)


def _is_familiar(subject: Subject, call: Call) -> bool:
    if not (call.truth and call.values and call.residual > SLIGHT_ERROR) or is_trivial(call):
        return False
    return call.answer_hash in subject.right_answers


def _sentences(*parts: str | None) -> str | None:
    return " ".join(part for part in parts if part) or None


def _has_nan(call: Call) -> bool:
    return call.reply is not None and any(np.isnan(value).any() for value in call.reply.values)


def _of_refusal(result: PropertyResult, outcome: CaseResult, trigger: Trigger | None) -> Diagnosis:
    key, cause = (trigger.key, trigger.observation) if trigger else (None, None)
    if key == SLOW:  # No experiment shows that, so its words must.
        if _ABOUT_CONVERGENCE.search(outcome.message):
            key, cause = "slow refusal", _sentences("It gives up too soon.", cause)
        else:
            key, cause = None, None
    # Other words alone show no other fault.
    keys = frozenset({key or f"refusal in {result.id}", outcome.symptom[1]})
    return Diagnosis("refuses", keys, cause)


def _of_acceptance(
    panel: Panel,
    result: PropertyResult,
    call: Call,
    trigger: Trigger | None,
    explanation: Explanation | None,
) -> Diagnosis:
    """It answered where there is no answer."""
    assert call.problem is not None
    is_finite = bool(np.isfinite(call.problem.x).all())
    if trigger and trigger.key != EVERYWHERE:
        keys = {trigger.key, *([explanation.key] if explanation else [])}
        cause = _sentences(explanation.cause if explanation else None, trigger.observation)
        return Diagnosis("wrong", frozenset(keys), cause, is_explained=True)
    keys = {UNCHECKED if is_finite else "non-finite"}
    if explanation:
        if explanation.key.startswith(SHORTCUT):  # A fallback, not a fault in the iteration.
            return Diagnosis("wrong", frozenset({*keys, explanation.key}), explanation.cause)
        return Diagnosis(
            "wrong", frozenset({explanation.key}), explanation.cause, is_explained=True
        )
    if not is_finite:
        passes_through = "What is not finite goes unchecked through its arithmetic."
        return Diagnosis("wrong", frozenset(keys), passes_through if _has_nan(call) else None)
    if call.estimate is None:
        return Diagnosis("wrong", frozenset(keys | {_NAN_FOR_REFUSAL} if _has_nan(call) else keys))
    condition = np.linalg.cond(call.estimate.factor) ** 2
    facts = f"residual {call.residual:.1e} and condition number {condition:.1e}"
    # An iteration with nothing to converge to levels off or degenerates, on most such data.
    is_odd = mostly_passes(result) or (call.residual > SLIGHT_ERROR and condition < DEGENERATE)
    # One that converges to the answer of another equation is wrong on solvable data in other ways.
    if is_odd or not panel.confirms_where_solvable(is_unconverged):
        return Diagnosis("wrong", frozenset(keys), evidence=f"What it returned has {facts}.")
    cause = f"Its test of convergence is missing or too lax: what it returned has {facts}."
    if result.id == "refuses-low-rank":  # The first step of any plain iteration is then singular.
        if condition > _SINGULAR:
            return Diagnosis("wrong", frozenset(keys), evidence=f"What it returned has {facts}.")
        cause = "A ridge or a fallback keeps the matrix invertible where the iteration breaks down."
    return Diagnosis("wrong", frozenset(keys), cause)


def _of_wrong_answer(
    panel: Panel,
    outcome: CaseResult,
    experiment: Experiment,
    trigger: Trigger | None,
    explanation: Explanation | None,
) -> Diagnosis:
    call = experiment.call
    assert call.reply is not None
    keys = {UNCHECKED if trigger.key == SLOW else trigger.key} if trigger else set()
    observation = trigger.observation if trigger else None
    if call.estimate is None:
        values = [value for value in call.reply.values if value.ndim > 1]
        lost = any(not value.any() or np.isinf(value).all() for value in values)
        # With few columns, that has many other causes.
        overflows = lost and ("columns" in keys or experiment.problem.p >= _WIDE)
        overflow = "The whole matrix is out of range, as when a determinant overflows."
        is_shown = UNCHECKED not in keys  # No experiment shows that slowness is to blame.
        cause = _sentences(overflow if overflows else None, observation if is_shown else None)
        if lost:
            keys = {"range"} | (keys & {"magnitude", "few-rows"})
        elif outcome.hard and _has_nan(call) and keys & {UNCHECKED, "conditioning"}:
            keys.add(_NAN_FOR_REFUSAL)
        return Diagnosis("wrong", frozenset(keys or {outcome.symptom[1]}), cause)
    if outcome.error is None and call.residual <= SLIGHT_ERROR:  # It is not symmetric.
        keys = keys if call.residual > call.allowance else keys & {EVERYWHERE}
        return Diagnosis("wrong", frozenset({outcome.symptom[1], *keys}), is_explained=True)
    is_early = explanation is not None and explanation.key == EARLY
    is_slow = trigger is not None and trigger.key == SLOW
    steps = explanation.steps if explanation else None
    is_capped = steps is not None and _is_cap(panel, experiment, steps)
    if is_capped or (is_slow and (is_early or explanation is None)):
        when = "before it has converged" + (f", after {count(steps, 'step')}" if steps else "")
        when = f"at a cap of {steps} on its steps" if is_capped else when
        capped = f"It returns its last iterate {when}."
        is_shown = explanation is not None or _is_late(panel, experiment)
        cause = _sentences(capped, observation if is_slow else None) if is_shown else None
        severity: Severity = "wrong" if call.residual > SLIGHT_ERROR else "loose"
        return Diagnosis(severity, frozenset({UNCHECKED, "cap"}), cause, is_explained=is_early)
    cause = _sentences(explanation.cause if explanation else None, observation)
    if is_early and call.residual <= GROSS_ERROR:
        assert explanation is not None
        # A stopping rule that depends on the coordinates may also be grossly wrong elsewhere.
        keys = keys & {"conditioning", "magnitude"} or {EARLY}
        return Diagnosis("loose", frozenset(keys), explanation.cause, is_explained=True)
    if explanation:
        keys.add("far too early" if is_early else explanation.key)
        return Diagnosis("wrong", frozenset(keys), cause, is_explained=True)
    if call.residual <= SLIGHT_ERROR:
        if cause is None and _is_late(panel, experiment, least_p=3):
            cause = "It stops too early: its error is that of an unfinished iteration."
        return Diagnosis("loose", frozenset(keys - {EVERYWHERE} or {EARLY}), cause)
    return Diagnosis("wrong", frozenset(keys), cause)
