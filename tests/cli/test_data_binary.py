"""Workbooks, .npy and .mat files."""

import datetime
import subprocess
import sys
from fractions import Fraction

import numpy as np
import openpyxl
import pytest
from scipy.io import savemat
from scipy.sparse import csc_matrix

from tyler_cli.data import ReadOptions, limits, load_array, load_table
from tyler_cli.exits import InputError

X = np.array([[0.1, 1.234], [3, -4], [1e-20, 6]])


def save_workbook(path, **sheets):
    book = openpyxl.Workbook()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbook_with_title_dates_and_notes(tmp_path):
    rows = [[None, datetime.date(2024, 1, 2), *row] for row in X.tolist()]
    data = [[None, "Trial 7"], [], [None, "day", "a", "b"], *rows]
    table = load_table(save_workbook(tmp_path / "x.XLSX", about=[["Read me"]], data=data))
    assert np.array_equal(table.values, X)
    assert (table.columns, table.name_row(0)) == (("a", "b"), "row 4")
    assert table.exact()[0][0] == Fraction(0.1)
    assert "sheet 'data'" in table.description


def test_decimal_commas_in_text_cells_leave_stored_numbers_alone(tmp_path):
    path = save_workbook(tmp_path / "x.xlsx", data=[["0,5", 1.234], ["1.065", 2.5]])
    table = load_table(path, ReadOptions(decimal="comma"))
    assert table.values.tolist() == [[0.5, 1.234], [1065, 2.5]]


def test_workbook_with_two_tables_needs_a_name(tmp_path):
    path = save_workbook(tmp_path / "x.xlsx", one=X.tolist(), two=(2 * X).tolist())
    with pytest.raises(InputError, match=r"'one', 'two'.*--sheet"):
        load_table(path)
    assert np.array_equal(load_table(path, ReadOptions(sheet="two")).values, 2 * X)


@pytest.mark.parametrize(("cell", "message"), [(None, "missing"), ("#DIV/0!", "cannot read")])
def test_workbook_with_a_bad_cell(tmp_path, cell, message):
    path = save_workbook(tmp_path / "x.xlsx", data=[["a", "b"], [1, 2], [3, cell], [5, 6]])
    with pytest.raises(InputError, match=f"row 3, b: .*{message}"):
        load_table(path)


@pytest.mark.parametrize("array", [X, X.astype(">f4"), X.astype(int), X * 1j, np.asfortranarray(X)])
def test_npy(tmp_path, array):
    np.save(tmp_path / "x.npy", array)
    table = load_table(tmp_path / "x.npy")
    assert np.array_equal(table.values, array)
    assert table.values.dtype in (np.float64, np.complex128)
    assert not table.is_text


def test_npy_options(tmp_path):
    np.save(tmp_path / "x.npy", np.where(X == 3, np.nan, X))
    with pytest.raises(InputError, match=r"row 2, column 1: .* missing"):
        load_table(tmp_path / "x.npy")
    table = load_table(tmp_path / "x.npy", ReadOptions(transpose=True, drop_missing=True))
    assert table.values.tolist() == [[1.234, -4, 6]]
    assert np.array_equal(load_table(tmp_path / "x.npy", ReadOptions(columns="2")).values, X[:, 1:])


def test_pickles_are_not_loaded(tmp_path):
    np.save(tmp_path / "x.npy", X.astype(object))
    with pytest.raises(InputError, match="pickled"):
        load_table(tmp_path / "x.npy")


@pytest.mark.parametrize("matrix", [X, csc_matrix(X)], ids=["dense", "sparse"])
def test_mat_finds_the_only_matrix(tmp_path, matrix):
    savemat(tmp_path / "x.mat", {"n": 3, "note": "text", "labels": [1, 2, 3], "X": matrix})
    table = load_table(tmp_path / "x.mat")
    assert np.array_equal(table.values, X)
    assert "variable 'X'" in table.description


def test_mat_with_two_matrices_needs_a_name(tmp_path):
    savemat(tmp_path / "x.mat", {"X": X, "Y": 1j * X})
    with pytest.raises(InputError, match="--variable"):
        load_table(tmp_path / "x.mat")
    assert np.array_equal(load_table(tmp_path / "x.mat", ReadOptions(sheet="Y")).values, 1j * X)


def test_mat_with_an_unknown_element_type(tmp_path):
    savemat(tmp_path / "x.mat", {"X": X})
    content = bytearray((tmp_path / "x.mat").read_bytes())
    content[-8 * X.size - 8] = 0  # SciPy 1.17 follows a null pointer here.
    (tmp_path / "x.mat").write_bytes(content)
    done = subprocess.run(
        [
            sys.executable,
            "-c",
            "from tyler_cli.main import main; main()",
            "fit",
            tmp_path / "x.mat",
        ],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2
    assert "cannot read this as a .mat file" in done.stderr


def test_three_dimensions(tmp_path):
    stack = np.stack([X, 2 * X])
    np.save(tmp_path / "x.npy", stack)
    savemat(tmp_path / "x.mat", {"A": stack})
    for path in tmp_path.iterdir():
        assert np.array_equal(load_array(path), stack)
        with pytest.raises(InputError, match=r"shape \(2, 3, 2\)"):
            load_table(path)


def test_limits_are_checked_before_loading(tmp_path, monkeypatch):
    savemat(tmp_path / "x.mat", {"X": csc_matrix((10**6, 1000))})
    with pytest.raises(InputError, match="1,000,000,000 numbers is past the limit"):
        load_table(tmp_path / "x.mat")
    monkeypatch.setattr(limits, "UNPACKED_WORKBOOK_BYTES", 1000)
    with pytest.raises(InputError, match="unpacked is past the limit"):
        load_table(save_workbook(tmp_path / "x.xlsx", data=X.tolist()))
