"""Free text: find the identifiers in it, and remove them."""

from privnb.text._redact import find, redact

__all__ = ["find", "redact"]
