"""A data set as read from a file, with the way back to the places in that file."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import TypeAlias

from tyler_core.linalg import Array

ExactRows: TypeAlias = list[list[Fraction]] | list[list[tuple[Fraction, Fraction]]]
Parts: TypeAlias = tuple[str] | tuple[str, str]


@dataclass(frozen=True, eq=False)
class Grid:
    """The chosen columns as they stand in the file, with NaN for a missing value.

    `positions` counts the file's columns from 0, and `places` its lines or rows from 1.
    For a text file, `read_parts` goes through the same cells again, as they were written.
    """

    values: Array
    names: list[str]
    positions: list[int]
    places: Array
    unit: str
    notes: list[str]
    left_out: list[str]
    read_parts: Callable[[], Iterator[list[Parts | None]]] | None = None


@dataclass(frozen=True, eq=False)
class Table:
    """Finite samples in the rows of `values`, which is float64 or complex128.

    `places[i]` is where row i is in the file, counted from 1 in `place_unit`s: "line", "row",
    or "column" after transposing. `description` is one line on how the file was read.
    """

    values: Array
    columns: tuple[str, ...]
    places: Array
    place_unit: str
    description: str
    read_decimals: Callable[[], ExactRows] | None = None

    @property
    def is_text(self) -> bool:
        """Whether `exact` gives decimals as written, rather than doubles."""
        return self.read_decimals is not None

    def exact(self) -> ExactRows:
        """The rows as rationals. Every entry of complex data is a pair (real, imaginary)."""
        if self.read_decimals:
            return self.read_decimals()
        rows = self.values.tolist()
        if self.values.dtype.kind == "c":
            return [[(Fraction(z.real), Fraction(z.imag)) for z in row] for row in rows]
        return [[Fraction(value) for value in row] for row in rows]

    def name_row(self, row: int) -> str:
        """Row `row` of `values` as a person would find it, such as "line 12"."""
        return self.name_rows([row])

    def name_rows(self, rows: Sequence[int], limit: int = 10) -> str:
        """Such as "lines 2, 5, 9 and 40 more"."""
        return name_places(self.place_unit, self.places[list(rows)].tolist(), limit)


def name_places(unit: str, places: Sequence[object], limit: int = 10) -> str:
    return f"{unit}{'' if len(places) == 1 else 's'} {short_list(places, limit)}"


def short_list(items: Sequence[object], limit: int = 10) -> str:
    rest = f" and {len(items) - limit:,} more" if len(items) > limit else ""
    return ", ".join(map(str, items[:limit])) + rest
