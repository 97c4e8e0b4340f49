"""What the text of one cell means."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from typing import Any

from tyler_cli.data.table import Parts
from tyler_cli.exits import InputError

MISSING = frozenset(
    {"", "NA", "N/A", "n/a", "na", "#N/A", "<NA>", "NaN", "nan", "NAN", "-nan", "null", "NULL"}
    | {"None", "missing", "?", ".", "-", "(nan+0j)", "(nan+nanj)", "NaN+0i", "NaN+NaNi"}
)
# Stands for a formula whose result the workbook does not hold.
UNCALCULATED = "=?"

_UNSIGNED = r"(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+|[dD][+-]\d+)?"
_REAL = re.compile(rf"[+-]?{_UNSIGNED}")
_COMPLEX = re.compile(rf"\(?(?:([+-]?{_UNSIGNED}) ?(?=[+-]))?([+-]?) ?({_UNSIGNED})[ij]\)?")
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{other} '’])\d{{3}}(?:\1\d{{3}})*(?:[{mark}]\d*)?")
    for mark, other in (".,", ",.")
}
_EITHER_WAY = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_INTEGER = re.compile(r"[+-]?\d+")
_DATE = re.compile(r"\d{1,4}([./])\s?\d{1,2}\1\s?\d{1,4}")
_NUMBER_LIKE = re.compile(
    r"[-+(<>$€£ ]*(?:[.,]?\d(?:[\d.,;'\s]|(?<=[\s;eE])[-+]|[eE](?=[-+]))*[)%$€£]?|(?i:inf(inity)?))"
)
_TYPOGRAPHY = str.maketrans("\u2212\u00a0\u202f\u2009", "-   ")

# Room for any double written out in full, but not for a cell that would fill the memory.
_EXACT_DIGITS = 1100


@dataclass(frozen=True)
class Notation:
    """The decimal mark, and whether the user chose it.

    Only then is 1,234 taken for a thousand and more beside decimal points, or 1.234 beside commas.
    """

    mark: str
    chosen: bool = False

    def parts(self, cell: str) -> Parts | None:
        """A number as Python spells it, in one part if real and two if complex; otherwise None."""
        if not cell.isascii():
            cell = cell.translate(_TYPOGRAPHY)
        if grouped := _GROUPED[self.mark].fullmatch(cell):
            if _EITHER_WAY.fullmatch(cell) and not self.chosen:
                return None
            cell = cell.replace(grouped[1], "")
        if self.mark == ",":
            if "." in cell:
                return None
            cell = cell.replace(",", ".")
        if _REAL.fullmatch(cell):
            return (cell.lower().replace("d", "e"),)
        if match := _COMPLEX.fullmatch(cell.replace("+-", "-")):
            real, sign, imaginary = (part.lower().replace("d", "e") for part in match.groups("0"))
            return real, sign + imaginary
        return None


_POINT, _COMMA = Notation(".", chosen=True), Notation(",", chosen=True)


def is_number(cell: str) -> bool:
    """Whether the cell can be read with one decimal mark or the other."""
    return bool(_POINT.parts(cell) or _COMMA.parts(cell))


def looks_numeric(cell: str) -> bool:
    """Whether the cell was meant as a number, even one that we cannot read, such as 12%."""
    if cell == UNCALCULATED or is_number(cell):
        return True
    return bool(_NUMBER_LIKE.fullmatch(cell) and not _DATE.fullmatch(cell))


def is_text(cell: str) -> bool:
    return cell not in MISSING and not looks_numeric(cell)


def is_integer(cell: str) -> bool:
    return len(cell) < 20 and bool(_INTEGER.fullmatch(cell))


def find_notation(cells: Iterable[tuple[int, str]], delimiter: str) -> Notation:
    """The decimal mark that most of the cells, given with their lines, can only be read with."""
    votes: Counter[str] = Counter()
    doubtful, has_integers = None, False
    for line, cell in cells:
        if _EITHER_WAY.fullmatch(cell):
            doubtful = doubtful or (line, cell)
        elif is_integer(cell):
            has_integers = True
        elif len(marks := [n.mark for n in (_POINT, _COMMA) if n.parts(cell)]) == 1:
            votes.update(marks)
    if votes or not doubtful:
        return Notation("," if votes[","] > votes["."] else ".")
    line, cell = doubtful
    mark = cell[-4]
    # Thousands would show as a mark in some cells and none in others. Semicolons suggest a
    # country where the point groups and the comma is decimal.
    if (not has_integers) if delimiter == ";" else mark == ".":
        return Notation(mark)
    raise InputError(
        f"{cell} on line {line} could be {cell.replace(mark, '.')} or {cell.replace(mark, '')}; "
        "pass --decimal point or --decimal comma"
    )


def as_double(parts: Parts) -> complex:
    return complex(*map(float, parts)) if len(parts) == 2 else float(parts[0])


def as_fraction(part: str) -> Fraction:
    """The exact value of a part from `Notation.parts`."""
    exponent = part.partition("e")[2].lstrip("+-0")
    if len(part) > _EXACT_DIGITS or len(exponent) > 3:
        raise InputError(f"{quote(part)} has too many digits, or too large an exponent")
    return Fraction(Decimal(part))


def read_point(text: str, *, exact: bool) -> list[Any] | None:
    """Numbers with commas between, or None. Exact ones are fractions, in pairs if complex."""
    entries = text.split(",")
    point = [parts for entry in entries if (parts := Notation(".").parts(entry.strip()))]
    if len(point) < len(entries):
        return None
    if not exact:
        return [as_double(parts) for parts in point]
    return [
        tuple(map(as_fraction, parts)) if parts[1:] else as_fraction(parts[0]) for parts in point
    ]


def quote(text: str) -> str:
    """Text from a file, short and safe to print."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
