"""Find the table in a sheet: its width, its header and its first row of data."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from tyler_cli.data import limits
from tyler_cli.data.cells import MISSING, is_integer, is_text, looks_numeric
from tyler_cli.data.options import ReadOptions
from tyler_cli.data.sheet import HEAD_ROWS, Row, Sheet
from tyler_cli.data.table import name_places
from tyler_cli.exits import InputError

_HEAD_CELLS = 20_000


@dataclass(frozen=True)
class Layout:
    """`head` is the first rows of data. `names` is None if there is no header."""

    width: int
    names: list[str] | None
    head: list[Row]
    notes: list[str]


def find_layout(sheet: Sheet, options: ReadOptions) -> Layout:
    head, header = list(_head(sheet)), options.header
    lengths = Counter(len(cells) for _, cells in reversed(head) if any(map(looks_numeric, cells)))
    if not lengths:
        raise InputError("found no rows of numbers" if head else "the file holds no data")
    width = lengths.most_common(1)[0][0] if sheet.delimiter else max(len(row) for _, row in head)
    while not any(cell for _, cells in head for cell in cells[width - 1 : width]):
        width -= 1
        if width == 0:
            raise InputError("the rows do not line up; is --delimiter needed?")
    if options.columns is None and not options.transpose:
        limits.require_dimension(width)
    if not sheet.delimiter:
        head = [(place, cells + [""] * (width - len(cells))) for place, cells in head]
    numeric = _numeric_columns(head, width)

    above = _rows_above(head, width, numeric, with_names=header is not False)
    body = head[len(above) :]
    names_row = None if header is False else _best_names(above, width, numeric)
    notes = []
    if body and not names_row and header is not False:
        # Where a comment holds the names, --header must not cost a row of data.
        asked = header and len(sheet.comment) != width
        if asked or (not header and _is_numeric_header(body, numeric, sheet.unit)):
            names_row, body = body[0], body[1:]
        elif _counts_from_zero(body[0][1], numeric):
            notes.append(f"{sheet.unit} {body[0][0]} is taken as data (--header if it is names)")
    if not body:
        raise InputError("found no rows of numbers")
    if skipped := [place for place, _ in above if not names_row or place != names_row[0]]:
        notes.append(f"{name_places(sheet.unit, skipped)} skipped as a title")
    if names_row:
        notes.insert(0, f"header on {sheet.unit} {names_row[0]}")
        return Layout(width, _align(names_row, body, width, sheet.unit), body, notes)
    if header is not False and len(sheet.comment) == width:
        return Layout(width, list(sheet.comment), body, ["names from the comment", *notes])
    return Layout(width, None, body, ["no header", *notes])


def _head(sheet: Sheet) -> Iterator[Row]:
    count = size = 0
    for place, raw in sheet.rows():
        if any(cells := [cell.strip() for cell in raw]):
            yield place, cells
            count, size = count + 1, size + len(cells)
            if count >= HEAD_ROWS or (size > _HEAD_CELLS and count >= 8):
                return


def _numeric_columns(head: list[Row], width: int) -> list[int]:
    """Columns with no more text than numbers, judged on the rows that have any number."""
    rows = [cells for _, cells in head if len(cells) >= width and any(map(looks_numeric, cells))]
    return [
        j
        for j, column in enumerate(zip(*(cells[:width] for cells in rows), strict=True))
        if sum(map(looks_numeric, column)) >= max(1, sum(map(is_text, column)))
    ]


def _is_names(cells: list[str], width: int, numeric: list[int]) -> bool:
    """Text over most numeric columns. R leaves out the first name, and pandas leaves it empty."""
    if len(cells) < width - 1 or any(cells[width:]):
        return False
    padded = [""] * (width - len(cells)) + cells
    over = [padded[j] for j in numeric]
    named, numbers = sum(map(is_text, over)), sum(map(looks_numeric, over))
    if numbers:
        return named > 2 * numbers
    return 2 * named > len(over) or (named > 0 and not padded[0] and bool(over[-1]))


def _rows_above(head: list[Row], width: int, numeric: list[int], *, with_names: bool) -> list[Row]:
    """Titles and names. A row that could be damaged data is kept, so that it gets its error."""
    end = 0
    for index, (_, cells) in enumerate(head):
        over = [cells[j] for j in numeric if j < len(cells)]
        if len(cells) >= width and all(map(looks_numeric, over)):
            break
        if _is_names(cells, width, numeric) and (with_names or len(cells) < width):
            end = index + 1
        elif index == end and _is_title(cells, over, width):
            end += 1
    return head[:end]


def _is_title(cells: list[str], over: list[str], width: int) -> bool:
    if not is_text(cells[0]) and cells[0]:
        return False
    if not any(map(looks_numeric, cells)):
        # A label beside NAs is a row of data, and text in every cell is a header.
        has_na = any(cell and cell in MISSING for cell in over)
        return not has_na and any(map(is_text, cells)) and (len(cells) != width or "" in cells)
    return len(cells) != width and sum(map(is_text, cells)) >= sum(map(looks_numeric, cells)) + 1


def _best_names(above: list[Row], width: int, numeric: list[int]) -> Row | None:
    """Of several rows of text, such as groups, names and units, the names differ the most."""
    candidates = [row for row in above if _is_names(row[1], width, numeric)]
    full = [row for row in candidates if len(row[1]) >= width]
    return max(full or candidates, key=lambda row: len(set(row[1]) - {""}), default=None)


def _align(names_row: Row, body: list[Row], width: int, unit: str) -> list[str]:
    """A header that is one name short stands over row names, which must differ from each other."""
    place, cells = names_row
    if len(cells) >= width:
        return cells[:width]
    first = [row[0] for _, row in body]
    are_names = all(is_integer(cell) or is_text(cell) for cell in first)
    # One name over two cells is more likely a single column with decimal commas.
    if 1 < len(cells) == width - 1 and are_names and len(set(first)) == len(first):
        return ["", *cells]
    raise InputError(
        f"the header on {unit} {place} has {len(cells)} of {width} names. If it is a title, pass "
        "--no-header; if commas are decimal marks, pass --delimiter semicolon"
    )


def _counts_from_zero(cells: list[str], numeric: list[int]) -> bool:
    over = [cells[j] for j in numeric if j < len(cells) and cells[j]]
    return len(over) > 1 and over == [str(k) for k in range(len(over))]


def _is_numeric_header(body: list[Row], numeric: list[int], unit: str) -> bool:
    """Whether the first row holds numbers as names. Refuses where it may be names or data."""
    (place, first), rest = body[0], [cells for _, cells in body[1:]]
    over = [first[j] for j in numeric if j < len(first) and first[j]]
    index = [cells[0] for cells in rest[:5]]
    if not first[0] and index in (list("01234"), list("12345")):
        return True
    if len(over) < 2 or not all(map(is_integer, over)):
        return False
    # A program that writes a fraction in every other row would have written one here too.
    stands_out = len(rest) >= 5 and any(
        not any(j >= len(cells) or is_integer(cells[j]) for cells in rest) for j in numeric
    )
    from_zero = _counts_from_zero(first, numeric)
    steps = {int(b) - int(a) for a, b in pairwise(over)}
    evenly_rising = len(steps) == 1 and min(steps) > 0
    if (from_zero and stands_out) or (evenly_rising and not first[0] and _first_is_full(rest)):
        return True
    in_order = steps == {1} or (len(over) > 2 and (min(steps) > 0 or max(steps) < 0))
    if (in_order and stands_out) or (from_zero and len(over) > 3):
        raise InputError(
            f"{unit} {place} ({', '.join(over[:3])}, ...) could be column names or data; "
            "pass --header or --no-header"
        )
    return False


def _first_is_full(rows: list[list[str]]) -> bool:
    """Whether the first column could be an index: integers or text all the way down."""
    return all(is_integer(cells[0]) or is_text(cells[0]) for cells in rows)
