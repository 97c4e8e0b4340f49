"""Check a whole certificate: its binding to the data, and every field that it states."""

from collections.abc import Callable
from typing import Any

from flint import ctx

from tyler_certificates.checker import accuracy, estimator, existence, expansion, signature
from tyler_certificates.checker.arithmetic import BALL_BITS, Bracket, require
from tyler_certificates.checker.data import Data, Points, Rows
from tyler_certificates.checker.fields import Field

FORMAT = "tyler-certificate"
VERSION = 1
_COMMON_KEYS = ("format", "version", "kind", "data", "center", "dropped", "witness")
_OWN_KEYS = {
    "existence": ("verdict", "subspaces", "relations", "margin"),
    "expansion": ("lower", "upper", "rows", "second_singular_value", "balance", "cheeger"),
    "accuracy": ("lower", "upper", "log_capacity", "candidate", "symmetrized"),
    "signature": ("lower", "upper", "weights"),
}


def read_kind(document: Field) -> str:
    """Refuse a document that is no certificate, before any work on the data."""
    document["format"].choice(FORMAT)
    if document["version"].integer() != VERSION:
        document["version"].refuse(f"{VERSION}, the only version that this release reads")
    kind = document["kind"].choice(*_OWN_KEYS)
    document.require_keys(_COMMON_KEYS + _OWN_KEYS[kind])
    return kind


def check(certificate: Any, data: Data) -> None:
    """Raise unless the parsed JSON proves all that it states about the data."""
    document = Field(certificate)
    kind = read_kind(document)
    _check_binding(document["data"], data)
    is_kraus = len(data.shape) == 3
    if is_kraus:
        require(kind == "expansion" and document["center"].is_null, "the data are not samples")
    center = None
    if not document["center"].is_null:
        center = Field([document["center"].value], "center").exact_matrix(1, data.rows.p)
    points = data.points(center, keep_zeros=is_kraus or kind == "signature")
    stated = document["dropped"].integers(len(data.rows))
    require(stated == points.dropped, "other rows are zero than those listed as dropped")
    checks: dict[str, Callable[[], None]] = {
        "existence": lambda: _check_existence(document, points),
        "expansion": lambda: _check_expansion(document, points, data.shape),
        "accuracy": lambda: _check_accuracy(document, points),
        "signature": lambda: _check_signature(document, points.rows),
    }
    with ctx.workprec(BALL_BITS):
        checks[kind]()


def _check_binding(stated: Field, data: Data) -> None:
    summary = data.summary()
    stated.require_keys(summary)
    shape = stated["shape"].integers(3, 2)
    require(
        shape == summary["shape"], f"it is about data of shape {tuple(shape)}, not {data.shape}"
    )
    numbers = stated["numbers"].choice("integers", "binary fractions", "decimals", "fractions")
    require(
        numbers == summary["numbers"],
        f"it is about {numbers}, and these data are {summary['numbers']}",
    )
    stated["complex"].flag()
    require(stated.value == summary, "it is about other data: the digest differs")


def _require_implied(stated: Bracket, proved: Bracket, name: str) -> None:
    require(
        stated.lower <= proved.lower and proved.upper <= stated.upper,
        f"the witness puts {name} in [{proved.lower}, {proved.upper}], "
        f"which is not inside [{stated.lower}, {stated.upper}]",
    )


def _main_bracket(document: Field) -> Bracket:
    return Bracket(document["lower"].number(), document["upper"].number())


def _check_existence(document: Field, points: Points) -> None:
    verdict, witness = document["verdict"].choice(*existence.VERDICTS), document["witness"]
    spans = existence.read_spans(points, document["subspaces"])
    existence.check_relations(points.rows, spans, document["relations"])
    enclosure = None
    if not witness["enclosure"].is_null:
        require(verdict == "unique" and not spans, "an enclosure proves only the verdict unique")
        enclosure = estimator.enclose(points, witness["enclosure"])
    if enclosure is None or not witness["packing"].is_null:
        existence.check_verdict(points, verdict, spans, witness["packing"])
    if not document["margin"].is_null:
        stated = document["margin"].bracket()
        require(verdict == "unique" and points.rows.p > 1, "these data have no margin")
        proved = estimator.margin(points.rows, enclosure, witness["normals"])
        _require_implied(stated, proved, "the margin")


def _check_expansion(document: Field, points: Points, shape: tuple[int, ...]) -> None:
    scaling, witness = document["rows"].choice(*expansion.ROW_SCALINGS), document["witness"]
    stated = {name: document[name].bracket() for name in ("second_singular_value", "balance")}
    stated["expansion"] = _main_bracket(document)
    if not document["cheeger"].is_null:
        stated["cheeger"] = document["cheeger"].bracket()
    if len(shape) == 3:
        is_plain = scaling == "raw" and "cheeger" not in stated
        require(is_plain, "Kraus operators are taken raw and have no Cheeger constant")
        problem = expansion.kraus_problem(points, shape[1])
    else:
        problem = expansion.vector_problem(points, scaling, witness["enclosure"])
    proved = expansion.bounds(problem, witness)
    for name, claim in stated.items():
        _require_implied(claim, proved[name], name)


def _check_accuracy(document: Field, points: Points) -> None:
    stated, capacity = _main_bracket(document), document["log_capacity"].bracket()
    candidate = document["candidate"].exact_matrix(points.rows.p, points.rows.p)
    points = points.with_parts(candidate.parts)
    parts, witness = points.rows.parts, document["witness"]
    matrix, is_skew = accuracy.hermitian_part(candidate.with_parts(parts))
    require(document["symmetrized"].flag() == is_skew, "the candidate's symmetry is misstated")
    enclosure = estimator.enclose(points, witness["enclosure"])
    _require_implied(capacity, estimator.log_capacity(enclosure), "the log capacity")
    proved = accuracy.distance(enclosure, matrix, parts, witness["frame"])
    _require_implied(stated, proved, "the distance")


def _check_signature(document: Field, rows: Rows) -> None:
    stated, witness = _main_bracket(document), document["witness"]
    problem = signature.signature_problem(rows, document["weights"], witness["transform"])
    _require_implied(stated, signature.bounds(problem, witness["top"]), "the eigenvalue")
