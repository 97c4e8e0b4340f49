"""Kind `symmetrized`: fit(x), Dümbgen's estimator from the differences of all pairs."""

import numpy as np

from tyler_core import symmetrized_residual
from tyler_core.linalg import Array
from tyler_properties.catalog import variant
from tyler_properties.catalog.answers import Question
from tyler_properties.catalog.cases import sized
from tyler_properties.catalog.truth import truth_of
from tyler_properties.catalog.tyler.existence import verdict_of
from tyler_properties.gate.model import Case
from tyler_properties.targets.calls import Request


def _differences(x: Array) -> Array:
    later, earlier = np.tril_indices(len(x), -1)
    return np.asarray(x[later] - x[earlier])


def _request(case: Case) -> Request:
    return Request("fit", {"x": case.x})


def _question(case: Case) -> Question:
    differences = _differences(case.x)
    truth = truth_of(differences)
    # A target may whiten first and subtract afterwards, which rounds as a shift of each pair would.
    turning = truth.turning_floor(differences[differences.any(axis=1)], variant.rounding_of(case.x))
    hardship = "repeated rows" if truth.hardship == "zero rows" else truth.hardship
    return Question(
        _request(case),
        truth,
        lambda matrix: symmetrized_residual(case.x, matrix),
        truth.floor + turning,
        hardship,
    )


def _data() -> list[Case]:
    return variant.whole_number_cases(4)


_VARIANT = variant.Variant(_request, _question, _data()[1])

CATALOGUE = _VARIANT.catalogue(
    _VARIANT.solves(
        "fixed-point",
        "The answer solves Tyler's equation for the differences of all pairs of rows.",
        "Does it stop too early, or use only some of the pairs?",
        lambda: [
            *(sized("student", variant.whole_numbers(n, p)) for n, p in [(3, 2), (5, 4), (150, 3)]),
            *_data(),
        ],
        variant.whole_number_search(2),
    ),
    _VARIANT.solves(
        "equal-rows",
        "Pairs of equal rows are left out.",
        "Does 0/0 enter the weights?",
        lambda: [sized("repeats", np.vstack([case.x, case.x[:2]])) for case in _data()],
    ),
    _VARIANT.translation_property(_data),
    *_VARIANT.affine_properties(_data),
    _VARIANT.refuses(
        "refuses-infeasible",
        "rows whose differences crowd a subspace",
        variant.on_hyperplane,
        lambda case: len(case.x) > 1 and verdict_of(_differences(case.x)) == "infeasible",
    ),
)
