"""The three ways in which a statement stays unproved."""


class UndecidedError(RuntimeError):
    """No proof was found. This never means that the opposite is true."""


class UnreadableCertificateError(ValueError):
    """The document is not a well-formed certificate of a known version and size."""


class FalseProofError(ValueError):
    """The certificate is well formed, but does not prove its statement about these data."""
