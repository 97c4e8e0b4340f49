"""The properties, in one catalogue for each kind of implementation."""

import importlib

from tyler_properties.gate.model import Catalogue


def catalogue_for(kind: str) -> Catalogue:
    """`kind` is one of the choices of the setting, each of which names a module here."""
    catalogue: Catalogue = importlib.import_module(f"{__name__}.{kind}").CATALOGUE
    return catalogue
