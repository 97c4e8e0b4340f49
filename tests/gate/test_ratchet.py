"""After `tyler init`, the gate passes until something gets worse."""

import json
import shutil
import tomllib
from pathlib import Path

import pytest

from tests.gate.helpers import report_of, statuses, tyler

STORED = Path(__file__).parents[1] / "data" / "stored"
PROJECT = Path("pyproject.toml")

PLAIN = """
import numpy as np

def fit(x):
    x = np.asarray(x, dtype=float)
    n, p = x.shape
    shape = np.eye(p)
    for _ in range(100):
        forms = np.einsum("ij,ji->i", x, np.linalg.solve(shape, x.T))
        following = (x.T / forms) @ x
        following *= p / np.trace(following)
        if np.linalg.norm(following - shape) < 1e-6 * np.linalg.norm(shape):
            return following
        shape = following
    return shape
"""
FORMS = 'np.einsum("ij,ji->i", x, np.linalg.solve(shape, x.T))'
SOME = ("fixed-point", "slow-convergence", "column-units", "zero-rows", "refuses-infeasible")


def edit(old="", new=""):
    assert old in PLAIN
    Path("plain.py").write_text(PLAIN.replace(old, new) if old else PLAIN)


@pytest.fixture(scope="module")
def adopted(tmp_path_factory):
    folder = tmp_path_factory.mktemp("adopted")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        edit()
        flags = [word for id in SOME for word in ("--only", id)]
        assert tyler("init", "plain.py:fit", *flags).exit_code == 0
    return folder


@pytest.fixture
def project(adopted):
    shutil.copytree(adopted, ".", dirs_exist_ok=True)


pytestmark = pytest.mark.usefixtures("project")


def test_a_loose_tolerance_is_one_setting():
    table = tomllib.loads(PROJECT.read_text())["tool"]["tyler"]
    assert 1e-6 < table["accuracy"] < 0.1
    assert (table["suite"], table["baseline"]) == (2, "tyler-baseline.json")
    assert {"fixed-point", "slow-convergence"}.isdisjoint(table["expected-failures"])
    assert "cannot tell" in tyler("check").stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("", ""),
        (FORMS, "np.sum(x @ np.linalg.inv(shape) * x, axis=1)"),
        ("(x.T / forms) @ x", "p / n * x.T @ (x / forms[:, None])"),
    ],
)
def test_a_harmless_rewrite_stays_green(old, new):
    edit(old, new)
    result = tyler("check")
    assert result.exit_code == 0, result.stdout


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("range(100)", "range(2)"),
        ("range(100)", "range(20)"),
        ("1e-6 *", "1e-3 *"),
        ("    return shape\n", "    raise ValueError\n"),
    ],
)
def test_worse_code_fails(old, new):
    edit(old, new)
    result = tyler("check")
    assert (result.exit_code, "worse than the baseline" in result.stdout) == (1, True)


def adopt(source, *flags):
    PROJECT.unlink()
    Path("tyler-baseline.json").unlink()
    Path("plain.py").write_text(source)
    assert tyler("init", "plain.py:fit", *flags).exit_code == 0


@pytest.mark.parametrize(
    ("id", "limit"), [("large-sample", "n <= 70_000"), ("high-dimension", "p <= 128")]
)
def test_one_large_case_that_is_now_refused_is_no_matter_of_luck(id, limit):
    adopt(PLAIN, "--only", id, "--only", "refuses-infeasible")
    edit("    shape = np.eye(p)", f"    assert {limit}\n    shape = np.eye(p)")
    result = tyler("check")
    assert (result.exit_code, "baseline (new refusal)" in result.stdout) == (1, True)


def test_a_nan_that_becomes_a_plausible_matrix_is_worse():
    adopt(PLAIN, "--only", "non-finite-input")
    edit("np.asarray(x, dtype=float)", "np.nan_to_num(x, nan=1, posinf=1, neginf=1)")
    result = tyler("check")
    assert (result.exit_code, "baseline (new failure)" in result.stdout) == (1, True)


STUDENT = """
import numpy as np

def fit(x, df):
    n, p = x.shape
    shape = x.T @ x / n
    for _ in range(300):
        forms = np.sum(x @ np.linalg.inv(shape) * x, axis=1)
        before, shape = shape, (x.T * (p + df) / (df + forms)) @ x / n
        if np.linalg.norm(shape - before) < 1e-5 * np.linalg.norm(before):
            break
    return shape
"""


def test_a_start_that_was_exact_by_luck_may_change():
    adopt(STUDENT, "--kind", "student", "--only", "fixed-point")
    Path("plain.py").write_text(STUDENT.replace("x.T @ x / n", "x.T @ x / max(n - 1, 1)"))
    result = tyler("check")
    assert result.exit_code == 0, result.stdout


def known_to_fail(ridge):
    Path("plain.py").write_text(PLAIN.replace("@ x\n", f"@ x + {ridge} * n * np.eye(p)\n"))


def test_a_listed_failure_may_stay_but_not_grow_through_any_door(pytester):
    known_to_fail(1e-4)
    tyler("init", "plain.py:fit", "--only", "closed-form", "--accuracy", 1e-5)
    assert statuses(tyler("check", "--json", "-"))["closed-form"] == "xfailed"
    assert tyler("check", "--accuracy", 1e-6).exit_code == 0
    known_to_fail(1e-2)
    (finding,) = json.loads(tyler("check", "--json", "-").stdout)["findings"]
    assert "ridge" in finding["cause"]
    assert tyler("check", "--accuracy", 1e-6).exit_code == 1
    assert not report_of("plain.py:fit", config=PROJECT).passed
    pytester.makepyfile(f"""
        from tyler_properties import parametrize_with_checks

        @parametrize_with_checks("plain.py:fit", config={str(PROJECT.resolve())!r})
        def test_tyler(check):
            check()
    """)
    pytester.runpytest_inprocess("-p", "no:benchmark").assert_outcomes(passed=1, failed=1)


def test_a_fix_must_be_recorded():
    edit("    n, p = x.shape\n", "    x = x[x.any(axis=1)]\n    n, p = x.shape\n")
    result = tyler("check")
    assert (result.exit_code, "Run tyler init again" in result.stdout) == (1, True)
    assert (tyler("init").exit_code, tyler("check").exit_code) == (0, 0)


def test_a_missing_or_foreign_baseline_is_an_error_and_is_not_overwritten():
    assert tyler("check", "--json", "tyler-baseline.json").exit_code == 2
    Path("tyler-baseline.json").write_text("mine")
    assert tyler("check").exit_code == 2
    PROJECT.unlink()
    assert tyler("init", "plain.py:fit").exit_code == 2
    assert Path("tyler-baseline.json").read_text() == "mine"


@pytest.mark.slow
def test_a_table_from_the_first_release_stays_green_and_says_what_to_do():
    shutil.copy(STORED / "table-v1.toml", PROJECT)
    result = tyler("check")
    assert (result.exit_code, "Run tyler init again" in result.stdout) == (0, True)
    assert tyler("init").exit_code == 0
    edit("range(100)", "range(2)")
    assert tyler("check", "--only", "fixed-point").exit_code == 1


@pytest.mark.parametrize("limit", ["p != 5", "x.shape != (300, 4)"])
def test_a_new_failure_is_charged_to_the_property_that_it_breaks(limit):
    """The second limit is met by no case of the equation's own."""
    ids = ("fixed-point", "row-sign", "no-mutation", "repeatable", "non-finite-input")
    adopt(PLAIN, *(word for id in ids for word in ("--only", id)))
    edit("    shape = np.eye(p)", f"    assert {limit}\n    shape = np.eye(p)")
    result = tyler("check", "--json", "-")
    assert [id for id, status in statuses(result).items() if status == "failed"] == ["fixed-point"]
    (finding,) = json.loads(result.stdout)["findings"]
    assert tyler(*finding["command"].split()[1:]).exit_code == 1


def test_a_new_failure_is_not_excused_by_an_old_one_like_it():
    refusing = PLAIN.replace("    shape = np.eye(p)", "    assert p != 8\n    shape = np.eye(p)")
    adopt(refusing, "--only", "fixed-point", "--only", "repeatable")
    Path("plain.py").write_text(refusing.replace("p != 8", "p != 8 and x.shape != (300, 4)"))
    result = tyler("check", "--json", "-")
    assert (result.exit_code, statuses(result)["repeatable"]) == (1, "passed")
    assert "300x4" in json.loads(result.stdout)["findings"][0]["case"]
