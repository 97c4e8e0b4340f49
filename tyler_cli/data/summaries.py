"""Refuse a row of totals or means below the data, which would pass for a sample."""

import re

import numpy as np

from tyler_cli.data.cells import quote
from tyler_cli.data.sheet import Row
from tyler_cli.exits import InputError
from tyler_core.linalg import Array

_LABEL = re.compile(r"(?i)((grand )?totals?|sum|mean|average|median|std|stdev)( ?\(.*\))?:?")
# In a short example, such as the axes and their diagonal, a row can be a sum by design.
_FEWEST_TERMS = 10
_LAST_ROWS = 5
# A spreadsheet adds its numbers before it rounds them for display.
_DISPLAY_ROUNDING = 0.01


def refuse_summary_label(unit: str, last: Row, head: list[Row]) -> None:
    """A label that other rows have too is a category."""
    place, cells = last
    for label in filter(_LABEL.fullmatch, map(str.strip, cells)):
        if sum(label in row for _, row in head) <= 1:
            raise InputError(f"{unit} {place} ({quote(label)}) is a summary, not a sample")


def refuse_totals(unit: str, places: Array, values: Array) -> None:
    """Totals are known by their values, whether their label is in another language or absent."""
    if values.shape[1] < 2:
        return
    for row in range(max(len(values) - _LAST_ROWS, _FEWEST_TERMS), len(values)):
        terms, last = values[:row], values[row]
        # The test stops at the first column that does not add up, so it is cheap.
        if all(map(_adds_up, terms.T, last)) and _is_no_accident(terms, last):
            raise InputError(
                f"{unit} {places[row]} is the sum of those above, so it looks like a summary; "
                "delete it, or move it to the top if it is a sample"
            )


def _adds_up(terms: Array, total: complex) -> bool:
    """A missing total counts as agreeing. The median keeps an outlier from widening the room."""
    terms = np.nan_to_num(terms)
    with np.errstate(all="ignore"):
        room = _DISPLAY_ROUNDING * np.median(np.abs(terms)) * len(terms) ** 0.5
        return bool(np.isnan(total) or np.isclose(terms.sum(), total, atol=room, rtol=1e-9))


def _is_no_accident(terms: Array, total: Array) -> bool:
    """Signs and small counts add up by chance, but to values that other rows have too."""
    is_largest = np.abs(total) > np.abs(np.nan_to_num(terms)).max(axis=0)
    is_new = (np.abs(total) > 0) & (terms != total).all(axis=0)
    return bool(is_largest.any() or is_new.sum() >= 3)
