"""The frozen cases as data, for a test suite that has no Python."""

import functools
import json
from collections.abc import Iterator
from importlib.resources import files
from typing import Any

import numpy as np

from tyler_certificates import certify_accuracy
from tyler_core.linalg import Array, hermitian_part
from tyler_properties.catalog import catalogue_for
from tyler_properties.catalog.truth import truth_of
from tyler_properties.catalog.tyler.existence import verdict_of
from tyler_properties.gate.settings import SUITE, Settings
from tyler_properties.gate.trial import judge
from tyler_properties.targets.adapters import reference
from tyler_properties.targets.in_process import InProcessRunner
from tyler_properties.targets.wire import encode_numbers

VECTORS_FORMAT = {"format": "tyler-check/vectors", "version": 1}

# These are about the calls, not about the numbers in them.
_WITHOUT_VECTORS = (
    "conventions",
    "no-mutation",
    "repeatable",
    "integer-input",
    "float32-input",
    "memory-layout",
)


@functools.cache
def frozen_inputs() -> dict[str, Array]:
    """Each distinct input that the frozen cases put to a target, by a stable id."""
    runner, settings = InProcessRunner({"fit": reference.fit}), Settings(complex=True)
    inputs: dict[object, tuple[str, Array]] = {}
    for prop in catalogue_for("tyler").properties:
        if prop.id in _WITHOUT_VECTORS or (prop.requires and prop.requires(runner, settings)):
            continue
        for case in prop.frozen():
            outcome = judge(prop, case, runner, settings)
            if outcome.status != "unjudged":
                x = outcome.calls[-1].request.arguments["x"]
                inputs.setdefault((x.shape, x.tobytes()), (f"{prop.id}/{case.name}", x))
    return dict(inputs.values())


def _rows(name: str, matrix: Array) -> dict[str, Any]:
    parts = (
        {name: matrix.real, f"{name}_imag": matrix.imag}
        if np.iscomplexobj(matrix)
        else {name: matrix}
    )
    return {key: [encode_numbers(row) for row in part] for key, part in parts.items()}


def _expectation(x: Array, accuracy: float) -> dict[str, Any]:
    verdict = verdict_of(x) if np.isfinite(x).all() else "non_finite"
    if verdict != "unique":
        many = verdict == "non_unique"
        return {
            "tier": "all",
            "verdict": verdict,
            "refusal": "allowed" if many else "required",
            "tolerance": None,
            "residual_tolerance": accuracy if many else None,
            "certified_error": None,
            "expected": None,
        }
    truth = truth_of(x)
    expected = hermitian_part(truth.matrix)
    error = certify_accuracy(x, expected).upper
    return {
        "tier": "all" if truth.hardship else "core",
        "verdict": verdict,
        "refusal": "allowed" if truth.hardship else "wrong",
        "tolerance": truth.distance_allowance(accuracy + truth.floor) + error,
        "residual_tolerance": accuracy + truth.floor,
        "certified_error": error,
        **_rows("expected", expected),
    }


def vectors(accuracy: float) -> Iterator[dict[str, Any]]:
    for name, x in frozen_inputs().items():
        n, p = x.shape
        yield {"id": name, "n": n, "p": p, **_expectation(x, accuracy), **_rows("x", x)}


def vectors_text(entries: list[dict[str, Any]], accuracy: float) -> str:
    """One line for each vector, so that a change to the file reads well in a diff."""
    header = {"$schema": "schema.json", **VECTORS_FORMAT, "suite": SUITE, "accuracy": accuracy}
    lines = (json.dumps(entry, separators=(",", ":"), allow_nan=False) for entry in entries)
    return json.dumps(header)[:-1] + ', "vectors": [\n' + ",\n".join(lines) + "\n]}\n"


def schema_text() -> str:
    return files(__package__).joinpath("schema.json").read_text(encoding="utf-8")
