"""Open a data file of any supported kind."""

from fractions import Fraction
from pathlib import Path

import clevercsv
import numpy as np

from tyler_cli.data.options import ReadOptions
from tyler_cli.data.table import Table
from tyler_cli.exits import InputError
from tyler_core.linalg import Array
from tyler_core.validation import as_data


def load_array(path: Path, options: ReadOptions | None = None) -> Array:
    """The finite array in a .npy or .mat file, of two or more dimensions."""
    try:
        if path.suffix == ".mat":
            from scipy.io import loadmat

            (array,) = (value for name, value in loadmat(path).items() if name[0] != "_")
        else:
            array = np.load(path, allow_pickle=False)
        return as_data(array, stacked=True, name="the array")
    except (OSError, ValueError) as error:
        raise InputError(f"{path}: {error}") from error


def load_table(path: Path, options: ReadOptions | None = None) -> Table:
    if path.suffix in (".npy", ".mat"):
        values = load_array(path)
        n, p = values.shape
        names = tuple(f"column {j + 1}" for j in range(p))
        return Table(values, names, np.arange(n) + 1, "row", f"{path}: {n} rows, {p} columns")
    rows = clevercsv.read_table(path)
    start = int(rows[0][0][:1].isalpha())
    try:
        values = as_data(np.array(rows[start:], dtype=float))
    except ValueError as error:
        raise InputError(f"{path}: {error}") from error
    n, p = values.shape
    return Table(
        values,
        tuple(rows[0]) if start else tuple(f"column {j + 1}" for j in range(p)),
        np.arange(n) + 1 + start,
        "line",
        f"{path}: {n} rows, {p} columns",
        lambda: [[Fraction(cell) for cell in row] for row in rows[start:]],
    )
