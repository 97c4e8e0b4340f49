"""The `tyler` command."""
