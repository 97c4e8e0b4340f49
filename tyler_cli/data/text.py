"""Rows of cells from delimited text."""

import csv
import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice, pairwise, takewhile
from pathlib import Path

from tyler_cli.data import limits
from tyler_cli.data.cells import is_number, looks_numeric
from tyler_cli.data.sheet import HEAD_ROWS, Row, Sheet
from tyler_cli.exits import InputError

# Those that are least likely to stand inside a cell come first.
DELIMITERS = {"semicolon": ";", "tab": "\t", "pipe": "|", "comma": ",", "space": " "}

# The space matters: a cell may well start with # or %, as #N/A does.
_COMMENT = re.compile(r"\s*[#%]+(?:\s|$)")
_OCTAVE_MATRIX = re.compile(r"# type: (float )?(complex )?matrix\s*")
_SAMPLE_BYTES = 2**16
# A header is too little text to tell code pages apart, and all of them agree on digits.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")


def open_text(path: Path, delimiter_name: str | None) -> Sheet:
    import chardet

    with path.open("rb") as file:
        start = file.read(_SAMPLE_BYTES)
        blocks = iter(partial(file.read, 2**20), b"")
        line_count = start.count(b"\n") + sum(block.count(b"\n") for block in blocks)
    encoding = chardet.detect(start, include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise InputError("this is not a text file; save the data as CSV, .xlsx, .npy or .mat")
    lines = partial(_lines, path, encoding)
    head = list(islice(_within(lines(), 4 * _SAMPLE_BYTES), HEAD_ROWS))
    _require_plain_octave(head)
    delimiter = DELIMITERS[delimiter_name] if delimiter_name else _find_delimiter(head)
    comments = [_COMMENT.sub("", line, count=1) for line in takewhile(_COMMENT.match, head)]
    comment = _split_one(comments[-1], delimiter) if comments else []
    return Sheet(
        lambda: _split(_blank_comments(lines()), delimiter),
        delimiter=delimiter,
        comment=tuple(cell.strip() for cell in comment),
        line_count=line_count,
    )


def _lines(path: Path, encoding: str) -> Iterator[str]:
    # A byte that cannot be decoded can spoil a name, but never makes a number.
    with path.open(encoding=encoding, errors="replace") as file:
        for line in iter(partial(file.readline, limits.LINE_CHARACTERS + 1), ""):
            limits.require_at_most(len(line), limits.LINE_CHARACTERS, "characters in a line")
            yield line


def _require_plain_octave(head: list[str]) -> None:
    """Octave writes a sparse or diagonal matrix as a table of other numbers than its rows."""
    for name, kind in pairwise(head):
        is_variable = name.startswith("# name: ") and kind.startswith("# type: ")
        if is_variable and not _OCTAVE_MATRIX.fullmatch(kind):
            raise InputError("this Octave variable is not a full matrix of floats; use save -v7")


def _blank_comments(lines: Iterable[str]) -> Iterator[str]:
    variables = 0
    for line in lines:
        if (variables := variables + line.startswith("# name: ")) > 1:
            raise InputError("this holds several Octave variables; save one, or use save -v7")
        yield "" if _COMMENT.match(line) else line


def _within(lines: Iterable[str], characters: int) -> Iterator[str]:
    """Lines up to and including the one that passes a total length."""
    for line in lines:
        yield line
        if (characters := characters - len(line)) < 0:
            return


def _find_delimiter(head: list[str]) -> str:
    """Of the delimiters that set numbers apart, the first that garbles the fewest.

    General CSV sniffers do not know that the cells should be numbers, so they split 0,5 1,5 at
    its commas.
    """
    lines = [line for line in head if re.search(r"\d", line) and not _COMMENT.match(line)]
    lines = lines[2 * len(lines) // 3 :][-20:]  # Well below any title.
    hits, garbled = {}, {}
    for delimiter in DELIMITERS.values():
        rows = [[cell.strip() for cell in _split_one(line, delimiter)[:50]] for line in lines]
        hits[delimiter] = sum(len(row) > 1 and any(map(is_number, row)) for row in rows)
        garbled[delimiter] = sum(looks_numeric(c) and not is_number(c) for row in rows for c in row)
    likely = [delimiter for delimiter in hits if 2 * hits[delimiter] >= max(1, *hits.values())]
    return min(likely, key=garbled.__getitem__, default="\t")


def _split_one(line: str, delimiter: str) -> list[str]:
    try:
        return next(_split([line], delimiter))[1]
    except InputError:
        return []


def _split(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    if delimiter == " ":
        lines = (line.replace("\t", " ").strip() for line in lines)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"line {line} has a stray quote or an overlong cell ({error})") from error
