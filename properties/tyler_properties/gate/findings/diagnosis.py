"""The cause of one failure. A crash, or a property with a topic, needs no experiment."""

from dataclasses import replace

import numpy as np

from tyler_core.geometry import factor_log_ratios
from tyler_properties.gate.catalogue.asking import MANY_ROWS
from tyler_properties.gate.catalogue.truth import difficulty_of
from tyler_properties.gate.engine.results import PropertyResult, Severity
from tyler_properties.gate.engine.trial import (
    Call,
    CaseResult,
    Property,
    Subject,
    judge,
)
from tyler_properties.gate.findings.inference import by_experiment
from tyler_properties.gate.findings.replication import Panel
from tyler_properties.gate.findings.symptoms import Diagnosis
from tyler_properties.gate.findings.topics import cause_by_topic
from tyler_properties.gate.findings.triggers import EVERYWHERE
from tyler_properties.text import printable

_HINTS = {
    "mutation": "To find the line that writes, pass it a read-only array.",
    "gradient": "Its answer for this input is right.",
}


def diagnose(panel: Panel, result: PropertyResult, outcome: CaseResult) -> Diagnosis:
    subject, prop, call = panel.subject, result.prop, outcome.failing_call
    with np.errstate(all="ignore"):
        if outcome.fault == "crash":
            return _of_crash(subject, outcome)
        if call is None or call.reply is None:
            return Diagnosis("wrong", frozenset({prop.id}))
        is_unusable = call.wrong and call.estimate is None
        is_on_topic = bool(prop.topic) and outcome.fault == "answer" and not is_unusable
        is_robustness = prop.topic == "outliers"
        if is_robustness and _is_due_to_outliers(subject, prop, outcome):
            found = _of_topic(panel, result, outcome, call)
        elif is_robustness and is_on_topic:  # It fails without them too.
            found = Diagnosis("wrong", frozenset())
        elif call.problem is None or is_on_topic:
            found = _of_topic(panel, result, outcome, call)
        else:
            try:
                found = by_experiment(panel, result, outcome, call)
            except ValueError:  # An experiment that cannot be set up must not cost the verdict.
                found = Diagnosis(_severity(outcome), frozenset())
        if not subject.kind.equation and outcome.error is None:  # Its experiments show little.
            found = replace(found, keys=found.keys | {outcome.symptom[1]})
        return replace(found, evidence=found.evidence or _undeclared_signal(outcome, call))


def _of_crash(subject: Subject, outcome: CaseResult) -> Diagnosis:
    """Each experiment could cost a whole timeout, so this goes by what the input is like."""
    call, keys = outcome.calls[-1], frozenset({"crash: " + outcome.symptom[1]})
    if call.problem is None:
        return Diagnosis("crash", keys)
    if not np.isfinite(call.problem.x).all():
        return Diagnosis("crash", keys, "It does not check that its input is finite.")
    if call.truth is None and call.request.function == "fit":
        hangs = "no answer within" in outcome.message
        how = "Its loop does not end" if hangs else "It aborts, where it should raise,"
        return Diagnosis("crash", keys, f"{how} on data that have no unique answer.")
    if (rows := len(call.problem.x)) > MANY_ROWS:
        advice = f"The input has {rows:,} rows. If it is not meant for so many, declare max-rows."
        return Diagnosis("crash", keys, evidence=advice)
    difficulty = call.truth and difficulty_of(
        subject.kind, call.problem, call.truth, subject.settings.limits
    )
    return Diagnosis("crash", keys, evidence=f"The input has {difficulty}." if difficulty else None)


def _of_topic(panel: Panel, result: PropertyResult, outcome: CaseResult, call: Call) -> Diagnosis:
    prop = result.prop
    topic = "step" if call.request.function == "step" and prop.topic != "mutation" else prop.topic
    if topic == "bias" and "bias of" in outcome.message:
        # It then fails on any data, once they are many enough to show the bias.
        return Diagnosis("wrong", frozenset({topic, EVERYWHERE}), is_explained=True)
    evidence = _HINTS.get(topic or "")
    if topic == "scale" and call.estimate:
        logs = factor_log_ratios(call.estimate.factor, np.eye(len(call.estimate.factor)))
        trace, determinant = np.exp(logs).sum(), np.exp(logs.sum())
        evidence = f"Its trace is {trace:.6g} and its determinant {determinant:.6g}."
    if "with fields" in ((call.reply and call.reply.unusable) or ""):
        cause: str | None = "Declare which of them is the matrix: field = 'NAME', or --field NAME."
    else:
        cause = cause_by_topic(panel, result, outcome) if panel.is_critical else None
    keys = frozenset({topic or prop.id})
    return Diagnosis(_severity(outcome), keys, cause, evidence, is_explained=topic != "step")


def _severity(outcome: CaseResult) -> Severity:
    return "refuses" if outcome.fault == "refusal" else "wrong"


def _is_due_to_outliers(subject: Subject, prop: Property, outcome: CaseResult) -> bool:
    case = outcome.case
    if case.per_row is None:  # They cannot be taken out again.
        return outcome.error is not None
    return judge(prop, replace(case, per_row=0 * case.per_row), subject).status != "failed"


def _undeclared_signal(outcome: CaseResult, call: Call) -> str | None:
    assert call.reply is not None
    values, warnings = call.reply.values, call.reply.warnings
    if outcome.fault != "answer" or call.reply.error or (call.truth and not call.wrong):
        return None
    if any(np.isnan(value).any() for value in values):
        return "If NaN is how it refuses, declare refusal = ['nan']."
    if not values and call.reply.unusable is None:
        return "If returning nothing is how it refuses, declare refusal = ['none']."
    if warnings:
        said = printable(warnings[0], 100)
        return f"It warned: {said}. If that is a refusal, declare refusal = ['warning']."
    return None
