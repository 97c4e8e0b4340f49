"""The properties of Tyler's estimator about a known centre."""

from tyler_properties.catalog.diagnosis import diagnose
from tyler_properties.catalog.tyler import (
    accuracy,
    conventions,
    existence,
    interface,
    invariance,
    normalization,
    steps,
)
from tyler_properties.catalog.tyler.own_data import own_data
from tyler_properties.catalog.tyler.proofs import prove
from tyler_properties.gate.model import Catalogue

CATALOGUE = Catalogue(
    properties=(
        *conventions.PROPERTIES,
        *accuracy.PROPERTIES,
        *normalization.PROPERTIES,
        *invariance.PROPERTIES,
        *steps.PROPERTIES,
        *interface.PROPERTIES,
        *existence.PROPERTIES,
    ),
    diagnose=diagnose,
    prove=prove,
    own_data=own_data,
)
