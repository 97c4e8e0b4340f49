"""Make a finding of each fault, shown on one small input."""

from collections.abc import Sequence
from dataclasses import replace

from tyler_properties.gate.engine.gate import Gate
from tyler_properties.gate.engine.results import SEVERITIES, Failure, Finding, PropertyResult
from tyler_properties.gate.findings.diagnosis import diagnose
from tyler_properties.gate.findings.grouping import faults_of, lead_of, panel_of
from tyler_properties.gate.findings.replication import Panel
from tyler_properties.gate.findings.symptoms import Diagnosis, Symptom


def _with_cause(failure: Failure, diagnosis: Diagnosis) -> Failure:
    return replace(failure, cause=diagnosis.cause, evidence=diagnosis.evidence)


def _finding(gate: Gate, panel: Panel, members: list[Symptom]) -> Finding:
    lead = lead_of(members)
    failure, diagnosis = lead.result.failure, lead.diagnosis
    if failure is None or not lead.is_reported:
        failure = gate.smallest(lead.result.prop, [lead.outcome])
        reduced = diagnose(panel_of(panel, members), lead.result, failure.outcome)
        if reduced.keys == diagnosis.keys:
            diagnosis = reduced
        else:  # Reduction has slipped to another fault.
            failure = gate.smallest(replace(lead.result.prop, reducible=False), [lead.outcome])
    order = [prop.id for prop in gate.properties]
    ids = dict.fromkeys([lead.result.id, *sorted({m.result.id for m in members}, key=order.index)])
    outcomes = tuple(member.outcome for member in members)
    return Finding(lead.diagnosis.severity, tuple(ids), _with_cause(failure, diagnosis), outcomes)


def _urgency(finding: Finding) -> tuple[int, int, int]:
    outcome = finding.failure.outcome
    return SEVERITIES.index(finding.severity), -outcome.severity, outcome.case.x.size


def with_findings(
    gate: Gate, results: Sequence[PropertyResult]
) -> tuple[tuple[PropertyResult, ...], tuple[Finding, ...]]:
    """The results, with a cause for each failure that has one, and the findings."""
    failed = (result for result in results if result.status == "failed" and result.failure)
    panel = Panel(gate.subject)
    faults = faults_of(panel, failed)
    diagnosed = {
        s.result.id: replace(s.result, failure=_with_cause(s.result.failure, s.diagnosis))
        for members in faults
        for s in members
        if s.is_reported and s.result.failure
    }
    findings = sorted((_finding(gate, panel, members) for members in faults), key=_urgency)
    return tuple(diagnosed.get(result.id, result) for result in results), tuple(findings)
