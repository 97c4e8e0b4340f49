"""Replay files: one failing case, with its exact numbers."""

import json
import sys
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from tyler_core.linalg import Array
from tyler_properties.files import write_atomically
from tyler_properties.gate.documents import DocumentError, read_document
from tyler_properties.gate.model import Case
from tyler_properties.gate.settings import Settings
from tyler_properties.gate.trial import Outcome
from tyler_properties.targets import wire

REPLAY_FORMAT = {"format": "tyler-check/replay", "version": 1}


@dataclass(frozen=True)
class Replay:
    target: str  # Only ever compared or shown: a file must not choose what code runs.
    kind: str
    property_id: str
    declared: Mapping[str, Any]  # The flags or keyword arguments of the run.
    case: Case

    def write(self, path: Path, outcome: Outcome) -> None:
        """The calls are there for people and other programs. A replay needs only the case."""
        arrays = {
            "x": self.case.x,
            "per_row": self.case.per_row,
            "per_column": self.case.per_column,
        }
        calls = [
            {
                **wire.encode_request(call.request),
                **(wire.encode_reply(call.reply) if call.reply else {}),
            }
            for call in outcome.calls
        ]
        document = {
            **REPLAY_FORMAT,
            "target": self.target,
            "kind": self.kind,
            "property": self.property_id,
            "message": outcome.message,
            "declared": dict(self.declared),
            "case": {
                "name": self.case.name,
                "parameter": self.case.parameter,
                **{key: wire.encode_array(a) for key, a in arrays.items() if a is not None},
            },
            "calls": calls,
        }
        lines = (f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in document.items())
        write_atomically(path, "{\n" + ",\n".join(lines) + "\n}\n")

    @classmethod
    def read(cls, path: Path) -> Self:
        document = read_document(path, REPLAY_FORMAT)
        try:
            target, kind, property_id = (_text(document, k) for k in ("target", "kind", "property"))
            declared, case = document.get("declared"), document.get("case")
            if not isinstance(declared, dict) or not isinstance(case, dict):
                raise ValueError('"declared" and "case" must be objects')
            Settings(kind=kind).updated(declared)
            return cls(target, kind, property_id, declared, _read_case(case))
        except ValueError as error:
            raise DocumentError(f"{path} is not a valid replay file: {error}") from error


def require_like(case: Case, model: Case) -> None:
    """Check that a case from a file has the parts that the property's own cases have."""
    for part in ("x", "per_row", "per_column", "parameter"):
        ours, theirs = getattr(model, part), getattr(case, part)
        if (ours is None) != (theirs is None) or np.ndim(ours) != np.ndim(theirs):
            raise DocumentError(f'the "{part}" of the case does not fit its property')
    if not np.isfinite(case.x).all() and np.isfinite(model.x).all():
        raise DocumentError('the "x" of the case must be finite for its property')


def _text(document: Mapping[str, Any], key: str) -> str:
    value = document.get(key)
    if not isinstance(value, str):
        raise ValueError(f'"{key}" must be a string')
    return value


def _read_case(document: Mapping[str, Any]) -> Case:
    x = _doubles(document.get("x"))
    if x.ndim < 2 or x.size == 0:
        raise ValueError('"x" must have at least one row and one column')
    n, p = x.shape[-2:]
    parts: dict[str, Any] = {}
    for key, shapes in (("per_row", [(n,)]), ("per_column", [(p,), (p, p)])):
        if key in document:
            parts[key] = _doubles(document[key])
            if parts[key].shape not in shapes or not np.isfinite(parts[key]).all():
                raise ValueError(f'"{key}" must be finite and match the shape of "x"')
    parameter = document.get("parameter")
    if parameter is not None:
        if not (type(parameter) in (int, float) and abs(parameter) <= sys.float_info.max):
            raise ValueError('"parameter" must be a finite number or null')
        parameter = float(parameter)
    return Case(_text(document, "name"), x, parameter=parameter, **parts)


def _doubles(encoded: object) -> Array:
    array = wire.decode_array(encoded)
    return array if np.iscomplexobj(array) else array.astype(float)
