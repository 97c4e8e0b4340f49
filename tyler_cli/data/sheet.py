"""Rows of cells, from a text file or a workbook, before any of them is taken for a number."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TypeAlias

Row: TypeAlias = tuple[int, list[str]]

HEAD_ROWS = 200


@dataclass(frozen=True)
class Sheet:
    """`rows()` starts again from the top, and numbers each row with its place in the file.

    `comment` is the last comment above the table, split into cells: NumPy puts column names there.
    A workbook has no `delimiter`, and does not store the empty cells at the end of a row.
    """

    rows: Callable[[], Iterator[Row]]
    notes: tuple[str, ...] = ()
    delimiter: str = ""
    comment: tuple[str, ...] = ()
    line_count: int = 0

    @property
    def unit(self) -> str:
        return "line" if self.delimiter else "row"
