"""Turn the cells of a sheet into a matrix, a block of rows at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice

import numpy as np

from tyler_cli.data import limits
from tyler_cli.data.cells import (
    MISSING,
    UNCALCULATED,
    Notation,
    as_double,
    find_notation,
    is_number,
    is_text,
    looks_numeric,
    quote,
)
from tyler_cli.data.columns import (
    check_counting,
    is_identifier,
    is_row_names,
    name_column,
    select_columns,
)
from tyler_cli.data.layout import Layout, find_layout
from tyler_cli.data.options import ReadOptions
from tyler_cli.data.sheet import Row, Sheet
from tyler_cli.data.summaries import refuse_summary_label, refuse_totals
from tyler_cli.data.table import Grid, Parts
from tyler_cli.exits import InputError
from tyler_core.linalg import Array

_BLOCK_CELLS = 16_000
_PLAIN = b"0123456789+-eE \n"


@dataclass
class _Column:
    """A column as read so far. NaN stands for a cell that is missing or unreadable."""

    blocks: list[Array] = field(default_factory=list)
    numbers: int = 0
    texts: int = 0
    first_unreadable: tuple[int, str] | None = None

    def extend(self, places: Sequence[int], cells: Sequence[str], notation: Notation) -> None:
        values = _plain_numbers(cells, notation.mark)
        if values is None:
            pairs = zip(places, cells, strict=True)
            values = np.array([self._read(place, cell.strip(), notation) for place, cell in pairs])
        else:
            self.numbers += len(cells)
        self.blocks.append(values)

    def _read(self, place: int, cell: str, notation: Notation) -> complex:
        if cell in MISSING:
            return math.nan
        if parts := notation.parts(cell):
            self.numbers += 1
            return as_double(parts)
        if looks_numeric(cell):
            self.numbers += 1
        else:
            self.texts += 1
        self.first_unreadable = self.first_unreadable or (place, cell)
        return math.nan

    def take(self) -> Array:
        """The values, which the column then lets go of."""
        blocks, self.blocks = self.blocks, []
        return np.concatenate(blocks)


def _plain_numbers(cells: Sequence[str], mark: str) -> Array | None:
    """The quick way, for cells that are all ordinary real numbers."""
    text = "\n".join(cells)
    if text.encode(errors="replace").translate(None, _PLAIN + mark.encode()):
        return None
    try:
        plain = cells if mark == "." else [cell.replace(",", ".") for cell in cells]
        return np.fromiter(map(float, plain), float, len(cells))
    except ValueError:
        return None


def read_grid(sheet: Sheet, options: ReadOptions) -> Grid:
    layout = find_layout(sheet, options)
    limits.require_at_most(sheet.line_count * layout.width, limits.NUMBERS, "cells")
    if options.columns is None:
        wanted = [j for j in range(layout.width) if not is_row_names(layout.names, j)]
    else:
        wanted = select_columns(options.columns, layout.names, layout.width)
    if not options.transpose:
        limits.require_dimension(len(wanted))
    notation = _notation(sheet, layout, wanted, options.decimal)
    places, columns = _read_columns(sheet, layout, wanted, notation)

    used: dict[int, Array] = {}
    reasons = dict.fromkeys(range(layout.width), "" if options.columns else "row names")
    for j, column in columns.items():
        name, values = name_column(layout.names, j), column.take()
        if options.columns is None and (reason := _reason_to_leave_out(layout, j, column, values)):
            reasons[j] = reason
        elif column.first_unreadable:
            raise _unreadable(sheet, layout, name, *column.first_unreadable)
        else:
            used[j] = values
            del reasons[j]
    if not used:
        raise InputError("found no column of numbers; is --delimiter needed?")
    positions, names = list(used), [name_column(layout.names, j) for j in used]
    matrix = np.column_stack([used.pop(j) for j in positions])
    if not options.transpose:
        refuse_totals(sheet.unit, places, matrix)
    notes = [*sheet.notes, *layout.notes] + ["decimal commas"] * (notation.mark == ",")
    if options.columns is None:
        notes += check_counting(names, matrix)
    return Grid(
        values=matrix,
        names=names,
        positions=positions,
        places=places,
        unit=sheet.unit,
        notes=notes,
        left_out=[
            name_column(layout.names, j) + (reason and f" ({reason})")
            for j, reason in reasons.items()
            if reason != "empty" or (layout.names and layout.names[j])
        ],
        read_parts=partial(_parts, sheet, layout, positions, notation) if sheet.delimiter else None,
    )


def _notation(sheet: Sheet, layout: Layout, wanted: list[int], decimal: str | None) -> Notation:
    if decimal:
        return Notation("," if decimal == "comma" else ".", chosen=True)
    cells = ((place, row[j]) for place, row in layout.head for j in wanted if j < len(row))
    return find_notation(cells, sheet.delimiter)


def _body(sheet: Sheet, layout: Layout) -> Iterator[Row]:
    """The rows of data that are not empty, each as wide as the table."""
    first, width = layout.head[0][0], layout.width
    for place, cells in sheet.rows():
        if place < first or not any(map(str.strip, cells)):
            continue
        if len(cells) != width:
            if "".join(cells[width:]).strip() or (sheet.delimiter and len(cells) < width):
                raise InputError(
                    f"{sheet.unit} {place} has {len(cells)} cell{'s' * (len(cells) > 1)}, where "
                    f"most have {width}; it starts with {quote(cells[0])}"
                )
            cells = (cells + [""] * width)[:width]
        yield place, cells


def _read_columns(
    sheet: Sheet, layout: Layout, wanted: list[int], notation: Notation
) -> tuple[Array, dict[int, _Column]]:
    columns = {j: _Column() for j in wanted}
    body, places, count = _body(sheet, layout), [], 0
    while block := list(islice(body, max(_BLOCK_CELLS // layout.width, 64))):
        count += len(block) * layout.width
        limits.require_at_most(count, limits.NUMBERS, "cells")
        block_places, rows = zip(*block, strict=True)
        by_column = list(zip(*rows, strict=True))
        for j, column in columns.items():
            column.extend(block_places, by_column[j], notation)
        places.append(np.array(block_places))
    refuse_summary_label(sheet.unit, (block_places[-1], rows[-1]), layout.head)
    return np.concatenate(places), columns


def _reason_to_leave_out(layout: Layout, j: int, column: _Column, values: Array) -> str | None:
    # A label can happen to be a number, but a column with many numbers is data with errors in it.
    if column.texts > 4 * column.numbers:
        return "text"
    if column.numbers == 0:
        return "empty"
    return "identifier" if is_identifier(layout.names, j, values) else None


def _unreadable(sheet: Sheet, layout: Layout, name: str, place: int, cell: str) -> InputError:
    if cell == UNCALCULATED:
        return InputError(
            f"{sheet.unit} {place}, {name}: the formula has no stored value. Recalculate and save "
            "the workbook in a spreadsheet program, or leave the column out with --columns"
        )
    if is_number(cell):
        advice = "If the decimal mark was misjudged, pass --decimal point or --decimal comma"
    elif place == layout.head[0][0] and layout.names is None and is_text(cell):
        advice = f"If this {sheet.unit} holds column names, pass --header"
    else:
        advice = "Correct it, or leave the column out with --columns"
    return InputError(
        f"{sheet.unit} {place}, {name}: cannot read {quote(cell)} as a number. {advice}"
    )


def _parts(
    sheet: Sheet, layout: Layout, positions: list[int], notation: Notation
) -> Iterator[list[Parts | None]]:
    for _, cells in _body(sheet, layout):
        yield [notation.parts(cells[j].strip()) for j in positions]
