"""The three ways in which a statement stays unproved."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tyler_certificates.certificate import ExistenceCertificate


class UndecidedError(RuntimeError):
    """No proof was found. This never means that the opposite is true.

    Where the cause is that the data have no unique estimator, `existence` proves that.
    """

    def __init__(self, reason: str, existence: "ExistenceCertificate | None" = None) -> None:
        super().__init__(reason if existence is None else f"{reason}\n{existence.explain()}")
        self.reason = reason
        self.existence = existence


class UnreadableCertificateError(ValueError):
    """The document is not a well-formed certificate of a known version and size."""


class FalseProofError(ValueError):
    """The certificate is well formed, but does not prove its statement about these data."""
