"""Certificates that users have saved must verify in every later release.

Never regenerate the files in tests/data/stored. If one fails, the checker has changed what
version 1 means. A new version of the format gets new files beside these.
"""

from decimal import Decimal
from pathlib import Path

import numpy as np
import pytest

from tyler_certificates import read_certificate, verify

STORED = Path(__file__).parents[1] / "data" / "stored"
DECIMALS = [
    list(map(Decimal, row.split())) for row in ("1.1 0", "0 1", "0.5 0.1", "1 -2", "3 1", "-1 0.3")
]
COMPLEX = np.array([[1, 1j], [1j, 1], [1, 0], [0.1, 2 - 1j], [0, 0]])
DATA = {
    "existence-unique": DECIMALS,
    "existence-non-unique": [[1, 1j], [1j, -1], [0, 1], [0, 3j]],
    "existence-approximate-only": [[1, 0], [2, 0], [0, 1], [1, 1]],
    "existence-infeasible": [[1, 2], [2, 4], [0, 0], [1, 0]],
    "accuracy": COMPLEX,
    "expansion-whitened": DECIMALS,
    "expansion-kraus": np.array([[[1, 2j, 0], [0, 1, 1]], [[0, 1, -1j], [-1, 3, 0.5]]]),
    "signature": DECIMALS,
}


@pytest.mark.parametrize("name", DATA)
def test_a_version_1_certificate_still_verifies(name):
    document = read_certificate(STORED / f"{name}-v1.json")
    assert document["version"] == 1
    statement = verify(document, DATA[name]).to_json()
    assert {**statement, "version": 1} == document
