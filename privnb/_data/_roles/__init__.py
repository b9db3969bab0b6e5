"""Guessing what each column is, from its name and its values."""

from privnb._data._roles._guess import (
    SHAPE_REASONS,
    identifiers_among,
    revealing_among,
    roles,
    singling_out_among,
)
from privnb._data._roles._traits import DATE_TEXT, POSTAL_CODE, POSTAL_NAMES

__all__ = [
    "DATE_TEXT",
    "POSTAL_CODE",
    "POSTAL_NAMES",
    "SHAPE_REASONS",
    "identifiers_among",
    "revealing_among",
    "roles",
    "singling_out_among",
]
