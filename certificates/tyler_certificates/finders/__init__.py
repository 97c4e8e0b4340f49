"""Finders propose witnesses by any means. Nothing here is trusted: the checker decides."""
