import json
import subprocess
from pathlib import Path

import numpy as np
import pytest

from tests.gate.helpers import EXAMPLES, needs, only, tyler
from tyler_properties.gate.settings import Settings
from tyler_properties.targets.calls import Request
from tyler_properties.targets.target import from_name

R, OCTAVE = needs("Rscript"), needs("octave")


def r_target(body, arguments="x"):
    Path("a folder").mkdir(exist_ok=True)
    Path("a folder/my fit.R").write_text(f"fit <- function({arguments}) {{\n{body}\n}}\n")
    return "a folder/my fit.R:fit"


def octave_target(body, signature="y = fit(x)"):
    Path("a folder").mkdir(exist_ok=True)
    Path("a folder/fit.m").write_text(f"function {signature}\n{body}\nend\n")
    return "a folder/fit.m"


def call(target, *arrays, outputs=("matrix",)):
    with from_name(target, kind=None).open(Settings(complex=True)) as runner:
        arguments = dict(zip(("x", "second"), arrays, strict=False))
        return runner.call(Request("fit", arguments, outputs))


def awkward_doubles():
    x = np.random.default_rng(0).integers(0, 2**64, (200, 5), dtype=np.uint64).view(float)
    x[0] = [np.nan, np.inf, -np.inf, 5e-324, -0.0]
    return x


@pytest.mark.parametrize(
    "target",
    [
        pytest.param(lambda: r_target('cat("no newline"); print(1); x'), marks=R, id="R"),
        pytest.param(
            lambda: octave_target("printf('no newline'); y = x;"), marks=OCTAVE, id="Octave"
        ),
    ],
)
def test_every_double_crosses_intact(target):
    x = awkward_doubles()
    np.testing.assert_array_equal(call(target(), x).values[0], x)
    z = np.nan_to_num(x[:4]).astype(complex)
    z.imag = x[4:8]
    z.imag[0, 0] = np.inf
    np.testing.assert_array_equal(call(target(), z).values[0], z)


@pytest.mark.parametrize(
    "target",
    [
        pytest.param(
            lambda: r_target("list(right = x[2, , ], left = k * x[, 1, ])", "x, k"), marks=R, id="R"
        ),
        pytest.param(
            lambda: octave_target(
                "l = k * squeeze(x(:, 1, :)); r = squeeze(x(2, :, :));", "[l, r] = fit(x, k)"
            ),
            marks=OCTAVE,
            id="Octave",
        ),
    ],
)
def test_three_axes_scalars_and_two_outputs(target):
    x = np.arange(24.0).reshape(2, 3, 4)
    left, right = call(target(), x, np.array(0.5), outputs=("left", "right")).values
    np.testing.assert_array_equal(left, x[:, 0] / 2)
    np.testing.assert_array_equal(right, x[1])


@pytest.mark.parametrize(
    ("make", "error", "warning", "text", "empty"),
    [
        pytest.param(
            r_target,
            'stop("a \\"b\\" \\\\ c")',
            'warning("slow"); x',
            '"text"',
            "NULL",
            marks=R,
            id="R",
        ),
        pytest.param(
            octave_target,
            "error('%s', 'a \"b\" \\ c');",
            "warning('slow'); y = x;",
            "y = 'text';",
            "y = [];",
            marks=OCTAVE,
            id="Octave",
        ),
    ],
)
def test_errors_warnings_and_odd_results(make, error, warning, text, empty):
    assert call(make(error), np.eye(2)).error == 'a "b" \\ c'
    assert call(make(warning), np.eye(2)).warnings == ("slow",)
    assert "char" in call(make(text), np.eye(2)).unusable
    assert call(make(empty), np.eye(2)).values == ()


@pytest.mark.parametrize(
    ("target", "words"),
    [
        pytest.param(lambda: r_target("}}"), "unexpected", marks=R),
        pytest.param(lambda: r_target("x") + "2", "defines no function fit2", marks=R),
        pytest.param(
            lambda: Path("s.m").write_text("x = 1;") and "s.m",
            "must start with a function",
            marks=OCTAVE,
        ),
        pytest.param(lambda: octave_target("y = (;"), "parse error", marks=OCTAVE),
    ],
)
def test_a_file_that_does_not_load(target, words):
    result = tyler("check", target())
    assert (result.exit_code, words in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "target",
    [
        pytest.param(lambda: r_target("list(steps = 3, cov = x)"), marks=R, id="R"),
        pytest.param(lambda: octave_target("y.steps = 3; y.cov = x;"), marks=OCTAVE, id="Octave"),
    ],
)
def test_results_with_fields(target):
    assert call(target(), np.eye(2)).unusable.endswith("with fields steps, cov")
    np.testing.assert_array_equal(call(target(), np.eye(2), outputs=("cov",)).values[0], np.eye(2))


@R
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252"])
def test_r_files_from_windows_that_source_others_from_the_working_folder(encoding):
    target = r_target("")
    Path("a folder/twice.R").write_text("twice <- function(x) 2 * x")
    text = '# Dümbgen\nsource("a folder/twice.R")\nfit <- function(x) twice(x)'
    Path("a folder/my fit.R").write_text(text, encoding=encoding, newline="\r\n")
    np.testing.assert_array_equal(call(target, np.eye(2)).values[0], 2 * np.eye(2))


@R
def test_a_missing_r_package_gets_its_install_command():
    Path(".Rprofile").write_text(
        "assign('.lib.loc', character(), envir = environment(.libPaths))\n"
    )
    result = tyler("check", r_target("x"))
    assert result.exit_code == 2
    assert 'install.packages("jsonlite")' in result.stderr


def c_example():
    subprocess.run(["cc", "-O2", "-o", "a program", EXAMPLES / "tyler_shape.c", "-lm"], check=True)
    return ["--cmd", "'./a program'"]


PYTHON = EXAMPLES / "tyler_shape.py"


@pytest.mark.parametrize(
    "depth",
    [only("fixed-point"), pytest.param([], marks=pytest.mark.slow)],
    ids=["briefly", "fully"],
)
@pytest.mark.parametrize(
    "target",
    [
        pytest.param(lambda: [f"{PYTHON}:tyler_shape", "--step", f"{PYTHON}:step"], id="Python"),
        pytest.param(lambda: [f"{EXAMPLES / 'tyler_shape.R'}:tyler_shape"], marks=R, id="R"),
        pytest.param(lambda: [EXAMPLES / "tyler_shape.m"], marks=OCTAVE, id="Octave"),
        pytest.param(c_example, marks=needs("cc"), id="C"),
    ],
)
def test_the_examples_pass_tier_core(target, depth):
    result = tyler("check", *target(), "--tier", "core", *depth, "--json", "-")
    assert result.exit_code == 0, result.stderr
    assert sum(entry["cases"] for entry in json.loads(result.stdout)["properties"]) > 20
