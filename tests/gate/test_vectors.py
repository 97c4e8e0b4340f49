"""Use the vectors as a team without our code would: from the schema's words alone."""

import json

import jsonschema
import numpy as np
import pytest
import scipy.linalg

from tests.gate.helpers import textbook, tyler

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    path = tmp_path_factory.mktemp("vectors")
    assert tyler("vectors", path).exit_code == 0
    return path


@pytest.fixture(scope="module")
def vectors(folder):
    document = json.loads((folder / "vectors.json").read_text(), parse_constant=pytest.fail)
    return {vector["id"]: vector for vector in document["vectors"]}


def matrix(vector, name):
    real = np.array(vector[name], dtype=float)
    return real + 1j * np.array(vector[f"{name}_imag"]) if f"{name}_imag" in vector else real


def passes(fit, vector):
    try:
        answer = fit(matrix(vector, "x"))
    except ValueError:
        return vector["refusal"] != "wrong"
    logs = np.log(scipy.linalg.eigvalsh(answer, matrix(vector, "expected")))
    return np.linalg.norm(logs - logs.mean()) <= vector["tolerance"]


def test_the_file_follows_its_schema(folder):
    document = json.loads((folder / "vectors.json").read_text())
    assert len({vector["id"] for vector in document["vectors"]}) == len(document["vectors"])
    document["vectors"] = [vector for vector in document["vectors"] if vector["n"] < 50]
    jsonschema.validate(document, json.loads((folder / "schema.json").read_text()))


def test_a_closed_form_and_every_verdict_are_there(vectors):
    vector = vectors["fixed-point/three-points"]
    np.testing.assert_allclose(vector["expected"], np.array([[3, 3], [3, 4]]) * 2 / 7, rtol=1e-14)
    assert vector["certified_error"] < 1e-14
    assert {(v["verdict"], v["refusal"]) for v in vectors.values()} == {
        ("unique", "wrong"),
        ("unique", "allowed"),
        ("non_unique", "allowed"),
        ("approximate_only", "required"),
        ("infeasible", "required"),
        ("non_finite", "required"),
    }


def test_they_pass_right_code_and_fail_wrong_code(vectors):
    core = [vector for vector in vectors.values() if vector["tier"] == "core"]
    assert len(core) > 100
    assert all(passes(textbook, vector) for vector in core)
    assert not all(passes(lambda x: textbook(x, ridge=1e-8), vector) for vector in core)
