"""The checker: all that must be right for a certificate to be believed.

It decides in integer, modular and ball arithmetic, and imports nothing from the finders. Start
at `statement.check`. docs/certificate-format.md has the format and the proofs.
"""
