"""Which columns form the matrix."""

import re
from collections.abc import Sequence

import numpy as np

from tyler_cli.data.cells import quote
from tyler_cli.exits import InputError
from tyler_core.linalg import Array

_RANGE = re.compile(r"([0-9]{1,9})(?:([-:])([0-9]{0,9}))?")
_UNNAMED = re.compile(r"Unnamed: \d+(\.\d+)?")
_IDENTIFIER = re.compile(r"(?i)(.*[ _.])?id|index|idx|row(id|name)?s?|obs|#|date|timestamp|label")
# Fewer rows can count up by chance, as in an example typed by hand.
_LONG_COUNT = 10


def name_column(names: Sequence[str] | None, position: int) -> str:
    """The name in the header if there is one, and otherwise the position from 1."""
    name = names[position] if names else ""
    return "".join(c if c.isprintable() else " " for c in name[:60]) or f"column {position + 1}"


def select_columns(request: str, names: Sequence[str] | None, width: int) -> list[int]:
    """The positions that `--columns` asks for, in its order. A name wins over a position."""
    known = list(names or ())
    chosen: list[int] = []
    for item in [request] if request in known else map(str.strip, request.split(",")):
        if known.count(item) > 1:
            raise InputError(f"several columns are named {quote(item)}; give --columns positions")
        chosen += [known.index(item)] if item and item in known else _positions(item, known, width)
    if len(set(chosen)) < len(chosen):
        raise InputError("--columns lists a column twice")
    return chosen


def _positions(item: str, names: list[str], width: int) -> range:
    if item == "all":
        return range(width)
    if match := _RANGE.fullmatch(item):
        first = int(match[1])
        last = int(match[3] or width) if match[2] else first
        if 1 <= first <= last <= width:
            return range(first - 1, last)
    named = f", named {', '.join(map(quote, names[:20]))}" if names else ""
    raise InputError(f"--columns: there is no column {quote(item)}; the file has {width}{named}")


def is_row_names(names: Sequence[str] | None, position: int) -> bool:
    """Whether the header marks this column as R's row names or pandas's index."""
    if not names:
        return False
    is_corner = position == 0 and not names[0] and all(names[1:2])
    return is_corner or bool(_UNNAMED.fullmatch(names[position]))


def is_identifier(names: Sequence[str] | None, position: int, values: Array) -> bool:
    """Whole numbers under a name such as id or date, or left of every name (a MultiIndex)."""
    if not names or (any(names[: position + 1]) and not _IDENTIFIER.fullmatch(names[position])):
        return False
    return _is_whole(values)


def check_counting(names: Sequence[str], values: Array) -> list[str]:
    """Refuse a column 1, 2, 3, ... beside measurements. Beside whole numbers, only mention it."""
    notes, is_long = [], len(values) >= _LONG_COUNT
    for position, (name, column) in enumerate(zip(names, values.T, strict=True)):
        with np.errstate(over="ignore"):
            steps = np.diff(column)
        counts = len(column) >= 4 and (steps == 1).all()
        # An index keeps rising when rows are filtered out.
        rises = is_long and position == 0 and (steps > 0).all()
        if (rises or counts) and _is_whole(column):
            if is_long and not _is_whole(values):
                raise InputError(
                    f"{quote(name)} counts up, so it may be an index and not data; "
                    "say which columns to use, as in --columns 2- or --columns all"
                )
            notes.append(f"{name} counts up but is used (see --columns)")
    return notes


def _is_whole(values: Array) -> bool:
    return bool(((values == values.round()) | np.isnan(values)).all())
