"""Kind `weighted`: fit(x, weights), where integer weights act as repeated rows."""

from dataclasses import replace

import numpy as np

from tyler_core import tyler, weighted_residual
from tyler_core.linalg import Array
from tyler_properties.catalog import cases, variant
from tyler_properties.catalog.answers import Question
from tyler_properties.catalog.truth import Truth
from tyler_properties.catalog.tyler.existence import verdict_of
from tyler_properties.gate.model import Case, NotJudgedError
from tyler_properties.targets.calls import Request

_MOST_COPIES = 1000


def _weights(case: Case) -> Array:
    assert case.per_row is not None
    return case.per_row


def _request(case: Case) -> Request:
    return Request("fit", {"x": case.x, "weights": _weights(case)})


def _question(case: Case) -> Question:
    def residual(matrix: Array) -> float:
        return weighted_residual(case.x, matrix, _weights(case))

    factor = tyler(case.x, weights=_weights(case), tol=0).factor
    shape_at, dimension = variant.shape_coordinates(factor)
    gap = variant.measured_gap(lambda at: residual(shape_at(at)), dimension)
    truth = Truth.of(case.x, factor, gap)
    return Question(_request(case), truth, residual, truth.floor, truth.hardship)


def _weighed(case: Case, *weights: float) -> Case:
    name = f"{case.name}-weights-{'-'.join(f'{weight:g}' for weight in weights)}"
    return replace(case, name=name, per_row=np.resize(np.array(weights, float), len(case.x)))


def _data(*weights: float) -> list[Case]:
    return [_weighed(case, *weights) for case in variant.whole_number_cases(4)]


def _repeated(case: Case) -> tuple[Case, None]:
    counts = _weights(case)
    if (counts % 1).any() or not 0 <= counts.min() <= counts.max() <= _MOST_COPIES:
        raise NotJudgedError("the weights are not small whole numbers")
    rows = np.repeat(case.x, counts.astype(int), axis=0)
    return replace(case, x=rows, per_row=np.ones(len(rows))), None


_VARIANT = variant.Variant(_request, _question, _data(1, 2, 0.5)[1])

CATALOGUE = _VARIANT.catalogue(
    _VARIANT.solves(
        "fixed-point",
        "The answer solves Tyler's equation with a weighted mean in place of the mean.",
        "Do the weights multiply the rows, where they cancel, or enter squared?",
        lambda: [*_data(1), *_data(1, 2, 0.5), *_data(3, 0, 1, 2)],
        lambda settings: variant.whole_number_search(4)(settings).map(
            lambda c: _weighed(c, 1, 0.25, 2)
        ),
    ),
    _VARIANT.respects(
        "integer-weights",
        "Integer weights give the same shape as repeated rows.",
        "Do the weights multiply the rows, where they cancel, or enter squared?",
        lambda: [*_data(1, 3, 2), *_data(2, 0, 1, 1)],
        _repeated,
    ),
    _VARIANT.respects(
        "weight-scale",
        "Multiplying every weight by one number does not matter.",
        "Does it divide by n where it should divide by the sum of the weights?",
        lambda: [
            replace(c, name=f"{c.name}-times-{k:g}", parameter=k)
            for c in _data(1, 2, 0.5)
            for k in (1e-9, 1e9)
        ],
        lambda case: (replace(case, per_row=_weights(case) * (case.parameter or 1)), None),
    ),
    *_VARIANT.affine_properties(lambda: _data(1, 2, 0.5)),
    _VARIANT.refuses(
        "refuses-infeasible",
        "more than its share of the weight in a subspace",
        lambda: [
            _weighed(cases.THREE_POINTS, 3, 1, 1),
            _weighed(cases.student(8, 3), 6, *[1] * 7),
        ],
        lambda case: verdict_of(_repeated(case)[0].x) == "infeasible",
    ),
)
