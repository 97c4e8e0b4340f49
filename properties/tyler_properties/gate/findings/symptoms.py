"""The ways in which properties fail, and what is known about each."""

from dataclasses import dataclass

from tyler_properties.gate.engine.results import PropertyResult, Severity
from tyler_properties.gate.engine.trial import (
    CaseResult,
)
from tyler_properties.gate.findings.triggers import Trigger

# The condition number of a matrix, past that of any ordinary answer.
DEGENERATE = 1e6

UNCHECKED = "unchecked"


@dataclass(frozen=True)
class Diagnosis:
    """Failures that share a key are one finding."""

    severity: Severity
    keys: frozenset[str]
    cause: str | None = None
    evidence: str | None = None
    is_explained: bool = False  # Whether the answer is known to be that of another problem.
    trigger: Trigger | None = None


@dataclass(frozen=True)
class Symptom:
    """One way in which one property fails."""

    result: PropertyResult
    outcome: CaseResult
    diagnosis: Diagnosis

    @property
    def is_reported(self) -> bool:
        """Whether this is the failure that the property itself shows."""
        return self.result.failure is not None and self.outcome is self.result.failure.outcome


def mostly_passes(result: PropertyResult) -> bool:
    return 2 * len(result.failures) <= result.cases
