"""Hold what one failing input suggests to other failures of the same finding.

A small input gives so few equations, and has so many features, that one of them fits by chance.
"""

import contextlib
import copy
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import numpy as np

from tyler_properties.gate.engine.trial import Call, CaseResult, Subject
from tyler_properties.gate.findings.experiment import Experiment
from tyler_properties.gate.findings.features import noise_like, nudged
from tyler_properties.kinds import Case

_WITNESSES = 9
# Not all of them, since a property can fail by two faults, and a fault can show in two ways.
_QUORUM = 2 / 3
_LARGE = 20_000  # entries

_Witness = TypeVar("_Witness")

# Whether something that is said of one failure is true of another.
Hypothesis = Callable[[Experiment], bool]


class Panel:
    """Until it is given the failures of a finding, it believes anything."""

    def __init__(self, subject: Subject) -> None:
        self.subject = subject
        self.experiment = functools.cache(functools.partial(Experiment, subject, known={}))
        self.is_critical = False
        self._calls: list[Call] = []

    def of(self, failures: Iterable[Sequence[CaseResult]]) -> "Panel":
        """For a finding, from the failures of each of its properties."""
        panel = copy.copy(self)
        panel.is_critical, panel._calls = True, list(_in_turn(failures))
        return panel

    def witnesses(self, on: Experiment) -> Iterator[Experiment]:
        """The other failures that are like this one."""
        alike = (c for c in self._calls if (c.truth is None) == (on.call.truth is None))
        return (self.experiment(call) for call in alike if call is not on.call)

    def confirms(self, hypothesis: Hypothesis, on: Experiment) -> bool:
        return most(hypothesis, self.witnesses(on))

    def confirms_where_solvable(self, hypothesis: Hypothesis) -> bool:
        answered = (call for call in self._calls if call.truth and call.estimate)
        return most(hypothesis, map(self.experiment, answered), 1 / 2)

    def survives_changes(self, hypothesis: Hypothesis, on: Experiment) -> bool:
        """Whether it holds as long as the failure does, once every number is off its value."""
        if not self.is_critical or on.is_raw or on.problem.x.size > _LARGE:
            return True
        outcomes = (on.attempt(case, on.form) for case in _variants(on))
        failures = _in_turn([[outcome for outcome in outcomes if outcome.fault]])
        return most(hypothesis, map(self.experiment, failures), 3 / 4)


def most(
    holds: Callable[[_Witness], bool], witnesses: Iterable[_Witness], quorum: float = _QUORUM
) -> bool:
    """Whether it holds for enough of the first few, as it does if there are none."""

    def dissents(witness: _Witness) -> bool:
        with np.errstate(all="ignore"), contextlib.suppress(ValueError):
            return not holds(witness)
        return True  # The experiment could not be set up.

    asked = list(itertools.islice(witnesses, _WITNESSES))
    tallies = itertools.accumulate(map(dissents, asked))
    return all(len(asked) - against >= quorum * len(asked) for against in tallies)


def _in_turn(failures: Iterable[Sequence[CaseResult]]) -> Iterator[Call]:
    """One from each property, then another, with no input twice."""
    seen = set()
    for outcome in itertools.chain(*itertools.zip_longest(*map(_telling, failures))):
        call = outcome and outcome.failing_call
        if call and call.problem and call.reply and (call.wrong or not call.truth):
            key = (call.problem.input_key, call.request.layout, call.request.arguments["x"].dtype)
            if key not in seen:
                seen.add(key)
                yield call


def _telling(failures: Sequence[CaseResult]) -> list[CaseResult]:
    """In no order of the catalogue's, but last those that are costly or barely fail."""
    order = np.random.RandomState(0).permutation(len(failures))
    shuffled = (failures[index] for index in order)
    return sorted(shuffled, key=lambda o: (o.case.x.size > _LARGE, o.severity == 0))


def _variants(on: Experiment) -> Iterator[Case]:
    """Zeros, signs and rough sizes stay."""
    case = on.problem
    for way in (1, -1):
        arguments = {
            name: value * (1 + 0.3 * way * noise_like(value) if value.ndim else 0.85 + 0.05 * way)
            for name, value in case.arguments.items()
        }
        x = case.x * (1 + 0.2 * way * noise_like(case.x))
        yield replace(nudged(on.kind, case, x), arguments=arguments)
        yield replace(case, arguments=arguments, truth=None)
        yield nudged(on.kind, case, x)
