"""Keeping text from running as a formula when a spreadsheet opens it."""

import re

FORMULA_START = r"[=+\-@\uff1d\uff0b\uff0d\uff20]"  # Excel also runs the full-width signs
# A spreadsheet that splits at semicolons sees none of a comma-separated file's quoting, so for it
# a new cell also starts inside one of ours.
_BREAKS = r";\t\r\n"
_NUMBER = r" *+[+-]?(?:[0-9]++\.?[0-9]*+|\.[0-9]+)(?:[eE][+-]?[0-9]+)?"
_FORMULA = rf"(?:(?!{_NUMBER}(?:[{_BREAKS}]|\Z))(?:[^\S{_BREAKS}]|\")*+{FORMULA_START})"
_UNGUARDED = re.compile(rf"\A(?='*+[\t\r])|(?<![^{_BREAKS}])(?='*+{_FORMULA})")
_GUARD = re.compile(rf"\A'(?='*+[\t\r])|(?<![^{_BREAKS}])'(?='*+{_FORMULA})")


def guard_formula(text: str) -> str:
    """Put a quote before each part of the text that a spreadsheet would run.

    A part that already looks guarded gets a second quote, so that ``unguard_formula`` is exact.

    >>> [guard_formula(cell) for cell in ("=1+1", "-5", "cook", "ok;=1+1")]
    ["'=1+1", '-5', 'cook', "ok;'=1+1"]
    """
    return _UNGUARDED.sub("'", text)


def unguard_formula(text: str) -> str:
    return _GUARD.sub("", text)
