"""Have the exact checker confirm a counterexample, so that it does not rest on our solver."""

import numpy as np

import tyler_certificates as certificates
from tyler_properties.gate.trial import Outcome

_MOST_OPERATIONS = 2e6  # n p², past which a proof would take longer than the whole run


def prove(outcome: Outcome) -> str | None:
    """What was proved about the exact numbers, if that confirms the failure."""
    call = outcome.exhibit
    if call is None or call.rows is None or not call.rows.any():
        return None
    n, p = call.rows.shape
    if n * p**2 > _MOST_OPERATIONS or not np.isfinite(call.rows).all():
        return None
    if call.expected is None or outcome.fault == "refusal":
        existence = certificates.certify_existence(call.rows, margin=False)
        if outcome.fault == "refusal":
            return "A unique estimator exists." if existence.verdict == "unique" else None
        has_none = existence.verdict in ("infeasible", "approximate_only")
        return existence.explain().splitlines()[0] if has_none else None
    if not call.wrong or call.answer is None:
        return None
    try:
        distance = certificates.certify_accuracy(call.rows, call.answer)
    except (certificates.UndecidedError, ValueError):
        return None
    if distance.lower <= call.allowance:
        return None
    return f"The returned shape is at distance {distance.lower:.3g} from the true estimator."
