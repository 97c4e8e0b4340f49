"""Join the failures that one fault causes."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from tyler_properties.gate.engine.gate import preference
from tyler_properties.gate.engine.results import SEVERITIES, PropertyResult
from tyler_properties.gate.engine.trial import CaseResult
from tyler_properties.gate.findings.diagnosis import diagnose
from tyler_properties.gate.findings.features import FAR_ROWS
from tyler_properties.gate.findings.iterates import (
    EARLY,
)
from tyler_properties.gate.findings.replication import Panel
from tyler_properties.gate.findings.rivals import (
    SINGLE,
)
from tyler_properties.gate.findings.symptoms import (
    DEGENERATE,
    UNCHECKED,
    Symptom,
    mostly_passes,
)
from tyler_properties.gate.findings.triggers import EVERYWHERE

# Changes of these sorts also change how many steps an iteration needs.
_AFFECTING_SPEED = frozenset({"axes", "conditioning", "parameter", EARLY})
# Iterates that degenerate are ill conditioned, and some rows lie very far out in their metric.
_DEGENERACY = frozenset({"conditioning", FAR_ROWS})
_BOUNDARY = "refuses-boundary"


def _sort(outcome: CaseResult) -> object:
    """A property can fail by two faults. Gross and slight errors are told apart too."""
    return outcome.symptom, outcome.severity == 2


def _symptoms(panel: Panel, result: PropertyResult) -> Iterator[Symptom]:
    assert result.failure is not None
    shown = result.failure.outcome
    examples = {_sort(shown): shown}
    for outcome in sorted(result.worse or result.failures, key=preference):
        examples.setdefault(_sort(outcome), outcome)
    for outcome in examples.values():
        yield Symptom(result, outcome, diagnose(panel, result, outcome))


def _accepts(symptom: Symptom) -> bool:
    call = symptom.outcome.failing_call
    return call is not None and call.truth is None


def _is_beyond_single(symptom: Symptom) -> bool:
    """Whether its input would overflow or vanish in float32."""
    call = symptom.outcome.failing_call
    if call is None or call.problem is None:
        return False
    sizes, limits = np.abs(call.problem.x), np.finfo(np.float32)
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    return bool(((sizes < limits.tiny) | (sizes > limits.max)).any())


def _is_degenerate(symptom: Symptom) -> bool:
    call = symptom.outcome.failing_call
    return bool(call and call.estimate and np.linalg.cond(call.estimate.factor) ** 2 > DEGENERATE)


def _minds_conditioning(symptom: Symptom) -> bool:
    return symptom.diagnosis.severity == "wrong" and bool(symptom.diagnosis.keys & _DEGENERACY)


def _keys_of_acceptance(symptom: Symptom, others: Sequence[Symptom]) -> frozenset[str]:
    """Another fault may be why it answers where there is no answer."""
    if any("ridge" in other.diagnosis.keys for other in others):
        return frozenset({"ridge"})
    # A target that refuses most such data does check.
    if mostly_passes(symptom.result):
        plain = (o for o in others if o.diagnosis.severity == "wrong" and not o.outcome.hard)
        for other in plain:
            is_of_form = other.diagnosis.keys & {"layout", "dtype"}
            if other.outcome.error and not other.result.prop.topic and not is_of_form:
                return other.diagnosis.keys
    # On such data the iterates degenerate, and so meet a fault that bad conditioning brings out.
    if _is_degenerate(symptom) and any(map(_minds_conditioning, others)):
        met = (other.diagnosis.keys for other in others if _minds_conditioning(other))
        return symptom.diagnosis.keys | (next(met) & _DEGENERACY)
    return symptom.diagnosis.keys


def _keys(symptom: Symptom, others: Sequence[Symptom]) -> frozenset[str]:
    """With those of the fault that most likely accounts for it, if it has shown none of its own."""
    own = symptom.diagnosis
    keys = {key for other in others for key in other.diagnosis.keys}
    pervasive = [o.diagnosis for o in others if EVERYWHERE in o.diagnosis.keys]
    # What is wrong on the plainest data will be wrong, in one way or another, on all others.
    if pervasive and not own.is_explained and own.severity != "crash":
        return own.keys | {EVERYWHERE}
    if SINGLE in keys and _is_beyond_single(symptom):
        return own.keys | {SINGLE}
    # A fixed ridge shows wherever the answer has a small variance.
    if "ridge" in keys and not own.is_explained and own.keys in ({"magnitude"}, {"conditioning"}):
        return own.keys | {"ridge"}
    siblings = (o for o in others if o.result is symptom.result and o is not symptom)
    alike = [o.diagnosis.keys for o in siblings if o.outcome.fault == symptom.outcome.fault]
    # A slight error beside a gross one in the same sweep is its beginning.
    if own.severity == "loose" and not own.is_explained and alike:
        return frozenset().union(*alike)
    # With no check of convergence at all, it would also have failed on slow data.
    fails_if_slow = any(UNCHECKED in o.diagnosis.keys and not _accepts(o) for o in others)
    # What stops short on slow data may do so on any, with an error no larger.
    if fails_if_slow and not own.is_explained and own.keys <= _AFFECTING_SPEED:
        stopped = (o.outcome.error for o in others if UNCHECKED in o.diagnosis.keys)
        if (symptom.outcome.error or np.inf) < 10 * max(error or 0 for error in stopped):
            return frozenset({UNCHECKED})
    if own.keys == {UNCHECKED} and not own.is_explained and not fails_if_slow:
        return _keys_of_acceptance(symptom, others)
    return own.keys or frozenset({"unexplained"})


def _groups(symptoms: Sequence[Symptom]) -> list[list[Symptom]]:
    groups: list[tuple[set[str], list[Symptom]]] = []
    for symptom in symptoms:
        keys, members = set(_keys(symptom, symptoms)), [symptom]
        for group in [group for group in groups if group[0] & keys]:
            groups.remove(group)
            keys, members = keys | group[0], group[1] + members
        groups.append((keys, members))
    return [members for _, members in groups]


def _confirmed(
    panel: Panel, members: Sequence[Symptom], beside: Sequence[Symptom] = ()
) -> list[Symptom]:
    """Diagnosed again, with only what holds for the others too."""
    critical = panel_of(panel, [*members, *beside])
    return [replace(m, diagnosis=diagnose(critical, m.result, m.outcome)) for m in members]


def panel_of(panel: Panel, members: Sequence[Symptom]) -> Panel:
    return panel.of(
        [o for o in m.result.worse or m.result.failures if _sort(o) == _sort(m.outcome)]
        for m in members
    )


def _still_together(panel: Panel, members: Sequence[Symptom]) -> list[list[Symptom]]:
    """Only a cause that is confirmed can join a refusal and a slight error."""
    confirmed = _confirmed(panel, members)
    slight = [m for m in confirmed if m.diagnosis.severity == "loose" and _is_vague([m])]
    refusals = [m for m in confirmed if m.diagnosis.severity == "refuses"]
    if slight and refusals and len(slight) + len(refusals) == len(members):
        return [_confirmed(panel, slight), _confirmed(panel, refusals)]
    return [confirmed]


def _is_vague(members: Sequence[Symptom]) -> bool:
    return all(m.diagnosis.keys <= {EARLY} for m in members) and not _is_explained(members)


def _is_mute(members: Sequence[Symptom]) -> bool:
    """Its answers are wrong, and no experiment says why."""
    return all(
        m.diagnosis.cause is None and m.outcome.fault == "answer" and not m.result.prop.topic
        for m in members
    )


def _is_part_of(panel: Panel, part: Sequence[Symptom], whole: Sequence[Symptom]) -> bool:
    """They share a cause, or the part has none and nothing sets it apart."""
    own, others = ({k for m in group for k in m.diagnosis.keys} for group in (part, whole))
    if (own & others) - {EARLY, UNCHECKED}:
        return True
    severities = tuple(lead_of(group).diagnosis.severity for group in (part, whole))
    is_beside = {m.result.id for m in part} <= {m.result.id for m in whole if m.outcome.error}
    if severities == ("loose", "wrong") and is_beside:  # It is the beginning of the gross error.
        return True
    if severities == ("wrong", "loose"):
        return False
    if not _is_mute(part):
        return _accounts_for(panel, whole, part) and _accounts_for(panel, part, whole)
    # Any fault that changes the problem may give it an answer, above all on the boundary.
    if all(_accepts(m) and (mostly_passes(m.result) or m.result.id == _BOUNDARY) for m in part):
        return any(m.outcome.error and not m.result.prop.topic for m in whole)
    if _is_mute(whole):
        return bool({m.outcome.symptom for m in part} & {m.outcome.symptom for m in whole})
    return _accounts_for(panel, whole, part)


def _accounts_for(panel: Panel, group: Sequence[Symptom], other: Sequence[Symptom]) -> bool:
    """Whether the trigger of one group is also that of the other's wrong answers."""
    trigger = lead_of(group).diagnosis.trigger
    if trigger is None or not any(m.outcome.error for m in other):
        return False
    return panel_of(panel, other).confirms_where_solvable(trigger.accounts_for)


def faults_of(panel: Panel, failed: Iterable[PropertyResult]) -> list[list[Symptom]]:
    """A first diagnosis sorts the symptoms, and each is then held to the others of its group."""
    symptoms = [symptom for result in failed for symptom in _symptoms(panel, result)]
    groups = [part for members in _groups(symptoms) for part in _still_together(panel, members)]

    def join(parts: Sequence[list[Symptom]]) -> None:
        if len(parts) > 1:
            groups[:] = [group for group in groups if not any(group is part for part in parts)]
            groups.append(_confirmed(panel, [member for part in parts for member in part]))

    def part_and_whole() -> Sequence[list[Symptom]]:
        return next((p for p in itertools.permutations(groups, 2) if _is_part_of(panel, *p)), ())

    while pair := part_and_whole():
        join(pair)
    # What has shown nothing, or only a slight error, is no reason to claim a further fault.
    vague = [group for group in groups if _is_vague(group)]
    wrong = [g for g in groups if not _is_vague(g) and any(m.outcome.error for m in g)]
    join(vague + wrong if len(wrong) == 1 and vague else vague)
    # An iteration has one tolerance, wherever it shows.
    loose = [g for g in groups if all(m.diagnosis.severity == "loose" for m in g)]
    join([g for g in loose if not any(UNCHECKED in m.diagnosis.keys for m in g)])
    # Answers that are wrong for no known reason may be why it answers where it should not.
    mute = [member for group in groups if _is_mute(group) for member in group]
    return [
        _confirmed(panel, group, mute) if mute and all(map(_accepts, group)) else group
        for group in groups
    ]


def _is_explained(members: Iterable[Symptom]) -> bool:
    return any(m.diagnosis.is_explained or EVERYWHERE in m.diagnosis.keys for m in members)


def lead_of(members: Iterable[Symptom]) -> Symptom:
    return min(members, key=_rank)


def _rank(symptom: Symptom) -> tuple[int, ...]:
    """Most serious, best understood, on ordinary data, and smallest."""
    diagnosis, outcome = symptom.diagnosis, symptom.outcome
    return (
        SEVERITIES.index(diagnosis.severity),
        symptom.result.id == "non-finite-input",  # Its cause would not account for the others.
        not diagnosis.is_explained,
        EVERYWHERE not in diagnosis.keys or _accepts(symptom),  # Wrong on the plainest data.
        diagnosis.cause is None,
        UNCHECKED not in diagnosis.keys and diagnosis.keys <= _AFFECTING_SPEED,
        not symptom.is_reported,
        outcome.hard,
        outcome.case.x.size,
    )
