"""What all kinds of certificate share: the data, the centre and the head of the document."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from flint import ctx

from tyler_certificates.certificate import from_checked_json
from tyler_certificates.checker.arithmetic import BALL_BITS, Bracket
from tyler_certificates.checker.data import Data, Points, Rows, exact_data, exact_rows
from tyler_certificates.errors import FalseProofError, UndecidedError, UnreadableCertificateError

CENTERS = ("origin", "mean", "median")
# The radius of a ball has 30 bits, and another version of FLINT may round it differently.
_ROOM = 2.0**-20


@dataclass(frozen=True, eq=False)
class Subject:
    data: Data
    center: Rows | None
    points: Points

    def certificate(self, kind: str, witness: dict[str, Any], **proved: Any) -> Any:
        """The object for fields that the checker's own functions have returned or accepted.

        The bracket named `main` becomes the fields `lower` and `upper`.
        """
        fields = {
            name: with_room(value)._asdict() if isinstance(value, Bracket) else value
            for name, value in proved.items()
        }
        fields |= fields.pop("main", {})
        head = {
            "kind": kind,
            "data": self.data.summary(),
            "center": None if self.center is None else exact_strings(self.center)[0],
            "dropped": self.points.dropped,
        }
        return from_checked_json({**head, **fields, "witness": witness})


def with_room(proved: Bracket) -> Bracket:
    """A shade wider, so that it verifies on any machine. The exact bounds 0 and 1 stay."""
    width = proved.upper - proved.lower
    below, above = (
        0.0 if end in (0, 1) else _ROOM * min(width, abs(end)) + math.ulp(end) for end in proved
    )
    return Bracket(proved.lower - below, proved.upper + above)


def subject_of(x: Any, center: Any, *, keep_zeros: bool = False) -> Subject:
    data = exact_data(x)
    if len(data.shape) != 2:
        raise ValueError(f"x must have shape (n, p), with samples in rows; it has {data.shape}")
    point = _exact_center(data.rows, center)
    return Subject(data, point, data.points(point, keep_zeros=keep_zeros))


def _exact_center(rows: Rows, center: Any) -> Rows | None:
    if isinstance(center, str) and center not in CENTERS:
        raise ValueError(f"center must be {', '.join(CENTERS)} or a point; got {center!r}")
    if isinstance(center, str):
        center = None if center == "origin" else _average(rows, center)
    if center is None:
        return None
    point = exact_rows([center], "center")
    if point.p != rows.p:
        raise ValueError(f"center must have {rows.p} entries; it has {point.p}")
    return point if point.numerators.any() else None


def _average(rows: Rows, kind: str) -> Any:
    """Exact, because a rounded centre would break the very relations that decide existence."""
    numerators, denominator = rows.over_one_denominator()
    if kind == "median":
        numerators = np.sort(numerators, axis=0)[(len(rows) - 1) // 2 : len(rows) // 2 + 1]
    point = numerators.sum(axis=0) / Fraction(denominator * len(numerators))
    return point if rows.parts == 1 else list(zip(*np.hsplit(point, 2), strict=True))


def exact_strings(rows: Rows) -> list[list[Any]]:
    """Each entry as a fraction such as "-3/4", or as a pair of them."""
    table = np.array(
        [
            [str(Fraction(numerator, denominator)) for numerator in row]
            for row, denominator in zip(rows.numerators, rows.denominators, strict=True)
        ],
        dtype=object,
    )
    entries = table if rows.parts == 1 else np.stack(np.hsplit(table, 2), axis=-1)
    return list(entries.tolist())


@contextmanager
def checking() -> Iterator[None]:
    """A witness that the checker rejects proves nothing, neither the claim nor its opposite."""
    try:
        with ctx.workprec(BALL_BITS):
            yield
    except (FalseProofError, UnreadableCertificateError) as error:
        raise UndecidedError(f"the checker rejected the best witness found: {error}") from error
