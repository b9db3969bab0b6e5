"""Blanking single cells. ``_blanking`` is the method, and the rest is its search."""

from privnb.table._kanon._methods._cells._blanking import METHOD

__all__ = ["METHOD"]
