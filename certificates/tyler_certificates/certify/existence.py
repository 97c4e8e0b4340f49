"""Prove which case of King's theorem holds, and enclose the estimator where it is unique."""

import contextlib
import dataclasses
from itertools import islice
from typing import Any

import numpy as np

from tyler_certificates.certificate import ExistenceCertificate
from tyler_certificates.certify.subject import Subject, checking, subject_of, with_room
from tyler_certificates.checker import estimator, existence
from tyler_certificates.checker.data import Points
from tyler_certificates.checker.fields import Field
from tyler_certificates.checker.limits import MAX_PACKING_DIMENSION, require_order
from tyler_certificates.checker.maps import hermitian_dimension
from tyler_certificates.errors import FalseProofError, UndecidedError
from tyler_certificates.finders import barthe, floats, modular, spectrum, transform
from tyler_certificates.finders.enclosure import enclosure_witness
from tyler_certificates.finders.existence import Proposal, propose
from tyler_certificates.finders.margin import nearby_normals
from tyler_certificates.finders.relations import short_relations

# A prime is bad only if it divides a minor that the search meets, so the first nearly always does.
_MAX_PRIMES = 20
# Past this order the margin's lower bound costs many times more than the verdict, so it stays 0.
_MARGIN_ORDER = 400


def certify_existence(
    x: Any, *, center: Any = None, solver: spectrum.Solver = "eig", margin: bool = True
) -> ExistenceCertificate:
    """Prove whether Tyler's estimator exists for the rows of x, and whether it is unique.

    Args:
        x: Rows of doubles, integers, Fractions or Decimals, each taken as the exact number it is.
            An exact complex number is a tuple (real, imaginary).
        center: A point; None or "origin"; or the exact "mean" or "median" of each column.
        solver: With "sdp", uniqueness is proved by a semidefinite program that encloses the
            estimator. Every other verdict, and every verdict under "eig", is combinatorial.
        margin: Whether to bracket how far unique data are from degenerate ones.

    Raises:
        ValueError: x is not a matrix of finite numbers, or is too large for the solver.
    """
    subject = subject_of(x, center)
    points = subject.points
    spectrum.require_practical(solver, map_order(points))
    certificate = prove_verdict(subject)
    if certificate.verdict != "unique":
        return certificate
    witness, enclosure = certificate.witness, None
    if solver == "sdp":
        with contextlib.suppress(UndecidedError):
            witness["enclosure"], enclosure = enclose(subject, solver)
            witness["packing"] = None
    if not margin or points.rows.p == 1:
        return certificate
    first = next(transform.rounds(points.rows, transform.towards_tyler))
    witness["normals"] = floats.side_by_side(nearby_normals(first), points.rows.parts).tolist()
    if enclosure is None and first.correction.crowd is None:
        with contextlib.suppress(UndecidedError):
            found = enclosure_witness(points, first, "eig", _MARGIN_ORDER)
            witness["enclosure"], enclosure = _checked(points, found)
    with checking():
        bracket = estimator.margin(points.rows, enclosure, Field(witness["normals"]))
    return dataclasses.replace(certificate, margin=with_room(bracket))


def barthe_verdict(x: Any, *, center: Any = None) -> str:
    """The verdict by Barthe's linear program over all bases, in floating point.

    It is an independent cross-check for small inputs, and proves nothing.

    Raises:
        ValueError: There are over 12 columns, or over 3,000 subsets of p rows.
    """
    rows = subject_of(x, center).points.rows
    if not barthe.is_small(len(rows), rows.p):
        raise ValueError(
            f"the linear program is limited to {barthe.MAX_COLUMNS} columns and "
            f"{barthe.MAX_SUBSETS:,} subsets of p rows"
        )
    return barthe.linear_program_verdict(rows)


def map_order(points: Points) -> int:
    return min(len(points.rows), hermitian_dimension(points.rows.p, points.rows.parts))


def prove_verdict(subject: Subject) -> ExistenceCertificate:
    points, rows = subject.points, subject.points.rows
    if len(rows) >= rows.p > MAX_PACKING_DIMENSION:
        raise ValueError(
            f"existence is decided for at most {MAX_PACKING_DIMENSION} columns; x has {rows.p}"
        )
    require_order(min(len(rows), rows.p))
    rng = np.random.default_rng(0)
    for prime, root in islice(modular.primes(rng), _MAX_PRIMES):
        proposal = propose(existence.reduce_rows(rows, prime, root).rows, prime, rng)
        subspaces = [
            {"rows": points.indices[members].tolist(), "dimension": dimension}
            for members, dimension in proposal.subspaces
        ]
        packing = _packing_witness(points, proposal, root)
        try:
            spans = existence.read_spans(points, Field(subspaces))
            existence.check_verdict(points, proposal.verdict, spans, Field(packing))
        except FalseProofError:
            continue
        relations = short_relations(rows.take(spans[0].positions)) if spans else []
        with checking():
            existence.check_relations(rows, spans, Field(relations))
        certificate: ExistenceCertificate = subject.certificate(
            "existence",
            {"packing": packing, "enclosure": None, "normals": None},
            verdict=proposal.verdict,
            subspaces=subspaces,
            relations=relations,
            margin=None,
        )
        return certificate
    raise UndecidedError(f"the rows lose rank modulo each of {_MAX_PRIMES} primes")


def _packing_witness(points: Points, proposal: Proposal, root: int) -> dict[str, Any] | None:
    if proposal.packing is None:
        return None
    bases = points.indices[proposal.packing.slots].tolist()
    return {
        "prime": proposal.packing.prime,
        "root": root,
        "bases": bases,
        "weights": proposal.packing.weights.tolist(),
        "arcs": [
            {"rows": [int(points.indices[point]), bases[index][slot]], "basis": index}
            for point, index, slot in proposal.arcs
        ],
    }


def enclose(
    subject: Subject, solver: spectrum.Solver
) -> tuple[dict[str, Any], estimator.Enclosure]:
    """A witness that encloses the estimator, and what the checker makes of it."""
    points = subject.points
    if len(points.rows) < points.rows.p:
        _require_unique(subject)
    is_known_unique = False
    for found in transform.rounds(points.rows, transform.towards_tyler):
        if found.correction.is_settled:
            return _checked(points, enclosure_witness(points, found, solver))
        if found.correction.crowd is not None and not is_known_unique:
            _require_unique(subject)
            is_known_unique = True
    raise UndecidedError("the data are too close to degenerate for the estimator to be located")


def _require_unique(subject: Subject) -> None:
    certificate = prove_verdict(subject)
    if certificate.verdict != "unique":
        reason = f"this proof needs a unique estimator, and the verdict is {certificate.verdict}"
        raise UndecidedError(reason, certificate)


def _checked(
    points: Points, witness: dict[str, Any] | None
) -> tuple[dict[str, Any], estimator.Enclosure]:
    if witness is None:
        raise UndecidedError(
            "the objective's curvature could not be bounded away from zero: the data are nearly "
            "degenerate, or have too many columns"
        )
    with checking():
        return witness, estimator.enclose(points, Field(witness))
